"""What each checkpoint writes, and one step of training in slow motion."""

from collections.abc import Iterator, Sequence
from functools import partial

from smolviz.analysis.train import OneStep, Preview, one_step, opening_words, preview
from smolviz.errors import SmolvizError
from smolviz.session.events import Change
from smolviz.session.features.train.feature import Train
from smolviz.session.features.train.training import Checkpoint
from smolviz.session.session import Session
from smolviz.session.threads.inquiry import Inquiry
from smolviz.session.view import LAST_STAGE
from smolviz.training.learner import Learner


def _previews(
    learner: Learner, checkpoints: Sequence[Checkpoint], prompt: str
) -> Iterator[tuple[Checkpoint, Preview]]:
    for checkpoint in checkpoints:
        try:
            yield checkpoint, preview(learner, checkpoint.weights, prompt)
        except SmolvizError:  # Its scores have overflowed.
            yield checkpoint, Preview("", [])


def _one_step(learner: Learner, checkpoint: Checkpoint, sentence: str) -> Iterator[OneStep]:
    yield one_step(learner, checkpoint.weights, sentence)


class Looks:
    """They are worked out only while their page is open."""

    def __init__(self, session: Session, train: Train) -> None:
        self._announce = partial(session.emit, Change.LOOKS)
        self.previews: dict[Checkpoint, Preview] = {}
        self.step: Inquiry[OneStep] = Inquiry(session.worker, "one step", self._announce)
        self._session = session
        self._train = train
        self._about: object = None
        self._asked: set[Checkpoint] = set()
        session.listen(Change.TRAIN | Change.VIEW, self._ask)

    @property
    def prompt(self) -> str:
        return self._session.view.train_prompt or self._opening(20)

    @property
    def sentence(self) -> str:
        return self._session.view.sentence or self._opening(20)

    def move(self, by: int) -> None:
        """What Step and Back do in this tab: the next stage, or the next checkpoint."""
        view, training, shown = self._session.view, self._train.current, self._train.shown
        if view.train_page == "step":
            self._session.change_view(stage=min(max(view.stage + by, 0), LAST_STAGE))
        elif training and shown:
            self._train.look_at(max(0, training.checkpoints.index(shown) + by))

    def _opening(self, length: int) -> str:
        return opening_words(self._train.current.text, length) if self._train.current else ""

    def _ask(self) -> None:
        session, training, shown = self._session, self._train.current, self._train.shown
        page = session.view.train_page if session.view.tab == "train" else ""
        learner = training.learner if training else None
        job = partial(_one_step, learner, shown, self.sentence) if learner and shown else None
        self.step.ask(job if page == "step" else None, keep=True)
        if (learner, self.prompt) != self._about:
            self._about, self.previews, self._asked = (learner, self.prompt), {}, set()
            session.worker.cancel("previews")
        if (
            page == "learning"
            and training
            and learner
            and not self._asked >= set(training.checkpoints)
        ):
            self._asked = set(training.checkpoints)
            missing = [each for each in reversed(training.checkpoints) if each not in self.previews]
            missing.sort(key=lambda each: each is not shown)
            session.worker.submit(
                "previews", _previews(learner, missing, self.prompt), self._receive
            )

    def _receive(self, item: tuple[Checkpoint, Preview]) -> None:
        self.previews[item[0]] = item[1]
        self._announce()
