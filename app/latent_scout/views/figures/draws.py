"""How a sampler behaves in two dimensions, before any label."""

from collections.abc import Mapping

import altair as alt
import numpy as np

from latent_scout.sampling.router import Router
from latent_scout.views.figures.style import COLOURS, INK, MUTED, axis, finish, legend

RING_SHARES = (0.5, 0.9, 0.99)
_REACH = 4.2  # the axes end this many standard deviations from the mean
_SIDE = 250


def ring_radius(share: float) -> float:
    """The radius that holds this share of N(0, I) in the plane."""
    return float(np.sqrt(-2 * np.log1p(-share)))


def draws_figure(u: np.ndarray, router: Router, symbol: str) -> alt.LayerChart:
    """Draws numbered in order, on the rings of `RING_SHARES`, both mapped through the router."""
    angles = np.linspace(0, 2 * np.pi, 65)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    shapes = {f"{share:.0%}": ring_radius(share) * circle for share in RING_SHARES} | {"draws": u}
    rows = [
        {"shape": name, "order": order, "x": x, "y": y}
        for name, points in shapes.items()
        for order, (x, y) in enumerate(router.to_z(points).tolist(), start=1)
    ]
    reach = _REACH * np.linalg.norm(router.factor.reshape(2, -1), axis=1).max()
    x, y = (alt.Scale(domain=[mean - reach, mean + reach], nice=False) for mean in router.mu)
    base = alt.Chart().encode(
        x=alt.X("x:Q", title=f"{symbol}₁", scale=x, axis=axis(grid=False, tickCount=5)),
        y=alt.Y("y:Q", title=f"{symbol}₂", scale=y, axis=axis(grid=False, tickCount=5)),
    )
    rings = base.transform_filter("datum.shape != 'draws'")
    draws = base.transform_filter("datum.shape == 'draws'")
    late = alt.Color("order:Q", scale=alt.Scale(range=["#8fb4ff", "#ffb566"]), legend=None)
    layers = alt.layer(
        rings.mark_line(color=MUTED, strokeWidth=0.7).encode(detail="shape:N", order="order:Q"),
        draws.mark_circle(size=190, opacity=0.85).encode(color=late),
        draws.mark_text(fontSize=9, color=INK).encode(text="order:Q"),
    )
    return finish(layers, rows, _SIDE).properties(width=_SIDE)


def rates_figure(rates: Mapping[str, np.ndarray]) -> alt.LayerChart:
    """One line for each name. Entry t − 1 is a share, at draw t."""
    chart = (
        alt.Chart()
        .mark_line()
        .encode(
            x=alt.X("draw:Q", title="Draw", scale=alt.Scale(nice=False), axis=axis()),
            y=alt.Y("rate:Q", title=None, axis=axis(format="%")),
            color=alt.Color("name:N", sort=None, scale=alt.Scale(range=COLOURS), legend=legend()),
        )
    )
    rows = (
        {"name": name, "draw": draw, "rate": rate}
        for name, values in rates.items()
        for draw, rate in enumerate(values.tolist(), start=1)
    )
    return finish(chart, rows, 220)
