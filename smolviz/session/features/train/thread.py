"""The thread that trains, apart from the worker, so that the other tabs go on working."""

import copy
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from smolviz.analysis.train import merges_for, train
from smolviz.errors import SmolvizError
from smolviz.session.features.train import store
from smolviz.session.features.train.training import Checkpoint, Training
from smolviz.session.threads.mailbox import Mailbox
from smolviz.training.learner import Learner
from smolviz.training.trainer import Diverged, Point, State, Trainer

_MERGES_AT_ONCE, _BETWEEN_MERGES = 3, 0.04  # They take no time, so they are slowed to be seen.
_BETWEEN_REPORTS = 0.25


class TrainingThread:
    """Takes a training on to its last step, saving each checkpoint and reporting as it goes."""

    def __init__(
        self,
        training: Training,
        mailbox: Mailbox,
        on_news: Callable[[TrainingThread], None],
    ) -> None:
        # The session's thread reads these four.
        self.training = training
        self.step = training.step
        self.failure: Exception | None = None
        self.ended = False
        self._report = partial(mailbox.post, partial(on_news, self))
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="training", daemon=True)
        self._thread.start()

    def stop(self, *, wait: bool = False) -> None:
        """The step that it has reached becomes a checkpoint."""
        self._stopping.set()
        if wait:
            self._thread.join()

    def _run(self) -> None:
        try:
            self.training = store.create(self.training)
            if self.training.learner or self._learn_tokenizer():
                self._train()
        except Diverged:
            self.training = replace(self.training, blew_up=True)
            self._save()
        except Exception as error:
            self.failure = error
        self.ended = True
        self._report()

    def _learn_tokenizer(self) -> bool:
        training, merges = self.training, []
        for merge in merges_for(training.text, training.recipe):
            merges.append(merge)
            if len(merges) % _MERGES_AT_ONCE == 0:
                self.training = replace(training, merges=tuple(merges))
                self._report()
                if self._stopping.wait(_BETWEEN_MERGES):
                    return False
        self.training = replace(
            training, merges=tuple(merges), learner=Learner(training.recipe, merges)
        )
        return True

    def _train(self) -> None:
        training, state = self.training, None
        assert training.learner
        if training.adam:
            last = training.checkpoints[-1]
            state = State(last.weights.copy(), copy.deepcopy(training.adam), *last.point[:3])
        trainer, due = Trainer(training.learner, training.text, state), 0.0
        for point in train(trainer, training.steps):
            self.step, is_stopping = trainer.state.step, self._stopping.is_set()
            if point or is_stopping:
                self._keep(point or trainer.measure(), trainer.state)
            if is_stopping:
                return
            if point or time.monotonic() > due:
                self._report()
                due = time.monotonic() + _BETWEEN_REPORTS

    def _keep(self, point: Point, state: State) -> None:
        earlier = (each for each in self.training.checkpoints if each.point.step < point.step)
        checkpoints = *earlier, Checkpoint(point, state.weights.copy())
        self.training = replace(
            self.training, checkpoints=checkpoints, adam=copy.deepcopy(state.adam)
        )
        self._save()

    def _save(self) -> None:
        """With nowhere to keep it, training stops. What it has can still be saved elsewhere."""
        try:
            store.save(self.training)
        except SmolvizError as error:
            self.failure = error
            self._stopping.set()
