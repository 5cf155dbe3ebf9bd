"""A theme at a zoom: a few named colours, the fonts, and the text drawing that uses them."""

import re
import tomllib
from functools import cache
from string import Template

from PySide6.QtCore import QLoggingCategory, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QPainter,
    QPalette,
    QStaticText,
    QTextLayout,
    QTextOption,
    QTransform,
)

from smolviz.paths import RESOURCES

# Lightness falls all along it, so it reads the same with any colour vision.
_HEAT = ("#fcf6dd", "#fdd08a", "#f58d53", "#c9435f", "#762a7d", "#2a1255")
_MOST_TEXTS = 4000


@cache
def _load_fonts() -> None:
    # A model can write any script, and Qt logs each font that it tries in vain.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    for path in sorted((RESOURCES / "fonts").glob("*tf")):
        QFontDatabase.addApplicationFont(str(path))


def blend(start: QColor, end: QColor, share: float) -> QColor:
    def mix(low: int, high: int) -> int:
        return round(low + (high - low) * share)

    return QColor(
        mix(start.red(), end.red()), mix(start.green(), end.green()), mix(start.blue(), end.blue())
    )


def heat(share: float) -> QColor:
    place = min(max(share, 0), 1) * (len(_HEAT) - 1)
    low = min(int(place), len(_HEAT) - 2)
    return blend(QColor(_HEAT[low]), QColor(_HEAT[low + 1]), place - low)


def ink_on(fill: QColor) -> QColor:
    brightness = 0.299 * fill.red() + 0.587 * fill.green() + 0.114 * fill.blue()
    return QColor("#11151f" if brightness > 135 else "#ffffff")


class Typeface:
    """A font that remembers the texts it has laid out, which makes a chart quick to repaint."""

    def __init__(self, family: str, size: int, bold: bool) -> None:
        self.font = QFont(family)
        self.font.setPixelSize(size)
        self.font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
        self.metrics = QFontMetricsF(self.font)
        self.height = self.metrics.height()
        self._texts: dict[tuple[str, int], tuple[QStaticText, float, float]] = {}

    def width(self, text: str) -> float:
        return self._laid_out(text, 0)[1]

    def draw(
        self,
        painter: QPainter,
        text: str,
        x: float,
        y: float,
        colour: QColor,
        anchor: float = 0,
        room: float = 0,
    ) -> float:
        """Centre it on y, with x at its left (`anchor` 0) or right (1). Returns its width."""
        laid_out, width, height = self._laid_out(text, 0)
        if 0 < room < width:
            laid_out, width, height = self._laid_out(text, int(room))
        painter.setFont(self.font)
        painter.setPen(colour)
        painter.drawStaticText(QPointF(round(x - anchor * width), round(y - height / 2)), laid_out)
        return width

    def _laid_out(self, text: str, room: int) -> tuple[QStaticText, float, float]:
        if (text, room) not in self._texts:
            if len(self._texts) > _MOST_TEXTS:
                self._texts.clear()
            shown = (
                self.metrics.elidedText(text, Qt.TextElideMode.ElideRight, room) if room else text
            )
            laid_out = QStaticText(shown)
            laid_out.setTextFormat(Qt.TextFormat.PlainText)
            # A token's leading space stays on its left, even in Arabic.
            option = QTextOption()
            option.setTextDirection(Qt.LayoutDirection.LeftToRight)
            laid_out.setTextOption(option)
            laid_out.prepare(QTransform(), self.font)
            size = laid_out.size()
            self._texts[text, room] = laid_out, size.width(), size.height()
        return self._texts[text, room]


class Theme:
    def __init__(self, name: str, zoom: float) -> None:
        _load_fonts()
        self.name = name
        self.zoom = zoom
        colours = tomllib.loads((RESOURCES / "themes.toml").read_text("utf-8"))[name]
        self._colours: dict[str, str] = colours
        self.window = QColor(colours["window"])
        self.card = QColor(colours["card"])
        self.line = QColor(colours["line"])
        self.ink = QColor(colours["ink"])
        self.muted = QColor(colours["muted"])
        self.faint = QColor(colours["faint"])
        self.chip = QColor(colours["chip"])
        self.accent = QColor(colours["accent"])
        self.accent_soft = QColor(colours["accent_soft"])
        self.on_accent = QColor(colours["on_accent"])
        self.pick = QColor(colours["pick"])
        self.pick_soft = QColor(colours["pick_soft"])
        self.second = QColor(colours["second"])
        self._faces: dict[tuple[float, bool, bool], Typeface] = {}

    def px(self, size: float) -> int:
        return round(size * self.zoom)

    def face(self, size: float, *, bold: bool = False, mono: bool = False) -> Typeface:
        if (key := (size, bold, mono)) not in self._faces:
            family = "DejaVu Sans Mono" if mono else "Inter"
            self._faces[key] = Typeface(family, self.px(size), bold)
        return self._faces[key]

    def draw_placeholder(self, painter: QPainter, area: QRectF, text: str) -> None:
        """Say why a view is empty."""
        painter.setFont(self.face(13.5).font)
        painter.setPen(self.muted)
        margin = self.px(12)
        option = QTextOption(Qt.AlignmentFlag.AlignCenter)
        painter.drawText(area.adjusted(margin, 0, -margin, 0), text, option)

    def draw_wrapped(self, painter: QPainter, layout: QTextLayout, area: QRectF) -> None:
        """As many whole lines as fit."""
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        layout.setTextOption(option)
        layout.beginLayout()
        top, height = 0, self.px(17)
        while top + height <= area.height() and (line := layout.createLine()).isValid():
            line.setLineWidth(area.width())
            line.setPosition(QPointF(0, top))
            top += height
        layout.endLayout()
        layout.draw(painter, area.topLeft())

    def stylesheet(self) -> str:
        sheet = (RESOURCES / "style.qss").read_text("utf-8")
        sheet = re.sub(r"(\d+)px", lambda size: f"{max(1, self.px(int(size[1])))}px", sheet)
        tick = "light" if self.name == "light" else "dark"
        icons = (RESOURCES / "icons").as_posix()
        return Template(sheet).substitute(self._colours, icons=icons, tick=tick)

    def palette(self) -> QPalette:
        palette, role = QPalette(self.card, self.window), QPalette.ColorRole
        for roles, colour in (
            ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), self.ink),
            ((role.Base, role.Button, role.ToolTipBase), self.card),
            ((role.Highlight, role.Link, role.Accent), self.accent),
            ((role.HighlightedText,), self.on_accent),
            ((role.PlaceholderText,), self.muted),
            ((role.AlternateBase,), self.chip),
        ):
            for each in roles:
                palette.setColor(each, colour)
        for each in (role.WindowText, role.Text, role.ButtonText):
            palette.setColor(QPalette.ColorGroup.Disabled, each, self.faint)
        return palette
