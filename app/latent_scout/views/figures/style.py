"""What the figures share."""

from collections.abc import Iterable, Mapping
from typing import Any

import altair as alt

WIDTH, HEIGHT = 520, 320
INK, MUTED, GRID = "#1c2430", "#5d6878", "#e6e9ee"
COLOURS = [
    *("#2563eb", "#e8790c", "#0f9d6b", "#c026a8", "#d4a900"),
    *("#0ea5c6", "#7c4ddb", "#8c5a35", "#f47fa4", "#7fae1b"),
]


def finish(chart: Any, rows: Iterable[Mapping[str, Any]], height: int = HEIGHT) -> alt.LayerChart:
    """All layers read one table at the top, which is where the dashboard puts its own rows.

    The result has no `config`, so figures can be placed side by side.
    """
    return alt.LayerChart(data={"values": list(rows)}, layer=[chart], width=WIDTH, height=height)


def axis(**options: Any) -> alt.Axis:
    look = {"gridColor": GRID, "domainColor": GRID, "tickColor": GRID, "labelColor": MUTED}
    text = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": 500, "titleColor": INK}
    settings: dict[str, Any] = look | text | options
    return alt.Axis(**settings)


def legend(**options: Any) -> alt.Legend:
    return alt.Legend(title=None, labelFontSize=12, labelLimit=220, symbolOpacity=1, **options)
