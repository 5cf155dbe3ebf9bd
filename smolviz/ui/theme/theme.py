"""A few named colours, filled into one stylesheet."""

import re
import tomllib
from functools import cache
from string import Template

from PySide6.QtCore import QLoggingCategory, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QPainter,
    QPalette,
    QTextLayout,
    QTextOption,
)

from smolviz.paths import RESOURCES
from smolviz.ui.theme.typeface import Typeface


@cache
def _load_fonts() -> None:
    # A model can write any script, and Qt logs each font that it tries in vain.
    QLoggingCategory.setFilterRules("qt.text.font.db=false")
    for path in sorted((RESOURCES / "fonts").glob("*tf")):
        QFontDatabase.addApplicationFont(str(path))


class Theme:
    """The colours and the type, at one zoom."""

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
        self.positive = QColor(colours["positive"])
        self.negative = QColor(colours["negative"])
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
