"""Small controls and layouts. Text is always plain, and every control says what it is for."""

import html
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme

Control = TypeVar("Control", bound=QWidget)
# A part of a row or column: a widget or layout, one with its stretch, or None for a spring.
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def tooltip(text: str) -> str:
    """Qt reads a tooltip as HTML, so a token such as <b> must be escaped."""
    spacing = "pre" if "\n" in text else "pre-wrap"
    return f"<qt><p style='white-space: {spacing}'>{html.escape(text)}</p></qt>" if text else ""


def qt_length(text: str) -> int:
    """Qt counts positions in UTF-16, where an emoji takes two."""
    return len(text.encode("utf-16-le")) // 2


def described(control: Control, name: str, tip: str) -> Control:
    control.setAccessibleName(name)
    control.setToolTip(tooltip(tip))
    return control


def row(
    theme: Theme, *parts: Part, gap: int = 8, margins: Sequence[int] = (0, 0, 0, 0)
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, theme, parts, gap, margins)


def column(
    theme: Theme, *parts: Part, gap: int = 6, margins: Sequence[int] = (0, 0, 0, 0)
) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, theme, parts, gap, margins)


def _box(
    direction: QBoxLayout.Direction,
    theme: Theme,
    parts: Sequence[Part],
    gap: int,
    margins: Sequence[int],
) -> QBoxLayout:
    box = QBoxLayout(direction)
    box.setSpacing(theme.px(gap))
    box.setContentsMargins(*map(theme.px, margins))
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QWidget):
            box.addWidget(item, stretch)
        else:
            box.addLayout(item, stretch)
    return box


def framed(layout: QLayout, style: str = "") -> QFrame:
    frame = QFrame()
    frame.setObjectName(style)
    frame.setLayout(layout)
    return frame


def rule(*, vertical: bool = False) -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    (line.setFixedWidth if vertical else line.setFixedHeight)(1)
    return line


def scrolling(content: QWidget, on_card: bool = True) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    if on_card:
        area.setBackgroundRole(QPalette.ColorRole.Base)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def label(text: str = "", style: str = "", *, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(1)  # A long word must not widen the window.
    return widget


@shielded
class Caption(QWidget):
    """One line that changes often. Unlike a label, it never makes the window lay itself out."""

    def __init__(
        self,
        theme: Theme,
        *,
        size: float = 12.5,
        bold: bool = False,
        anchor: int = 0,
        on_card: bool = True,
    ) -> None:
        super().__init__()
        self.text = ""
        self._face = theme.face(size, bold=bold)
        self._plain = self._colour = theme.ink if bold else theme.muted
        self._anchor = anchor
        self.setFixedHeight(round(self._face.height) + theme.px(2))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._ground = theme.card if on_card else theme.window
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def say(self, text: str, colour: QColor | None = None) -> None:
        if text != self.text:
            self.text, self._colour = text, colour or self._plain
            described(self, text, text)
            self.update()

    def say_first_that_fits(self, *texts: str, colour: QColor | None = None) -> None:
        fitting = (text for text in texts if self._face.width(text) <= self.width())
        self.say(next(fitting, texts[-1]), colour)

    def prepare(self, text: str) -> None:
        """Lay out a text that it will probably say next."""
        self._face.width(text)

    def sizeHint(self) -> QSize:
        return QSize(10, self.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self._ground)
            x, y = self.width() * self._anchor, self.height() / 2
            self._face.draw(painter, self.text, x, y, self._colour, self._anchor, self.width())


@shielded
class Button(QPushButton):
    def __init__(
        self, text: str, tip: str, on_click: Callable[[], object] | None = None, style: str = ""
    ) -> None:
        super().__init__()
        self.say(text)
        self.setToolTip(tooltip(tip))
        self.setObjectName(style)
        self.setAutoDefault(False)
        # A click leaves the keyboard free for stepping.
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if on_click:
            self.clicked.connect(lambda: on_click())

    @classmethod
    def of(cls, action: QAction, text: str = "", style: str = "") -> "Button":
        button = cls(text or action.iconText(), "", action.trigger, style)
        button.setToolTip(action.toolTip())
        button.setEnabled(action.isEnabled())
        action.enabledChanged.connect(button.setEnabled)
        return button

    def say(self, text: str) -> None:
        if text != self.accessibleName():
            self.setText(text.replace("&", "&&"))
            self.setAccessibleName(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space is taken by Play, so Enter presses a button."""
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


class Choices:
    """A row of buttons, one of which is on."""

    def __init__(
        self, options: Iterable[tuple[str, str]], on_choice: Callable[[int], object]
    ) -> None:
        self._on_choice = on_choice
        self.buttons = [
            Button(name, tip, partial(self._choose, index), "choice")
            for index, (name, tip) in enumerate(options)
        ]
        for button in self.buttons:
            button.setCheckable(True)

    def _choose(self, index: int) -> None:
        self.show_chosen(index)
        self._on_choice(index)

    def show_chosen(self, chosen: int | None) -> None:
        for index, button in enumerate(self.buttons):
            button.setChecked(index == chosen)


@shielded
class Switch(QCheckBox):
    def __init__(self, text: str, tip: str, on_switch: Callable[[bool], object]) -> None:
        super().__init__(text)
        described(self, text, tip)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: on_switch(self.isChecked()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self.click()
        else:
            super().keyPressEvent(event)


def chooser(
    name: str, tip: str, options: Sequence[str], on_choice: Callable[[int], object]
) -> QComboBox:
    box = described(QComboBox(), name, tip)
    box.addItems(options)
    box.activated.connect(on_choice)
    return box
