"""Find a token anywhere in the vocabulary, and pin it."""

from PySide6.QtWidgets import QLineEdit

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import row
from smolviz.ui.widgets.text import described


class FindPanel(Panel):
    """The field alone. The view that it serves shows what is found, and `note`."""

    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        tip = "Type a word, a token such as ↵, or an id such as #260. Enter pins what is found."
        self.field = described(QLineEdit(maxLength=200), "Find a token", tip)
        self.field.setObjectName("find")
        self.field.setPlaceholderText("Find a token…")
        self.field.setFixedWidth(theme.px(112))
        self.field.textEdited.connect(lambda text: self.session.change_view(find=text))
        self.field.returnPressed.connect(self._pin)
        self._unpin = Button(
            "Unpin", "Take the pinned tokens off the charts.", lambda: self.session.pin(()), "quiet"
        )
        self.setLayout(row(theme, self.field, self._unpin, gap=2))

    @property
    def note(self) -> str:
        found, word = self.session.found, self.bench.answers.word.result
        if word:
            return f"The whole word: {word.whole()}, by the model's own chances: {word.parts()}"
        return found.note or ("Press Enter to pin what was found." if found.tokens else "")

    def _pin(self) -> None:
        if self.session.predictor:
            self.session.pin([*self.session.pinned, *self.session.found.tokens])
            self.session.change_view(find="")
            self.field.clearFocus()

    def redraw(self) -> None:
        typed = self.session.view.find
        if typed != self.field.text():
            self.field.setText(typed)
        self._unpin.setVisible(bool(self.session.pinned))
