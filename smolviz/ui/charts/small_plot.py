"""A line chart inside a drawing."""

from collections.abc import Sequence

from PySide6.QtGui import QColor

from smolviz.formatting import signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing, Point


def small_plot(
    draw: Drawing,
    box: Box,
    values: Sequence[float],
    limits: tuple[float, float],
    across: str,
    colour: QColor,
    first: int = 0,
) -> list[tuple[Point, Box]]:
    """The values belong to `first`, `first + 1` and so on. Returns each one's point and column."""
    theme, (low, high) = draw.theme, limits
    axis, area = box.split_top(-16)[0].inset(0, 6).columns(30, -1, 8, gap=4)[:2]
    pitch = area.width / max(1, len(values) - 1)

    def y(value: float) -> float:
        return area.bottom - area.height * (value - low) / (high - low or 1)

    for value in (low, (low + high) / 2, high):
        draw.line([(area.left, y(value)), (area.right, y(value))], theme.line)
        draw.text(signed(value, 1), axis.right, y(value), theme.muted, 1, size=10.5)
    draw.text(str(first), area.left, box.bottom - 8, theme.muted, 0.5, size=10.5)
    draw.text(
        f"{first + len(values) - 1:,}", area.right + 6, box.bottom - 8, theme.muted, 1, size=10.5
    )
    draw.text(across, area.x, box.bottom - 8, theme.muted, 0.5, size=11)
    points = [(area.left + at * pitch, y(value)) for at, value in enumerate(values)]
    draw.line(points, colour, 2)
    return [(point, Box.around(point[0], area.y, pitch, area.height)) for point in points]
