"""Buttons, switches and choosers. Every one says what it is for."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton

from smolviz.ui.shield import shielded
from smolviz.ui.widgets.text import described, tooltip

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


@shielded
class Button(QPushButton):
    """A push button whose text stays plain."""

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
    def of(cls, action: QAction, text: str = "", style: str = "") -> Button:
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
    """A check box that reports only the user's own clicks."""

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


def key_direction(event: QKeyEvent) -> int:
    """1 for Down and -1 for Up. Left and Right belong to Back and Step."""
    return (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up)
