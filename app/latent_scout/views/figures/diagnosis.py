"""The figures of a study's diagnosis."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

from latent_scout.views.figures.style import COLOURS, MUTED, axis, finish

_HEIGHT = 220


def invalid_figure(bins: Iterable[Mapping[str, Any]]) -> alt.LayerChart:
    """From a diagnosis's `invalid_by_radius`."""
    line = (
        alt.Chart()
        .mark_line(color=COLOURS[0], point={"color": COLOURS[0], "size": 60})
        .encode(
            x=alt.X("radius:Q", title="Radius |u|", scale=alt.Scale(zero=False), axis=axis()),
            y=alt.Y("rate:Q", title="Invalid decodes", axis=axis(format="%")),
            tooltip=[
                alt.Tooltip("radius:Q", format=".2f"),
                alt.Tooltip("rate:Q", format=".1%"),
                "count:Q",
            ],
        )
    )
    return finish(line, bins, _HEIGHT)


def calibration_figure(bins: Iterable[Mapping[str, Any]]) -> alt.LayerChart:
    """From a report's `calibration`. Points on the diagonal are well calibrated."""
    whole, percent = alt.Scale(domain=[0, 1]), axis(format="%", tickCount=5)
    points = (
        alt.Chart()
        .mark_circle(color=COLOURS[0], opacity=0.85)
        .encode(
            x=alt.X("predicted:Q", title="Predicted by p_new", scale=whole, axis=percent),
            y=alt.Y("observed:Q", title="Found a new label", scale=whole, axis=percent),
            size=alt.Size("count:Q", scale=alt.Scale(range=[20, 240]), legend=None),
            tooltip=[
                alt.Tooltip("predicted:Q", format=".1%"),
                alt.Tooltip("observed:Q", format=".1%"),
                "count:Q",
            ],
        )
    )
    diagonal = (
        alt.Chart({"values": [{}]})
        .mark_rule(color=MUTED, strokeDash=[4, 4])
        .encode(x=alt.datum(0), y=alt.datum(0), x2=alt.datum(1), y2=alt.datum(1))
    )
    return finish(alt.layer(diagonal, points), bins, _HEIGHT)
