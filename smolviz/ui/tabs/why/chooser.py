"""A button that names a token, with a menu of likely ones and a field for any other."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu, QWidgetAction

from smolviz.session.session import Session
from smolviz.session.view import LONGEST_FIELD
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.text import described

_LONGEST_LABEL = 18


class TokenChooser(Button):
    """It sets one field of the view. `offered` gives each token with a note about it."""

    def __init__(
        self,
        session: Session,
        key: str,
        tip: str,
        unset: str,
        offered: Callable[[], dict[int, str]],
    ) -> None:
        super().__init__(f"{unset} ▾", tip, style="token")
        self._session = session
        self._key = key
        self._unset = unset
        self._offered = offered
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill)
        self.setMenu(self._menu)

    def show_token(self, token: int | None) -> None:
        label = self._unset if token is None else self._session.vocabulary.label(token)
        self.say(f"{label[:_LONGEST_LABEL]}{' (a space)' * (label == '·')} ▾")

    def _fill(self) -> None:
        menu = self._menu
        menu.clear()
        tip = "Type a word, or an id such as #260, and press Enter."
        field = described(QLineEdit(maxLength=LONGEST_FIELD), "Another token", tip)
        field.setPlaceholderText("Type another…")
        field.returnPressed.connect(lambda: self._choose(field.text()))
        typing = QWidgetAction(menu)
        typing.setDefaultWidget(field)
        menu.addAction(typing)
        menu.addAction(self._unset.capitalize(), partial(self._choose, ""))
        for token, note in self._offered().items():
            name = self._session.vocabulary.label(token).replace("&", "&&")
            menu.addAction(f"{name}\t{note}", partial(self._choose, f"#{token}"))
        menu.setActiveAction(typing)
        field.setFocus()

    def _choose(self, typed: str) -> None:
        self._menu.close()
        self._session.change_view(**{self._key: typed})
