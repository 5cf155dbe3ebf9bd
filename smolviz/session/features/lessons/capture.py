"""The window as it is now, as the state that a page opens on."""

import itertools
from dataclasses import dataclass

from msgspec.structs import replace

from smolviz.session.features.runs import Runs
from smolviz.session.features.train.feature import Train
from smolviz.session.features.walk import Walk
from smolviz.session.features.why.question import Why
from smolviz.session.saving.lesson.file import Page, PageTraining, Start
from smolviz.session.session import Session
from smolviz.training.texts import BUILT_IN


@dataclass
class Scenery:
    """Captures what is on screen, and sets going again whatever had been started."""

    session: Session
    runs: Runs
    why: Why
    walk: Walk
    train: Train

    def capture(self, page: Page) -> Page:
        """That page's words, on this state."""
        session, prompt = self.session, self.session.history.prompt
        picks = session.history.transcript().picks
        # The last picks can be drawn again from the page's settings. Any before them are forced.
        alike = itertools.takewhile(
            lambda pick: not pick.forced and pick.settings == session.settings, reversed(picks)
        )
        steps = len(list(alike))
        return replace(
            page,
            model=prompt.model.name,
            prompt=prompt.text,
            chat=prompt.chat,
            messages=prompt.conversation.earlier,
            prefill=prompt.conversation.prefill,
            force=tuple(pick.token for pick in picks[: len(picks) - steps]),
            steps=steps,
            select=session.selected,
            pin=tuple(session.vocabulary.text([token]) for token in session.pinned),
            settings=session.settings,
            view=replace(session.view, experiment=0),
            start=self._started(),
            training=self._training(),
        )

    def _started(self) -> tuple[Start, ...]:
        if self.walk.stage:
            return ("walk",)
        if self.session.view.tab == "runs" and self.runs.shown:
            return ("runs",)
        return tuple(kind for kind in self.why.questions if self.why.sweep(kind))

    def _training(self) -> PageTraining | None:
        now, shown = self.train.current, self.train.shown
        if self.session.view.tab != "train" or not now:
            return None
        text = "" if now.name in BUILT_IN and now.credit else now.text
        steps = shown.point.step if shown and not self.train.thread else 0
        return PageTraining(now.name, text, now.recipe, steps or now.steps, bool(shown))

    def start(self, what: Start) -> bool:
        """False, if it must be tried again."""
        view = self.session.view
        if what == "runs":
            if not self.runs.experiments:
                with self.session.notices.attempt("runs"):
                    self.runs.start(self.runs.planned(), view.runs_each, view.run_length)
        elif what == "walk":
            if not self.walk.stage:
                self.walk.toggle()
        elif what not in self.why.questions:
            return False
        elif not self.why.sweep(what):
            self.why.start(what)
        return True
