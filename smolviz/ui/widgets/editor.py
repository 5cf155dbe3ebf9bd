"""The text box for a prompt or a message."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QMimeData, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QDialog, QPlainTextEdit

from smolviz.text import MOST_CHARACTERS
from smolviz.ui.shield import shielded


@shielded
class Editor(QPlainTextEdit):
    """A text box that grows by a few lines, and keeps every character as typed."""

    edited = Signal(str)
    too_long = Signal(int)

    def __init__(
        self, style: str, placeholder: str, on_enter: Callable[[], object] | None = None
    ) -> None:
        """With `on_enter`, a new line takes Shift+Enter."""
        super().__init__()
        self.setObjectName(style)
        self._on_enter = on_enter
        self.setUndoRedoEnabled(False)  # The session's undo covers typing too.
        self.setTabChangesFocus(True)
        self.setPlaceholderText(placeholder)
        self._known = ""
        self._most_lines = 3
        self._fitted_width = 0
        self.textChanged.connect(self._announce)

    def text(self) -> str:
        # toPlainText would turn no-break spaces into ordinary ones, which are other tokens.
        return self.document().toRawText().replace("\u2029", "\n")

    def show_text(self, text: str) -> None:
        if text != self._known:
            self._known = text
            self.blockSignals(True)
            self.setPlainText(text)
            self.blockSignals(False)
            self.moveCursor(QTextCursor.MoveOperation.End)
            self._fit()
            # With only an empty last line in view, the box would look empty.
            blank_lines = len(text) - len(text.rstrip("\n"))
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() - max(0, blank_lines - self._most_lines + 1))

    def allow_lines(self, count: int) -> None:
        if count != self._most_lines:
            self._most_lines = count
            self._fit()

    def _announce(self) -> None:
        if (text := self.text()) != self._known:
            self._known = text
            self._fit()
            self.edited.emit(text)

    def _fit(self) -> None:
        document, frame = self.document(), self.contentsMargins()
        self.blockBoundingRect(document.firstBlock())  # Its lines are counted once laid out.
        lines = min(max(1, round(document.size().height())), self._most_lines)
        margins = frame.top() + frame.bottom() + round(document.documentMargin()) * 2
        # A little extra, because an emoji makes its line taller.
        self.setFixedHeight(round(lines * self.fontMetrics().lineSpacing() * 1.15) + margins)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # Its own scroll bar also causes this. Fitting to that could make it come and go for ever.
        if self.width() != self._fitted_width:
            self._fitted_width = self.width()
            self._fit()

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """A dropped file is left for the window to open."""
        return source.hasText() and not any(url.isLocalFile() for url in source.urls())

    def insertFromMimeData(self, source: QMimeData) -> None:
        text = source.text()
        length = len(self._known) - len(self.textCursor().selectedText()) + len(text)
        if length > MOST_CHARACTERS:
            self.too_long.emit(length)
        else:
            self.insertPlainText(text)
            self.ensureCursorVisible()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = QKeySequence.StandardKey
            if not self.isUndoRedoEnabled() and (
                event.matches(keys.Undo) or event.matches(keys.Redo)
            ):
                return False
            if event.key() in (Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
                return False  # A clicker sends these.
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.clearFocus()
            event.setAccepted(not isinstance(self.window(), QDialog))
        elif self._on_enter and event.matches(QKeySequence.StandardKey.InsertParagraphSeparator):
            self._on_enter()
        elif event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self.insertPlainText("\n")  # Qt would insert U+2028.
        else:
            super().keyPressEvent(event)
