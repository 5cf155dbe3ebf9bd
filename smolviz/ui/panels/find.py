"""Find a token anywhere in the vocabulary, and pin it."""

from PySide6.QtWidgets import QLineEdit

from smolviz.session.events import Change
from smolviz.session.finder import Found, find_tokens
from smolviz.session.session import Notice
from smolviz.ui.panel import Panel, Stage
from smolviz.ui.widgets.basics import Button, Caption, described, row


class FindPanel(Panel):
    follows = Change.VIEW | Change.MODEL

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        look = self.look
        tip = "Type a word, a token such as ↵, or an id such as #260. Enter pins what is found."
        self.field = described(QLineEdit(maxLength=200), "Find a token", tip)
        self.field.setObjectName("find")
        self.field.setPlaceholderText("Find a token…")
        self.field.setFixedWidth(look.px(120))
        self.field.textChanged.connect(self._seek)
        self.field.returnPressed.connect(self._pin)
        self.note = Caption(look)
        self._unpin = Button(
            "Unpin", "Take the pinned tokens off the charts.", lambda: self.session.pin(()), "quiet"
        )
        self.setLayout(row(look, self.field, self._unpin, (self.note, 1), gap=6))

    def _found(self) -> Found:
        predictor, typed = self.session.predictor, self.field.text()
        return find_tokens(predictor.model.tokenizer, typed) if predictor and typed else Found([])

    def _seek(self) -> None:
        found = self._found()
        self.note.say(
            found.note or ("Enter pins" if found.tokens else ""),
            self.look.second if found.note else None,
        )
        # The status line has room for all of it, however narrow the window.
        self.session.notify(Notice(found.note) if found.note else None)
        self.session.seek(found.tokens)

    def _pin(self) -> None:
        self.session.pin([*self.session.pinned, *self._found().tokens])
        self.field.clear()
        self.field.clearFocus()

    def redraw(self) -> None:
        self._unpin.setVisible(bool(self.session.pinned))
        if tuple(self._found().tokens) != self.session.sought:
            self._seek()
