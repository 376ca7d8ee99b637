"""How a measure moves: over a study's rounds, or with more decodes."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

from latent_scout.views.figures.style import COLOURS, INK, axis, finish, legend

_MOST_MARKED = 60  # with more rounds than this, points hide the line


def trend_figure(rounds: Iterable[Mapping[str, Any]], share: bool) -> alt.LayerChart:
    """From a trend's `rounds`, each with a `value`. The one that is `chosen` is marked."""
    x = alt.X(
        "round:Q",
        title="Round",
        scale=alt.Scale(zero=False, nice=False, padding=8),
        axis=axis(tickMinStep=1, tickCount=6, format="d", grid=False),
    )
    y = alt.Y(
        "value:Q",
        title=None,
        scale=alt.Scale(domain=[0, 1]) if share else alt.Scale(),
        axis=axis(tickCount=4, format="%" if share else "~g"),
    )
    base = alt.Chart().encode(x=x)
    tips = [
        alt.Tooltip("round:Q"),
        alt.Tooltip("value:Q", format=".1%" if share else ".2f"),
        alt.Tooltip("sessions:Q", title="prompts"),
    ]
    points = (
        base.mark_point(size=30, opacity=1, stroke=COLOURS[0], strokeWidth=1.5)
        .encode(y=y, fill=alt.condition("datum.common", alt.value(COLOURS[0]), alt.value("white")))
        .transform_joinaggregate(rounds="count()")
        .transform_filter(f"datum.rounds <= {_MOST_MARKED} || !datum.common")
    )
    layers = alt.layer(
        base.mark_rule(color=INK, strokeDash=[2, 3]).transform_filter("datum.chosen"),
        base.mark_line(color=COLOURS[0]).encode(y=y).transform_filter("isValid(datum.value)"),
        points,
        base.mark_rule(strokeWidth=12, opacity=0).encode(
            tooltip=tips
        ),  # easier to hit than a point
    )
    return finish(layers, rounds, 150)


def solved_figure(points: Iterable[Mapping[str, Any]], log_k: bool = False) -> alt.LayerChart:
    """From the points of mean curves, each with its curve's `name`."""
    scale = alt.Scale(type="log", base=2, nice=False) if log_k else alt.Scale(nice=False)
    base = alt.Chart().encode(
        x=alt.X("k:Q", title="Decodes a prompt", scale=scale, axis=axis(tickMinStep=1, format="d")),
        y=alt.Y(
            "solved:Q",
            title="Prompts solved",
            scale=alt.Scale(domain=[0, 1]),
            axis=axis(format="%", tickCount=5),
        ),
        color=alt.Color("name:N", sort=None, scale=alt.Scale(range=COLOURS), legend=legend()),
    )
    tips = ["name:N", "k:Q", alt.Tooltip("solved:Q", format=".1%")]
    layers = alt.layer(
        base.mark_line(strokeDash=[4, 4], strokeWidth=1.5),
        base.mark_line(strokeWidth=2.5).transform_filter("datum.common"),
        base.mark_circle(size=22, opacity=1).transform_filter("datum.k == 1"),
        base.mark_circle(size=160, opacity=0).encode(tooltip=tips),
    )
    return finish(layers, points)
