"""Chips that wrap, inside a drawing."""

from collections.abc import Sequence

from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing

_ROOM_FOR_COUNT = 60


def flow(draw: Drawing, box: Box, labels: Sequence[str], height: float) -> list[Box]:
    """A box for each of the first labels. If some do not fit, it says how many."""
    chips: list[Box] = []
    x, lines = box.left, box.rows(box.fitting(height), height)
    for label in labels:
        width = draw.label_room([label], 8) + 8
        if x + width > box.right - _ROOM_FOR_COUNT * (len(lines) == 1):
            if len(lines) == 1:
                draw.text(f"+ {len(labels) - len(chips):,}", x + 2, lines[0].y, draw.theme.muted)
                break
            x, lines = box.left, lines[1:]
        chips.append(lines[0]._replace(left=x, width=width).thin(24))
        x += width + 3
    return chips
