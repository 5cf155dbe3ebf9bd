"""A typed number. One that cannot be used is refused with the reason, never quietly clamped."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit

from smolviz.errors import SmolvizError
from smolviz.parsing import Option
from smolviz.session.notices import Notices
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.buttons import ENTER_KEYS
from smolviz.ui.widgets.text import described


@shielded
class NumberField(QLineEdit):
    """A field for one option. What it refuses stays in it, in red, with a notice."""

    def __init__(
        self,
        notices: Notices,
        name: str,
        option: Option[Any],
        on_value: Callable[[Any], object],
        *,
        off: float | None = None,
    ) -> None:
        super().__init__()
        described(self, name, option.help)
        self._notices = notices
        self._option = option
        self._on_value = on_value
        self._off = off
        self._shown = ""
        self.setMaxLength(30)
        self.editingFinished.connect(lambda: self.isVisible() and self.commit())
        self.textEdited.connect(self._withdraw)

    def show_value(self, value: float) -> None:
        decimals = f"{value:.2f}" if round(value, 2) == value else f"{value:g}"
        shown = "off" if value == self._off else str(value) if self._option.whole else decimals
        is_settled = self.property("refused") and not self._notices.has(self._option.key)
        if shown != self._shown or is_settled:
            self._shown = shown
            self._revert()

    def commit(self) -> bool:
        """Use what is typed. A refused number stays, marked, for the user to correct."""
        if (typed := self.text().strip()) == self._shown:
            return True
        try:
            value = self._parse(typed)
        except SmolvizError as error:
            self._mark(refused=True)
            self._notices.replace(self._option.key, str(error), "refusal")
            return False
        self._withdraw()
        self._revert()
        self._on_value(value)
        return True

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            # Typing then replaces the number. It must wait until the click has placed the cursor.
            QTimer.singleShot(0, self, self.selectAll)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._withdraw()
            self._revert()
        if event.key() not in (*ENTER_KEYS, Qt.Key.Key_Escape):
            super().keyPressEvent(event)
        elif self.commit():
            self.clearFocus()

    def _revert(self) -> None:
        self.setText(self._shown)
        self._mark(refused=False)

    def _withdraw(self) -> None:
        self._notices.clear(self._option.key)
        self._mark(refused=False)

    def _mark(self, *, refused: bool) -> None:
        if refused != bool(self.property("refused")):
            self.setProperty("refused", refused)
            self.style().polish(self)

    def _parse(self, typed: str) -> float:
        if self._off is not None and typed.lower() in ("", "off"):
            return self._off
        number: float = self._option.parse(typed, self.accessibleName())
        return number
