"""Find a token anywhere in the vocabulary, and pin it."""

from PySide6.QtWidgets import QLineEdit

from smolviz.session.events import Change
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.widgets.basics import Button, Caption, described, row


class FindPanel(Panel):
    follows = Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        tip = "Type a word, a token such as ↵, or an id such as #260. Enter pins what is found."
        self.field = described(QLineEdit(maxLength=200), "Find a token", tip)
        self.field.setObjectName("find")
        self.field.setPlaceholderText("Find a token…")
        self.field.setFixedWidth(theme.px(120))
        self.field.textEdited.connect(lambda text: self.session.change_view(find=text))
        self.field.returnPressed.connect(self._pin)
        self.note = Caption(theme)
        self._unpin = Button(
            "Unpin", "Take the pinned tokens off the charts.", lambda: self.session.pin(()), "quiet"
        )
        self.setLayout(row(theme, self.field, self._unpin, (self.note, 1), gap=6))

    def _pin(self) -> None:
        if self.session.predictor:
            self.session.pin([*self.session.pinned, *self.session.found.tokens])
            self.session.change_view(find="")
            self.field.clearFocus()

    def redraw(self) -> None:
        typed, found = self.session.view.find, self.session.found
        if typed != self.field.text():
            self.field.setText(typed)
        self._unpin.setVisible(bool(self.session.pinned))
        self.note.say(
            found.note or ("Enter pins" if found.tokens else ""),
            self.theme.second if found.note else None,
        )
