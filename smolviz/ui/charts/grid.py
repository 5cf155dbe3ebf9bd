"""A map with a column for each layer."""

from collections.abc import Sequence

from PySide6.QtGui import QColor

from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing


def layer_grid(
    draw: Drawing,
    box: Box,
    names: Sequence[str],
    fills: Sequence[Sequence[QColor | None]],
    *,
    tokens: bool = False,
) -> list[list[Box]]:
    """`fills` are by layer and then by row; None is not known yet. Returns the squares likewise."""
    theme, layers = draw.theme, len(fills)
    room = draw.label_room(names) if tokens else max(draw.width(name, 10.5) for name in names)
    labels, grid = box.split_top(-15)[0].columns(room + 1, -1, gap=5)
    rows, wide = grid.rows(len(names), 32), grid.width / layers
    for name, row in list(zip(names, rows, strict=True))[:: -int(11 // max(1, rows[0].height)) - 1]:
        if tokens:
            draw.token(name, labels.at(row), size=11)
        else:
            draw.text(name, labels.right, row.y, theme.muted, 1, size=10.5)
    squares = [
        [Box(grid.left + layer * wide, row.top, wide, row.height) for row in rows]
        for layer in range(layers)
    ]
    gap = 1 if min(wide, rows[0].height) < 16 else 2
    for column, colours in zip(squares, fills, strict=True):
        for (left, top, width, height), colour in zip(column, colours, strict=True):
            if colour:
                draw.fill(Box(left + gap / 2, top + gap / 2, width - gap, height - gap), colour)
            else:
                draw.fill(Box.around(left + width / 2, top + height / 2, 2, 2), theme.faint)
    y = rows[-1].bottom + 8
    if room > 26:
        draw.text("layer", labels.right - 2, y, theme.muted, 1, size=10.5)
    for layer in range(1, layers + 1):
        if layer == 1 or wide > 19 or layer % (5 if wide > 5 else 10) == 0:
            draw.text(str(layer), grid.left + (layer - 0.5) * wide, y, theme.muted, 0.5, size=10.5)
    return squares


def cross_out(draw: Drawing, box: Box) -> None:
    """The mark of a part that is switched off."""
    side = min(box.width, box.height, 18) * 0.6
    mark = Box.around(box.x, box.y, side, side)
    draw.line([(mark.left, mark.top), (mark.right, mark.bottom)], draw.theme.pick, 2)
    draw.line([(mark.left, mark.bottom), (mark.right, mark.top)], draw.theme.pick, 2)
