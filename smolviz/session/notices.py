"""Messages to the user. Each has a subject, and goes when that subject is settled."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal, NamedTuple

from smolviz.errors import SmolvizError
from smolviz.session.events import Callback
from smolviz.session.threads.mailbox import Mailbox

Kind = Literal[
    "problem",  # stays until it is dismissed or its subject is cleared
    "refusal",  # a problem with what is typed in a field
    "alarm",  # a problem that cannot be dismissed
    "caveat",  # a problem that is no failure
    "status",  # stays in the status line until its subject is cleared
    "confirmation",  # leaves the status line by itself
]

CURRENT_TEXT = "current text"  # the subject of a failure that names no other
CURRENT_PROMPT = "current prompt"
_CONFIRMATION_SECONDS = 6


class Notice(NamedTuple):
    """One message."""

    subject: str
    text: str
    kind: Kind

    @property
    def is_banner(self) -> bool:
        return self.kind not in ("status", "confirmation")


class Notices:
    """Every message that is still true, oldest first."""

    def __init__(self, mailbox: Mailbox, on_change: Callback) -> None:
        self.showing: list[Notice] = []
        self._mailbox = mailbox
        self._on_change = on_change

    def show(self, subject: str, text: str, kind: Kind = "problem") -> None:
        """Add one beside the others, even those on the same subject."""
        if text and (notice := Notice(subject, text, kind)) not in self.showing:
            self._keep([*self.showing, notice])
            if kind == "confirmation":
                self._mailbox.post(partial(self._expire, notice), _CONFIRMATION_SECONDS)

    def replace(self, subject: str, text: str, kind: Kind = "problem") -> None:
        """Make this all that is said on the subject. With no text, nothing is."""
        if kind == "confirmation" or (subject, text, kind) not in self.showing:
            self.clear(subject)
            self.show(subject, text, kind)

    def clear(self, subject: str) -> None:
        self._keep([notice for notice in self.showing if notice.subject != subject])

    def clear_refusals(self) -> None:
        self._keep([notice for notice in self.showing if notice.kind != "refusal"])

    def settle(self, keys: Container[str]) -> None:
        """These values have changed, so what was refused in their fields no longer matters."""
        self._keep(
            [each for each in self.showing if each.kind != "refusal" or each.subject not in keys]
        )

    def has(self, subject: str) -> bool:
        return any(notice.subject == subject for notice in self.showing)

    def dismiss(self, notice: Notice) -> None:
        self._keep([each for each in self.showing if each != notice])

    def _expire(self, notice: Notice) -> None:
        """The same words, said again since, have their own time."""
        self._keep([each for each in self.showing if each is not notice])

    @contextmanager
    def attempt(self, subject: str, kind: Kind = "problem") -> Iterator[None]:
        """A new try outdates what was said of the last one, and reports its own failure."""
        self.clear(subject)
        try:
            yield
        except SmolvizError as error:
            self.show(subject, str(error), kind)

    def _keep(self, notices: list[Notice]) -> None:
        if notices != self.showing:
            self.showing = notices
            self._on_change()
