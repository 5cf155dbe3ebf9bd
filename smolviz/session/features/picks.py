"""The rolls for repeated picks. Sorting a million takes too long for the session's thread."""

from functools import partial

from smolviz.sampling.prediction import Floats
from smolviz.sampling.tally import sorted_rolls
from smolviz.session.events import Change
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread


class Picks:
    """Keeps the rolls for the seed and count on view, while their tab is open."""

    def __init__(self, session: Session, disk: DiskThread) -> None:
        self.rolls: Floats | None = None
        self._session = session
        self._disk = disk
        self._asked: tuple[int, int] | None = None
        session.listen(Change.SETTINGS | Change.VIEW, self._ask)

    def _ask(self) -> None:
        session = self._session
        wanted = session.settings.seed, session.view.picks
        if session.view.tab == "picks" and wanted != self._asked:
            self.rolls, self._asked = None, wanted
            self._disk.run("rolls", partial(sorted_rolls, *wanted), partial(self._keep, wanted))

    def _keep(self, made_for: tuple[int, int], rolls: Floats) -> None:
        if made_for == self._asked:
            self.rolls = rolls
            self._session.emit(Change.PICKS)
