"""What the experiments share: a title, what it measures and cannot show, and a drawing."""

from functools import partial
from typing import ClassVar

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.analysis.table import Table
from smolviz.analysis.why.parts import Explanation
from smolviz.analysis.why.sweep import Kind
from smolviz.analysis.why.tables import sweep_table
from smolviz.formatting import duration
from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import Part, column, row
from smolviz.ui.widgets.text import Caption


class Card(Panel):
    """One experiment."""

    follows = Change.WHY | Change.VIEW | Change.LOADING
    name: ClassVar[str]
    tip: ClassVar[str]
    roomy: ClassVar[tuple[int, int]]
    lines: ClassVar[int] = 2
    kind: ClassVar[Kind | None] = None  # of its sweep

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, self.why = self.theme, self.bench.why
        self.title, self.about = (
            Caption(theme, size=15, bold=True),
            Caption(theme, lines=self.lines),
        )
        self.title.say(self.name)
        canvas = Canvas(theme, self._draw_all, self.roomy)
        self.canvas = figure(
            context, canvas, self.name, self.tip, self.captions, self._offer_table, self.key
        )
        self.canvas.setMinimumSize(theme.px(200), theme.px(90))
        top = row(theme, (self.title, 1), *self.controls(), gap=2)
        self.setLayout(column(theme, top, self.about, *self.body(), gap=2, margins=(12, 6, 12, 6)))

    def controls(self) -> list[QWidget]:
        """For the right of the title."""
        return []

    def body(self) -> list[Part]:
        return [(self.canvas, 1)]

    def describe(self, found: Explanation) -> tuple[str, ...]:
        """Wordings of what it measures and what it cannot show, the longest first."""
        raise NotImplementedError

    def draw(self, draw: Drawing, box: Box, found: Explanation) -> None:
        raise NotImplementedError

    def table(self) -> Table | None:
        sweep = self.why.sweep(self.kind) if self.kind and self.found else None
        return sweep_table(sweep, self.session.vocabulary) if sweep else None

    def _offer_table(self, menu: QMenu, _point: QPoint) -> None:
        if (table := self.table()) is not None:
            menu.addAction(
                "Export as CSV…", partial(ask_to_export, self.context, self, "why", table)
            )

    @property
    def found(self) -> Explanation | None:
        return None if self.why.is_hidden else self.why.now.result

    def captions(self) -> list[str]:
        text = self.session.vocabulary.text(self.why.context)
        return caption(self.session, text, about="the model's own chances")

    def key(self) -> str:
        return self.describe(self.found)[0] if self.found else self.tip

    def redraw(self) -> None:
        if found := self.found:
            self.about.say(*self.describe(found))
        elif not self.why.now.running:
            self.about.say(self.tip)
        self.canvas.refresh((self.why.state, self.why_empty()))

    def _draw_all(self, draw: Drawing, box: Box) -> None:
        if found := self.found:
            self.draw(draw, box.inset(1, 1), found)
            return
        why = "Guess first, then press Reveal." if self.why.is_hidden else self.why.now.problem
        first = "Nothing comes before the first token." * (self.session.selected == 0)
        draw.note(box, why or self.why_empty() or first, anchor=0.5, size=13)


class SweepButton(Button):
    """Starts a sweep, saying how long it will take; or shows its progress, and cancels it."""

    def __init__(self, card: Card, kind: Kind, words: str, tip: str) -> None:
        super().__init__(words, tip, self._press, "offer")
        self._why, self._session = card.bench.why, card.session
        self._kind: Kind = kind
        self._words = words
        policy = self.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # A drawing must not jump as its sweep ends.
        self.setSizePolicy(policy)

    def _press(self) -> None:
        if self._kind in self._why.sweeps.running:
            self._why.sweeps.cancel(self._kind)
        else:
            self._why.start(self._kind)

    def refresh(self) -> None:
        why, sweeps, predictor = self._why, self._why.sweeps, self._session.predictor
        question, sweep, text = why.questions.get(self._kind), why.sweep(self._kind), ""
        if running := sweeps.running.get(self._kind):
            done, left = running.done / (running.costs.sum() or 1), sweeps.seconds_left(running)
            earlier = " of the last question" * (running.sweep is not sweep)
            text = f"Cancel: {done:.0%}{earlier}, {duration(left)} left"
        elif question and predictor and not (sweep and sweep.finished) and not why.is_hidden:
            seconds = sweeps.estimate(question, predictor.model.engine)
            text = f"{self._words} (about {duration(seconds)})"
        self.say(text or "Done")
        self.setVisible(bool(text))
