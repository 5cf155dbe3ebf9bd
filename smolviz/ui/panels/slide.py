"""Charts laid out for a slide: whole, under their keys, and over a caption."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from PySide6.QtCore import QBuffer, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import QImage, QPaintDevice, QPainter

from smolviz.errors import SmolvizError
from smolviz.ui.theme.theme import Theme

_SLIDE = QSize(960, 540)
_PIXELS_ACROSS = 1920
_TALLEST = 16_000  # pixels
_MARGIN, _GAP, _LINE = 22, 14, 16
_SHRINKINGS = [1 + step / 10 for step in range(14)]  # After the last, a figure grows taller.


class Paintable(Protocol):
    """A widget that can be a figure."""

    def figure_size(self, width: int) -> QSize:
        """The least that shows all of it, when it is offered this width."""

    def paint_figure(self, painter: QPainter, size: QSize) -> None: ...


@dataclass
class Tile:
    """One chart, and where it is on screen."""

    chart: Paintable
    title: str
    key: str
    place: QRect


def _split(tiles: Sequence[Tile]) -> tuple[bool, list[list[Tile]]]:
    """Whether they are stacked on screen, and the rows or else the columns."""
    for is_stacked in (True, False):
        spans = [
            (each.place.top(), each.place.bottom())
            if is_stacked
            else (each.place.left(), each.place.right())
            for each in tiles
        ]
        groups, reached = list[list[Tile]](), -math.inf
        for (start, end), tile in sorted(zip(spans, tiles, strict=True), key=lambda pair: pair[0]):
            groups += [[]] * (start > reached)
            groups[-1].append(tile)
            reached = max(reached, end)
        if len(groups) > 1:
            return is_stacked, groups
    return True, [[each] for each in tiles]


def _bounds(tiles: Sequence[Tile]) -> QRect:
    return tiles[0].place.united(_bounds(tiles[1:])) if tiles else QRect()


class Slide:
    """With `is_wide` it is 16:9, unless its charts are too long for that."""

    def __init__(
        self, theme: Theme, title: str, tiles: list[Tile], captions: list[str], is_wide: bool
    ) -> None:
        self.title = title
        self._theme = theme
        self._tiles = tiles
        px, on_screen = theme.px, _bounds(tiles).size()
        width = px(_SLIDE.width()) if is_wide else max(px(480), on_screen.width() + 2 * px(_MARGIN))
        inner = width - 2 * px(_MARGIN)
        self._captions = [
            line for each in captions for line in theme.face(11.5).wrapped(each, inner)
        ]
        self._top, below = px(44), px(18 + _LINE * len(self._captions))
        room = px(_SLIDE.height()) - self._top - below if is_wide else on_screen.height() + px(20)
        for self._shrunk in _SHRINKINGS if is_wide else [1]:
            needed = self._needs(tiles, round(inner * self._shrunk))
            if (
                needed.width() <= round(inner * self._shrunk)
                and needed.height() <= room * self._shrunk
            ):
                break
        self._shrunk = max(self._shrunk, needed.width() / inner)
        room = max(room, math.ceil(needed.height() / self._shrunk))
        self._area = QRect(0, 0, round(inner * self._shrunk), round(room * self._shrunk))
        self._size = QSize(width, self._top + room + below)
        self.pixels = (QSizeF(self._size) * _PIXELS_ACROSS / width).toSize()

    def _heading(self, tile: Tile, width: int) -> list[str]:
        key = self._theme.face(12).wrapped(tile.key, width) if tile.key else []
        return [tile.title] * (len(self._tiles) > 1) + key

    def _widths(self, groups: list[list[Tile]], width: int) -> list[int]:
        shares, room = (
            [_bounds(each).width() for each in groups],
            width - self._theme.px(_GAP) * (len(groups) - 1),
        )
        return [room * share // sum(shares) for share in shares]

    def _needs(self, tiles: list[Tile], width: int) -> QSize:
        gap = self._theme.px(_GAP)
        if len(tiles) == 1:
            heading = self._theme.px(_LINE * len(self._heading(tiles[0], width)) + 4)
            return tiles[0].chart.figure_size(width) + QSize(0, heading)
        is_stacked, groups = _split(tiles)
        widths = [width] * len(groups) if is_stacked else self._widths(groups, width)
        sizes = list(map(self._needs, groups, widths, strict=True))
        heights = [each.height() for each in sizes]
        excess = max(size.width() - own for size, own in zip(sizes, widths, strict=True))
        return QSize(
            width + excess, sum(heights) + gap * (len(groups) - 1) if is_stacked else max(heights)
        )

    def _paint_tiles(self, painter: QPainter, tiles: list[Tile], area: QRect) -> None:
        theme, gap = self._theme, self._theme.px(_GAP)
        if len(tiles) == 1:
            lines = self._heading(tiles[0], area.width())
            for index, line in enumerate(lines):
                is_title = not index and len(self._tiles) > 1
                y, colour = (
                    area.top() + theme.px(_LINE * (index + 0.5)),
                    theme.ink if is_title else theme.muted,
                )
                theme.face(12 + is_title, bold=is_title).draw(painter, line, area.left(), y, colour)
            area = area.adjusted(0, theme.px(_LINE * len(lines) + 4), 0, 0)
            painter.save()
            painter.translate(area.topLeft())
            tiles[0].chart.paint_figure(painter, area.size())
            painter.restore()
            return
        is_stacked, groups = _split(tiles)
        if is_stacked:  # Each has what it needs, and a share of the rest.
            least, shares = (
                [self._needs(each, area.width()).height() for each in groups],
                [_bounds(each).height() for each in groups],
            )
            spare = max(0, area.height() - sum(least) - gap * (len(groups) - 1))
            extents = [
                own + spare * share // sum(shares) for own, share in zip(least, shares, strict=True)
            ]
        else:
            extents = self._widths(groups, area.width())
        at = area.topLeft()
        for group, extent in zip(groups, extents, strict=True):
            size = QSize(area.width(), extent) if is_stacked else QSize(extent, area.height())
            self._paint_tiles(painter, group, QRect(at, size))
            (at.setY if is_stacked else at.setX)((at.y() if is_stacked else at.x()) + extent + gap)

    def _paint(self, device: QPaintDevice) -> None:
        theme, size, margin = self._theme, self._size, self._theme.px(_MARGIN)
        with QPainter(device) as painter:
            painter.fillRect(0, 0, self.pixels.width(), self.pixels.height(), theme.card)
            painter.scale(factor := self.pixels.width() / size.width(), factor)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            theme.face(18, bold=True).draw(
                painter, self.title, margin, theme.px(26), theme.ink, 0, size.width() - 2 * margin
            )
            for index, line in enumerate(reversed(self._captions)):
                theme.face(11.5).draw(
                    painter, line, margin, size.height() - theme.px(18 + _LINE * index), theme.muted
                )
            painter.translate(margin, self._top)
            painter.scale(1 / self._shrunk, 1 / self._shrunk)
            self._paint_tiles(painter, self._tiles, self._area)

    def image(self) -> QImage:
        if self.pixels.height() > _TALLEST:
            raise SmolvizError(
                "This figure is too long for a picture. Save it as SVG, or show less."
            )
        self._paint(image := QImage(self.pixels, QImage.Format.Format_RGB32))
        return image

    def svg(self, resolution: int) -> bytes:
        from PySide6.QtSvg import QSvgGenerator

        buffer, generator = QBuffer(), QSvgGenerator()
        generator.setOutputDevice(buffer)
        # pyqtgraph replays recorded pictures, which Qt scales by the device's resolution.
        generator.setResolution(resolution)
        generator.setSize(self.pixels)
        generator.setViewBox(QRectF(0, 0, self.pixels.width(), self.pixels.height()))
        generator.setTitle(self.title)
        self._paint(generator)
        return bytes(buffer.data().data())


def png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stub asks for bytes, wrongly.
    return bytes(buffer.data().data())
