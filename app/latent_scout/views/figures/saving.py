"""The saving of each method on each generator, with intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from latent_scout.views.figures.style import COLOURS, INK, MUTED, axis, finish, legend

_ROW_HEIGHT = 12


def saving_figure(rows: Sequence[Mapping[str, Any]], methods: Sequence[str]) -> alt.LayerChart:
    """Each row is a `saving` of `coverage.comparison.compare`, with `generator` and `method`."""
    ends = [1.0] + [row[end] for row in rows for end in ("low", "value", "high") if row[end]]
    scale = alt.Scale(type="log", base=2, domain=[min(ends) / 1.15, max(ends) * 1.5], nice=False)
    ticks = axis(values=[2.0**power for power in range(-6, 13)], labelExpr="datum.value + '×'")
    title = "Saving: iid decodes for the same coverage ÷ decodes used"
    colour = alt.Color(
        "method:N",
        scale=alt.Scale(domain=methods, range=COLOURS),
        legend=legend(orient="top", columns=4),
    )
    base = alt.Chart().encode(
        y=alt.Y(
            "generator:N",
            sort=None,
            title=None,
            scale=alt.Scale(paddingInner=0.25, paddingOuter=0.125),
            axis=axis(grid=True, tickBand="extent", labelColor=INK),
        ),
        yOffset=alt.YOffset("method:N", scale=alt.Scale(domain=methods)),
        x=alt.X("value:Q", title=title, scale=scale, axis=ticks),
    )
    text = "(datum.lower_bound ? '> ' : '') + format(datum.value, '.1f') + '×'"
    placed = base.transform_calculate(end="datum.high || datum.value", text=text)
    layers = alt.layer(
        alt.Chart().mark_rule(color=MUTED, strokeDash=[3, 3]).encode(x=alt.datum(1)),
        placed.mark_rule(strokeWidth=2).encode(x="low:Q", x2="end:Q", color=colour),
        base.mark_circle(size=60, opacity=1).encode(color=colour),
        placed.mark_text(align="left", dx=7, fontSize=10, color=INK).encode(
            x="end:Q", text="text:N"
        ),
    )
    generators = len({row["generator"] for row in rows})
    return finish(layers, rows, max(generators * len(methods) * _ROW_HEIGHT * 4 // 3, 80))
