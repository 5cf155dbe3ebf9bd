"""The whole text, ready to copy."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy

from smolviz.model.engines.engine import shared_length
from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label, qt_length


class TextSoFarPanel(Panel):
    """The text as a person reads it, with the newest token marked."""

    follows = Change.TEXT

    def __init__(self, context: PanelContext, new_line: str = "\n") -> None:
        super().__init__(context)
        self._new_line = new_line
        theme = self.theme
        self.box = described(
            QPlainTextEdit(readOnly=True), "Text so far", "The prompt and all that followed."
        )
        self.box.setObjectName("text")
        self.box.setUndoRedoEnabled(False)
        self.box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.box.setMinimumHeight(theme.px(46))
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._settled = ""  # what is shown before the highlighted token
        self._newest = QTextCharFormat()
        self._newest.setForeground(theme.pick)
        self._newest.setFontWeight(QFont.Weight.DemiBold)
        copy = Button.of(context.actions["copy_text"], "Copy", "quiet")
        head = row(theme, label("Text so far", "subtitle"), None, copy, margins=(4, 0, 2, 0))
        self.setLayout(
            column(theme, head, self.box, gap=0, margins=(8, 4 * context.presenting, 6, 4))
        )

    def sizeHint(self) -> QSize:
        return self.minimumSizeHint()

    def redraw(self) -> None:
        prompt, picks = transcript = self.session.history.transcript()
        # Qt would make one break of \r\n, and the positions would drift.
        text = transcript.text().replace("\r", "␍").replace("\n", self._new_line)
        newest = prompt.model.vocabulary.text([picks[-1].token]) if picks else ""
        settled = text.removesuffix(newest.replace("\n", self._new_line))
        # Only the end is rewritten, so a long text costs little more than a short one.
        same = shared_length(self._settled, settled)
        cursor = QTextCursor(self.box.document())
        cursor.beginEditBlock()
        cursor.setPosition(qt_length(settled[:same]))
        cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()
        cursor.insertText(settled[same:], QTextCharFormat())
        cursor.insertText(text[len(settled) :], self._newest)
        cursor.endEditBlock()
        self._settled = settled
        self.box.verticalScrollBar().setValue(self.box.verticalScrollBar().maximum())
