"""A text field for one of the view's own."""

from PySide6.QtWidgets import QLineEdit

from smolviz.session.session import Session
from smolviz.session.view import LONGEST_FIELD
from smolviz.ui.widgets.text import described


class ViewField(QLineEdit):
    """Each keystroke changes the view, and Enter hands the keys back to Step."""

    def __init__(self, session: Session, key: str, name: str, tip: str) -> None:
        super().__init__(maxLength=LONGEST_FIELD, placeholderText=f"{name}…")
        described(self, name, tip)
        self._session = session
        self._key = key
        self.textEdited.connect(lambda text: session.change_view(**{key: text}))
        self.returnPressed.connect(self.clearFocus)

    def refresh(self, in_effect: str = "") -> None:
        """Show the view's text, or what stands in for it."""
        if (typed := in_effect or getattr(self._session.view, self._key)) != self.text():
            self.setText(typed)
