"""The marks that diagrams are made of. Sizes are in pixels before the zoom."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPixmap

from smolviz.formatting import signed
from smolviz.sampling.prediction import Floats
from smolviz.ui.charts.box import Box
from smolviz.ui.theme.colours import blend
from smolviz.ui.theme.theme import Theme
from smolviz.ui.theme.typeface import Typeface

type Point = tuple[float, float]
type Tip = str | Callable[[], str]

_STRIPE = 2.2
_FULL_COLOUR = 2.5  # times the mean size of a vector's numbers
_SHADES = 32  # for each sign
_LONGEST_LABEL = 118


class Spot(NamedTuple):
    """A part that explains itself when pointed at, and may do something when clicked."""

    box: Box
    name: str
    tip: Tip
    action: Callable[[], object] | None = None

    def explain(self) -> str:
        return self.tip if isinstance(self.tip, str) else self.tip()


class Kept(NamedTuple):
    """A part of a drawing as it was last painted."""

    key: object
    picture: QPixmap
    texts: list[str]
    spots: list[Spot]


def blank_picture(size: QSize, ratio: float, theme: Theme) -> QPixmap:
    picture = QPixmap(size.expandedTo(QSize(1, 1)) * ratio)
    picture.setDevicePixelRatio(ratio)
    picture.fill(theme.card)
    return picture


@cache
def _shades(negative: int, zero: int, positive: int) -> NDArray[np.uint32]:
    shades = [
        blend(QColor(zero), QColor(positive if step > 0 else negative), abs(step) / _SHADES).rgb()
        for step in range(-_SHADES, _SHADES + 1)
    ]
    return np.array(shades, np.uint32)


@cache
def _tint(ground: int, colour: int, percent: int) -> QColor:
    return blend(QColor(ground), QColor(colour), percent / 100)


class Drawing:
    """Paints at once, and notes its words and its spots."""

    def __init__(
        self, painter: QPainter, theme: Theme, enlarged: float, kept: dict[str, Kept] | None
    ) -> None:
        self.theme = theme
        self.scale = theme.zoom * enlarged
        self.is_figure = kept is None
        self.texts: list[str] = []
        self.spots: list[Spot] = []
        self._painter = painter
        self._enlarged = enlarged
        self._kept = kept
        self._shades = _shades(theme.negative.rgb(), theme.card.rgb(), theme.positive.rgb())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def spot(
        self, box: Box, name: str, tip: Tip, action: Callable[[], object] | None = None
    ) -> None:
        self.spots.append(Spot(box, name, tip, action))

    def keep(self, name: str, box: Box, key: object, paint: Callable[[], None]) -> None:
        """Paint a part that covers its box, or reuse its picture if the key is as it was."""
        if self._kept is None:
            paint()
            return
        area, ratio = self._rect(box).toAlignedRect(), self._painter.device().devicePixelRatioF()
        kept, key = self._kept.get(name), (key, area, ratio, self.scale)
        if not kept or kept.key != key:
            kept = self._kept[name] = Kept(
                key, blank_picture(area.size(), ratio, self.theme), [], []
            )
            outer = self._painter, self.texts, self.spots
            with QPainter(kept.picture) as self._painter:
                self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._painter.translate(-area.topLeft())
                self.texts, self.spots = kept.texts, kept.spots
                paint()
            self._painter, self.texts, self.spots = outer
        self._painter.drawPixmap(area.topLeft(), kept.picture)
        self.texts += kept.texts
        self.spots += kept.spots

    # Words

    def width(self, text: str, size: float = 12, bold: bool = False, mono: bool = False) -> float:
        return self._face(size, bold, mono).width(text) / self.scale

    def text(
        self,
        text: str,
        x: float,
        y: float,
        colour: QColor | None = None,
        anchor: float = 0,
        *,
        size: float = 12,
        bold: bool = False,
        mono: bool = False,
        room: float = 0,
    ) -> float:
        """Centred on y, with x at its left (`anchor` 0) or right (1). Returns its right edge."""
        self.texts.append(text)
        scale, face = self.scale, self._face(size, bold, mono)
        ink = colour or self.theme.ink
        width = face.draw(self._painter, text, x * scale, y * scale, ink, anchor, room * scale)
        return x + (1 - anchor) * width / scale

    def note(
        self,
        box: Box,
        *wordings: str,
        colour: QColor | None = None,
        anchor: float = 0,
        size: float = 11.5,
    ) -> None:
        """The first wording that fits, on as many lines as it needs. If none fits, nothing."""
        face, room, pitch = self._face(size, False, False), box.width * self.scale, size * 1.3
        for wording in wordings:
            lines = [wording] if face.width(wording) <= room else face.wrapped(wording, room)
            if len(lines) <= box.fitting(pitch) and max(map(face.width, lines)) <= room:
                for index, line in enumerate(lines):
                    x, y = (
                        box.left + anchor * box.width,
                        box.y + (index - (len(lines) - 1) / 2) * pitch,
                    )
                    self.text(line, x, y, colour or self.theme.muted, anchor, size=size)
                return

    def label_room(self, labels: Iterable[str], least: float = 40) -> float:
        """The width of a column of tokens."""
        return min(
            _LONGEST_LABEL, max([least, *(self.width(each, mono=True) + 2 for each in labels)])
        )

    def token(
        self,
        label: str,
        box: Box,
        colour: QColor | None = None,
        anchor: float = 1,
        size: float = 12,
    ) -> float:
        """A long one gets smaller type, and then loses its end."""
        size = size if self.width(label, size, mono=True) <= box.width else 10
        x = box.left + anchor * box.width
        return self.text(
            label, x, box.y, colour, anchor, size=size, mono=True, room=max(1, box.width)
        )

    def number(
        self,
        text: str,
        box: Box,
        name: str,
        tip: Tip,
        colour: QColor | None = None,
        bold: bool = False,
    ) -> None:
        """At the right of its box, with the sum that made it."""
        self.text(text, box.right, box.y, colour, 1, bold=bold)
        self.spot(box, name, tip)

    # Shapes

    def rect(
        self,
        box: Box,
        fill: QColor | None,
        outline: QColor | None = None,
        radius: float = 3,
        pen: float = 1,
    ) -> None:
        self._use(fill, outline, pen)
        self._painter.drawRoundedRect(self._rect(box), radius * self.scale, radius * self.scale)

    def fill(self, box: Box, colour: QColor) -> None:
        """Square corners: quick enough for hundreds."""
        self._painter.fillRect(self._rect(box), colour)

    def bar(self, box: Box, share: float, colour: QColor) -> None:
        self.rect(box.thin(16)._replace(width=max(1, box.width * min(share, 1))), colour, radius=2)

    def dots(
        self,
        dots: Iterable[tuple[float, float, float]],
        fill: QColor,
        outline: QColor | None = None,
    ) -> None:
        """Each is its x, its y and its radius."""
        self._use(fill, outline, 1.3)
        scale, draw = self.scale, self._painter.drawEllipse
        for x, y, radius in dots:
            draw(QPointF(x * scale, y * scale), radius * scale, radius * scale)

    def line(self, points: Sequence[Point], colour: QColor, pen: float = 1) -> None:
        self._use(None, colour, pen)
        self._painter.drawPolyline([self._point(each) for each in points])

    def arrow(self, points: Sequence[Point], colour: QColor, pen: float = 1.2) -> None:
        (from_x, from_y), (x, y) = points[-2:]
        back = math.atan2(from_y - y, from_x - x)
        one, other = (
            (x + 6 * math.cos(back + by), y + 6 * math.sin(back + by)) for by in (-0.6, 0.6)
        )
        self.line(points, colour, pen)
        self.line([one, (x, y), other], colour, pen)

    def curve(self, start: Point, end: Point, colour: QColor, pen: float) -> None:
        """It leaves and arrives level."""
        path = QPainterPath(self._point(start))
        path.cubicTo(*map(self._point, ((end[0], start[1]), (start[0], end[1]), end)))
        self._use(None, colour, pen)
        self._painter.drawPath(path)

    def polygon(self, points: Sequence[Point], fill: QColor) -> None:
        self._use(fill, None, 0)
        self._painter.drawPolygon([self._point(each) for each in points])

    def tint(self, colour: QColor, share: float) -> QColor:
        return _tint(self.theme.card.rgb(), colour.rgb(), round(100 * min(max(share, 0), 1)))

    def signed_tint(self, share: float) -> QColor:
        """From -1 to 1. Zero is a faint grey, so that its place can be seen."""
        theme, step = self.theme, round(100 * min(abs(share), 1))
        return _tint(
            theme.chip.rgb(), (theme.positive if share > 0 else theme.negative).rgb(), step
        )

    # Vectors

    def strip(
        self, box: Box, vector: Floats, name: str, strength: float = 1, about: str = ""
    ) -> None:
        """A stripe for each of a vector's first numbers, along the longer side of the box."""
        is_upright = box.height > box.width
        shown = vector[: max(1, int(max(box.width, box.height) / _STRIPE))]
        full = _FULL_COLOUR * float(np.abs(vector).sum()) / len(vector) or 1
        steps = (shown * (strength * _SHADES / full) + (_SHADES + 0.5)).astype(np.intp)
        pixels, area = self._shades.take(steps, mode="clip"), self._rect(box).toRect()
        width, height = (1, len(shown)) if is_upright else (len(shown), 1)
        self._painter.fillRect(area.adjusted(-1, -1, 1, 1), self.theme.line)
        self._painter.drawImage(
            area, QImage(pixels.data, width, height, QImage.Format.Format_RGB32)
        )

        def tip() -> str:
            first = ", ".join(signed(each, 3) for each in vector[:5].tolist())
            part = (
                f"The first {len(shown)} are drawn" if len(shown) < len(vector) else "All are drawn"
            )
            key = f"{part}: green above 0, purple below, stronger for larger."
            return "\n".join(
                filter(None, [name, about, f"{len(vector):,} numbers: {first}, …", key])
            )

        self.spot(box, name, tip)

    def _face(self, size: float, bold: bool, mono: bool) -> Typeface:
        return self.theme.face(size * self._enlarged, bold=bold, mono=mono)

    def _point(self, point: Point) -> QPointF:
        return QPointF(point[0] * self.scale, point[1] * self.scale)

    def _rect(self, box: Box) -> QRectF:
        scale = self.scale
        return QRectF(box.left * scale, box.top * scale, box.width * scale, box.height * scale)

    def _use(self, fill: QColor | None, outline: QColor | None, width: float) -> None:
        self._painter.setBrush(fill or Qt.BrushStyle.NoBrush)
        if outline:
            pen = QPen(outline, width * self.scale)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            self._painter.setPen(pen)
        else:
            self._painter.setPen(Qt.PenStyle.NoPen)
