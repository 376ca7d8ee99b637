"""Latents in a plane, coloured by label and numbered in the order drawn."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

from latent_scout.views.figures.style import COLOURS, INK, MUTED, axis, finish, legend

_SHAPES = {
    "invalid": "M-.8,-.8L.8,.8M-.8,.8L.8,-.8",
    "pending": "diamond",
    "failed": "triangle-down",
}
_NUMBERED = 64  # more numbers than this hide the points


def latents_figure(
    points: Iterable[Mapping[str, Any]], x_title: str = "Direction 1", y_title: str = "Direction 2"
) -> alt.LayerChart:
    """Each point has `id`, `x`, `y`, `label` (text or None) and a sample's `status`, by id."""
    base = alt.Chart().encode(
        x=alt.X(
            "x:Q", title=x_title, scale=alt.Scale(zero=False, padding=16), axis=axis(tickCount=8)
        ),
        y=alt.Y(
            "y:Q", title=y_title, scale=alt.Scale(zero=False, padding=16), axis=axis(tickCount=8)
        ),
    )
    marks = base.encode(tooltip=["id:Q", "label:N", "status:N"])
    first = base.transform_window(rank="row_number()").transform_filter(
        f"datum.rank <= {_NUMBERED}"
    )
    colour = alt.Color(
        "label:N", sort=None, scale=alt.Scale(range=COLOURS), legend=legend(symbolLimit=12)
    )
    shape = alt.Shape(
        "status:N",
        scale=alt.Scale(domain=list(_SHAPES), range=list(_SHAPES.values())),
        legend=legend(),
    )
    layers = alt.layer(
        first.mark_line(color=MUTED, opacity=0.18, strokeWidth=1).encode(order="id:Q"),
        marks.mark_point(size=80, color=MUTED, opacity=1, strokeWidth=1.6)
        .encode(shape=shape)
        .transform_filter("datum.status != 'labelled'"),
        marks.mark_circle(size=130, opacity=0.9)
        .encode(color=colour)
        .transform_filter("datum.status == 'labelled'"),
        first.mark_text(dy=-12, fontSize=10, color=INK).encode(text="id:Q"),
    )
    return finish(layers, points, height=400)
