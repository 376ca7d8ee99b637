"""Mean coverage against decodes, with intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt

from latent_scout.views.figures.style import COLOURS, INK, axis, finish, legend


def curves_figure(
    curves: Mapping[str, Sequence[Mapping[str, Any]]],
    log_k: bool = False,
    saving: Mapping[str, Any] | None = None,
) -> alt.LayerChart:
    """One line for each name, from the points of `coverage.curves.mean_curve`.

    A line is dashed where too few prompts got that far. `log_k` suits a much longer baseline.
    A comparison's `saving` is drawn as a level line from the one curve to the other.
    """
    scale = alt.Scale(type="log", base=2, nice=False) if log_k else alt.Scale(nice=False)
    base = alt.Chart().encode(
        x=alt.X("k:Q", title="Decodes a prompt", scale=scale, axis=axis(tickMinStep=1, format="d")),
        color=alt.Color(
            "name:N",
            sort=None,
            scale=alt.Scale(range=COLOURS),
            legend=legend(orient="top", columns=4, symbolType="stroke"),
        ),
    )
    mean = base.encode(y=alt.Y("mean:Q", title="Distinct valid labels", axis=axis(tickCount=6)))
    band = base.mark_area(opacity=0.16).encode(y="low:Q", y2="high:Q")
    tips = [
        alt.Tooltip("name:N"),
        alt.Tooltip("k:Q"),
        *(alt.Tooltip(f"{field}:Q", format=".2f") for field in ("mean", "low", "high")),
        alt.Tooltip("sessions:Q", title="prompts"),
    ]
    layers = alt.layer(
        band.transform_filter("datum.common"),
        mean.mark_line(strokeDash=[4, 4], strokeWidth=1.5),
        mean.mark_line(strokeWidth=2.5).transform_filter("datum.common"),
        mean.mark_circle(size=22, opacity=1).transform_filter("datum.k == 1"),
        mean.mark_circle(size=160, opacity=0).encode(tooltip=tips),
    )
    rows = [{"name": name, **point} for name, points in curves.items() for point in points]
    both = alt.layer(layers.transform_filter("isValid(datum.name)"), _saving_line())
    return finish(both, [*rows, saving] if saving else rows)


def _saving_line() -> Any:
    level = alt.Chart().encode(x="k:Q", y="coverage:Q")
    text: dict[str, Any] = {
        "color": INK,
        "dy": -11,
        "fontSize": 12,
        "fontWeight": 600,
        "align": "right",
    }
    end = level.encode(x="baseline_decodes:Q")
    return (
        alt.layer(
            level.mark_rule(color=INK, strokeDash=[2, 3]).encode(x2="baseline_decodes:Q"),
            level.mark_circle(color=INK, opacity=1, size=50),
            end.mark_circle(color=INK, opacity=1, size=50),
            level.mark_text(**text).encode(text="k:Q"),
            end.mark_text(**text).encode(text="needed:N"),
        )
        .transform_filter("isValid(datum.baseline_decodes)")
        .transform_calculate(
            needed="(datum.lower_bound ? 'over ' : '') + format(datum.baseline_decodes, '.1~f')"
        )
    )
