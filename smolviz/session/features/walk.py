"""The slow mode of Inside: Step and Back walk one token through the model, a stage at a time."""

from smolviz.session.events import Change
from smolviz.session.features.player import Player
from smolviz.session.session import Session
from smolviz.session.view import InsidePage

# Each stage, and the page that shows it.
STAGES: dict[str, InsidePage] = {
    "tokens": "tokens",
    "embedding": "embedding",
    "layers": "layers",
    "match": "attention",
    "mix": "attention",
    "feed-forward": "neurons",
    "rank": "lens",
    "scores": "scores",
    "softmax": "scores",
    "pick": "scores",
}
_NAMES = list(STAGES)


class Walk:
    """Outside a walk, its Step and Back are the player's."""

    def __init__(self, session: Session, player: Player) -> None:
        self.stage = ""
        self._session = session
        self._player = player
        session.listen(Change.VIEW | Change.PLAYER, self._end_if_left)

    @property
    def number(self) -> int:
        """From 1, and 0 outside a walk."""
        return _NAMES.index(self.stage) + 1 if self.stage else 0

    def toggle(self) -> None:
        if self.stage:
            self.end()
        else:
            self._player.pause()
            self._session.select(None)
            self._go_to(0)

    def end(self) -> None:
        self.stage = ""
        self._session.emit(Change.PLAYER)

    def step(self) -> None:
        """After the last stage the pick is added, and it goes through in its turn."""
        if self.number in (0, len(STAGES)):
            self._player.step()
        if self.stage:
            self._go_to(self.number % len(STAGES))

    def back(self) -> None:
        if self.number > 1:
            self._go_to(self.number - 2)
        elif not self.stage:
            self._player.back()
        elif self._session.history.steps:
            self._player.back()
            self._go_to(len(STAGES) - 1)

    def _go_to(self, index: int) -> None:
        self.stage = _NAMES[index]
        self._session.change_view(tab="inside", inside=STAGES[self.stage])
        if self._session.hidden and index >= _NAMES.index("rank"):
            self._session.reveal()
        self._session.emit(Change.PLAYER)

    def _end_if_left(self) -> None:
        view = self._session.view
        is_there = (view.tab, view.inside) == ("inside", STAGES.get(self.stage))
        if self.stage and (self._player.playing or not is_there):
            self.end()
