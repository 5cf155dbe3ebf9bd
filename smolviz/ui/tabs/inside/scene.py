"""A diagram, with what has been chosen to look at in it."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from PySide6.QtGui import QColor

from smolviz.analysis.inside.diagram import Diagram
from smolviz.analysis.inside.layer import LayerDetail
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.records import Candidate, shortlist
from smolviz.session.workbench import Workbench
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing

_MOST_UNNUMBERED = 5


class Scene:
    """Made afresh for each drawing. `layer` and `head` count from 0."""

    def __init__(self, bench: Workbench, diagram: Diagram) -> None:
        self.diagram = diagram
        self.session = session = bench.session
        self.inside = inside = bench.inside
        self._player, self.stage = bench.player, bench.walk.stage
        self.trace, self.weights, self.shape = diagram.trace, diagram.weights, diagram.weights.shape
        self.position, self.text = diagram.position, inside.text(diagram)
        self.layer, self.head = inside.layer(diagram), inside.head(diagram)
        self.off = bench.switches.off
        self.followed = inside.followed(diagram)
        self.name = session.vocabulary.label
        self.own = self.quote_at(self.position)
        self.is_hidden = session.hidden and self.position >= len(session.history.context) - 1

    @classmethod
    def of(cls, bench: Workbench) -> Scene | None:
        return cls(bench, bench.inside.diagram) if bench.inside.diagram else None

    def label(self, position: int) -> str:
        return self.name(self.text[position])

    def quote(self, token: int) -> str:
        return self.session.vocabulary.quote(token)

    def quote_at(self, position: int) -> str:
        return self.quote(self.text[position])

    def select(self, position: int) -> None:
        last = len(self.session.history.context) - 1
        self._player.pause()
        self.session.select(position if position < last else None)

    @property
    def layer_detail(self) -> LayerDetail | None:
        found = self.inside.detail.result
        return found if isinstance(found, LayerDetail) else None

    @cached_property
    def distribution(self) -> Distribution:
        return self.inside.distribution(self.diagram)

    @cached_property
    def whole(self) -> Distribution | None:
        """The same chances with every part on, if some are off."""
        request = self.session.whole_next
        is_same = request.cached and request.cached.context == self.diagram.context
        return request.under(self.session.settings) if is_same else None

    @cached_property
    def next_token(self) -> tuple[int, bool]:
        return self.inside.next_token(self.diagram)

    def candidates(self, room: int) -> list[Candidate]:
        """As many rows as there is room for: the top ones, the pick, the followed, and the rest."""
        also = [self.next_token[0], self.followed][: max(1, room - 2)]
        listed = shortlist(self.distribution, room, also)
        tries = (listed.rows(top, also) for top in range(room - 1, 0, -1))
        return next((rows for rows in tries if len(rows) <= room), listed.rows(0, also))

    def name_room(self, draw: Drawing, positions: Iterable[int], least: float) -> float:
        """The width of a column of `draw_name`."""
        return (
            draw.label_room(map(self.label, positions), least - self._number_room)
            + self._number_room
        )

    def draw_name(
        self,
        draw: Drawing,
        box: Box,
        position: int,
        colour: QColor | None = None,
        anchor: float = 1,
    ) -> None:
        """A token of the text, after its position wherever the name alone would not place it."""
        if room := self._number_room:
            draw.text(str(position), box.left, box.y, draw.theme.muted, size=10)
        draw.token(
            self.label(position),
            Box(box.left + room, box.top, box.width - room, box.height),
            colour,
            anchor,
        )

    @cached_property
    def _number_room(self) -> float:
        is_plain = len(self.text) <= _MOST_UNNUMBERED and len(set(self.text)) == len(self.text)
        return 0 if is_plain else 6.5 * len(str(len(self.text) - 1)) + 3

    def mark(self, draw: Drawing, box: Box, stage: str) -> None:
        """Frame the part that the walk is speaking of."""
        if self.stage == stage:
            draw.rect(box.inset(-2, 0), None, draw.theme.ink, 6, 2)

    def tokens_shown(self, by_importance: Sequence[int], room: int) -> list[int]:
        return sorted(list(dict.fromkeys(by_importance))[:room])
