"""Figures of the MCC-PGPSE trainer."""

from collections.abc import Mapping

import altair as alt
import numpy as np

_POINTS = 60  # on a curve
_MAP_SIZE = 240  # pixels, along the longer side


def learning_curves(curves: Mapping[str, Mapping[str, np.ndarray]], title: str) -> alt.FacetChart:
    """From method → metric → seeds × updates: the mean and its standard error over seeds."""
    rows = []
    for method, metrics in curves.items():
        for metric, values in metrics.items():
            seeds, updates = values.shape
            for stretch in np.array_split(np.arange(updates), min(_POINTS, updates)):
                by_seed = values[:, stretch].mean(axis=1)
                mean, error = by_seed.mean(), by_seed.std() / max(seeds - 1, 1) ** 0.5
                point = {"method": method, "metric": metric, "update": stretch.mean() + 1}
                rows.append(point | {"mean": mean, "low": mean - error, "high": mean + error})
    colours = alt.Scale(domain=list(curves), scheme=_scheme(len(curves)))
    base = alt.Chart(width=340, height=260).encode(
        alt.X("update:Q", title="Update"),
        alt.Color("method:N", title=None, scale=colours, legend=alt.Legend(symbolOpacity=1)),
    )
    band = base.mark_area(opacity=0.2).encode(alt.Y("low:Q").scale(zero=False), alt.Y2("high:Q"))
    line = base.mark_line().encode(alt.Y("mean:Q", title=None))
    return (
        alt.layer(band, line, data={"values": rows})
        .facet(column=alt.Column("metric:N", title=None).header(labelFontSize=12))
        .resolve_scale(y="independent")
        .properties(title=alt.Title(title, subtitle="Mean over seeds ± one standard error"))
    )


def visit_maps(paths: Mapping[str, np.ndarray], cells: np.ndarray, title: str) -> alt.FacetChart:
    """From method → policies × steps × rollouts, of indices into `cells` (row, column)."""
    rows = []
    for method, visited in paths.items():
        policies, _, rollouts = visited.shape
        reached = np.zeros((policies, rollouts, len(cells)), dtype=bool)
        reached[np.arange(policies)[:, None, None], np.arange(rollouts), visited] = True
        regular, share = reached.sum(axis=1).argmax(axis=0) + 1, reached.any(axis=0).mean(axis=0)
        for (row, column), policy, often in zip(cells.tolist(), regular, share, strict=True):
            place = {"method": method, "row": row, "column": column}
            rows.append(place | {"policy": int(policy), "share": float(often)})
    low, high = cells.min(axis=0) - 1, cells.max(axis=0) + 2  # with a wall around
    # Whole pixels a cell, or seams show between them.
    height, width = ((high - low) * max(1, _MAP_SIZE // (high - low).max())).tolist()
    base = alt.Chart(width=width, height=height).encode(
        alt.X("column:O", axis=None).scale(domain=list(range(low[1], high[1]))),
        alt.Y("row:O", axis=None).scale(domain=list(range(low[0], high[0]))),
    )
    visits = base.mark_rect().encode(
        alt.Color("policy:N", title="Policy").scale(scheme=_scheme(policies)),
        alt.Opacity("share:Q", legend=None).scale(domain=[0, 1], range=[0, 1]),
    )
    subtitle = "First seed, after training. Hue: the usual visitor. Depth: how often it is reached."
    return (
        alt.layer(base.mark_rect(color="white"), visits, data={"values": rows})
        .facet(alt.Facet("method:N", title=None, sort=list(paths)), columns=3)
        .properties(title=alt.Title(title, subtitle=subtitle))
        .configure_view(fill="#444", stroke=None)
        .configure_header(labelFontSize=12)
    )


def _scheme(colours: int) -> alt.typing.Optional:
    return "tableau10" if colours <= 10 else "tableau20"
