"""Rows, columns and frames, measured at the theme's zoom."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QBoxLayout, QFrame, QLayout, QScrollArea, QWidget

from smolviz.ui.theme.theme import Theme

# A part of a row or column: a widget or layout, one with its stretch, or None for a spring.
type Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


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


def scrolling(content: QWidget, on_card: bool = True) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    if on_card:
        area.setBackgroundRole(QPalette.ColorRole.Base)
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area


def card(theme: Theme, *parts: Part) -> QFrame:
    return framed(column(theme, *parts, gap=4, margins=(12, 8, 12, 8)), "card")


@contextmanager
def resized(widget: QWidget, size: QSize) -> Iterator[None]:
    """For a figure. Nothing is painted on screen meanwhile."""
    usual, least, most = widget.size(), widget.minimumSize(), widget.maximumSize()
    widget.setFixedSize(size)  # A scroll area would undo a mere resize.
    try:
        yield
    finally:
        widget.setMaximumSize(most)
        widget.setMinimumSize(least)
        widget.resize(usual)
