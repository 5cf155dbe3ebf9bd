"""Typing a continuation, in place of drawing it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from smolviz.errors import SmolvizError
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import Caption, described, label


class ForceDialog(QDialog):
    """A text that is refused stays in its box."""

    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent.window())
        theme, self._player = context.theme, context.bench.player
        self.setWindowTitle("Force text")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        tip = "Each of its tokens becomes a forced step. Shift+Enter makes a new line."
        self._editor = described(
            Editor("message", "A word needs its space before it", self._force), "Text to force", tip
        )
        self._note = Caption(theme, lines=2, on_card=False)
        self._note.say(tip)
        after = label(
            f"After {quoted_end(context.bench.session.history.transcript().text())}",
            "title",
            wrap=True,
        )
        buttons = row(
            theme,
            None,
            Button("Cancel", "Add nothing.", self.reject),
            Button("Force it", tip, self._force, "primary"),
        )
        self.setLayout(
            column(
                theme,
                after,
                self._editor,
                self._note,
                None,
                buttons,
                gap=8,
                margins=(20, 16, 20, 14),
            )
        )
        self.resize(theme.px(500), theme.px(210))
        self._editor.setFocus()

    def _force(self) -> None:
        try:
            self._player.force_text(self._editor.text())
        except SmolvizError as error:
            self._note.say(str(error))
        else:
            self.accept()
