"""A typed number. One that cannot be used is refused with the reason, never quietly clamped."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from smolviz.parsing import parse_number
from smolviz.session.notices import Notices
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.basics import ENTER_KEYS, described


@shielded
class NumberField(QLineEdit):
    def __init__(
        self,
        notices: Notices,
        name: str,
        tip: str,
        limits: tuple[float, float],
        on_value: Callable[[Any], object],
        *,
        whole: bool = True,
        off: float | None = None,
    ) -> None:
        super().__init__()
        described(self, name, tip)
        self._notices = notices
        self._limits = limits
        self._on_value = on_value
        self._whole = whole
        self._off = off
        self._shown = ""
        self.setMaxLength(30)
        self.editingFinished.connect(self._commit)
        self.textEdited.connect(lambda: notices.clear(name))
        self.returnPressed.connect(self.clearFocus)

    def show_value(self, value: float) -> None:
        decimals = f"{value:.2f}" if round(value, 2) == value else f"{value:g}"
        shown = "off" if value == self._off else str(value) if self._whole else decimals
        if shown != self._shown:
            if self._shown:  # It was set some other way, which settles a refusal too.
                self._notices.clear(self.accessibleName())
            self._shown = shown
            self.setText(shown)

    def event(self, event: QEvent) -> bool:
        # Ctrl+Return steps, and must step with the number that is showing.
        is_shortcut = event.type() == QEvent.Type.ShortcutOverride
        if is_shortcut and isinstance(event, QKeyEvent) and event.key() in ENTER_KEYS:
            self.editingFinished.emit()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setText(self._shown)
            self.clearFocus()
        else:
            super().keyPressEvent(event)

    def _commit(self) -> None:
        typed = self.text().strip()
        if typed != self._shown:
            self.setText(self._shown)
            with self._notices.attempt(self.accessibleName()):
                self._on_value(self._parse(typed))

    def _parse(self, typed: str) -> float:
        if self._off is not None and typed.lower() in ("", "off"):
            return self._off
        return parse_number(typed, self.accessibleName(), self._limits, whole=self._whole)
