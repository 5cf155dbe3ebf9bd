"""Choosing a text, starting and pausing, and taking a trained model elsewhere."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs

from smolviz.errors import SmolvizError
from smolviz.session.events import Change
from smolviz.session.features.train import store
from smolviz.session.features.train.thread import TrainingThread
from smolviz.session.features.train.training import Checkpoint, Training
from smolviz.session.session import Session
from smolviz.session.threads.disk import DiskThread
from smolviz.text import Decoded, whole_characters
from smolviz.training.folder import save_model
from smolviz.training.options import STEPS, Recipe
from smolviz.training.texts import BUILT_IN, check_text, read_text

MOST_STEPS = 20_000
_MORE_STEPS = 500
_SUBJECT = "training"


def _built_in(name: str, recipe: Recipe, steps: int) -> Training:
    return Training(name, BUILT_IN[name].read(), BUILT_IN[name].credit, recipe, steps)


def _newest() -> Training:
    for number in store.titles():
        return store.load(number)
    return _built_in(next(iter(BUILT_IN)), Recipe(), STEPS.default)


class Train:
    """The training on view. Every one that was started stays on disk until it is deleted."""

    def __init__(self, session: Session, disk: DiskThread) -> None:
        self.current: Training | None = None
        self.thread: TrainingThread | None = None
        self.titles: dict[int, str] = {}
        self._session = session
        self._disk = disk
        self._threads: set[TrainingThread] = set()  # One that was left may still be saving.
        self._looking: Checkpoint | None = None
        self._is_opened = False
        session.listen(Change.VIEW, self._open_at_first)

    @property
    def busy(self) -> bool:
        return bool(self._threads)

    @property
    def shown(self) -> Checkpoint | None:
        """The one that the slider is on, which is otherwise the last."""
        checkpoints = self.current.checkpoints if self.current else ()
        return self._looking if self._looking in checkpoints else (None, *checkpoints)[-1]

    def look_at(self, index: int) -> None:
        earlier = self.current.checkpoints[:-1] if self.current else ()
        self._looking = earlier[index] if index < len(earlier) else None
        self._announce()

    # What to train

    def choose_built_in(
        self, name: str, recipe: Recipe | None = None, steps: int = 0, *, start: bool = False
    ) -> None:
        now = self.current or Training("", "")
        job = partial(_built_in, name, recipe or now.recipe, steps or STEPS.default)
        self._disk.run(_SUBJECT, job, partial(self._show, start=start))

    def take_up(self, name: str, text: str, recipe: Recipe, steps: int, *, start: bool) -> None:
        """A lesson's. One that is kept is not trained again."""
        self._is_opened = True

        def find() -> Training:
            wanted = (
                Training(name, text, "", recipe, steps) if text else _built_in(name, recipe, steps)
            )
            for number, title in store.titles().items():
                with suppress(SmolvizError):
                    kept = (
                        store.load(number)
                        if title.startswith(name) and recipe.describe() in title
                        else None
                    )
                    if kept and (kept.text, kept.recipe, kept.steps) == (
                        wanted.text,
                        recipe,
                        steps,
                    ):
                        return kept
            return wanted

        def show(training: Training) -> None:
            page = self._session.view.train_page
            self._show(training, start and training.step < steps)
            self._session.change_view(train_page=page)

        self._stop_all()
        self._disk.run(_SUBJECT, find, show)

    def paste(self, text: str) -> None:
        with self._session.notices.attempt(_SUBJECT):
            if not text:
                raise SmolvizError("The clipboard has no text. Copy some, and then paste it here.")
            check_text(text, "The clipboard's text")
            self._use_own("Pasted text", Decoded(text.replace("\r\n", "\n"), "", ""))

    def open_text(self, path: Path) -> None:
        self._disk.run(_SUBJECT, partial(read_text, path), partial(self._use_own, path.stem))

    def _use_own(self, name: str, found: Decoded) -> None:
        recipe = self.current.recipe if self.current else Recipe()
        training = Training(whole_characters(name), whole_characters(found.text), recipe=recipe)
        self._disk.run(_SUBJECT, partial(store.create, training), self._show)
        self._session.notices.show(_SUBJECT, found.caveat, "caveat")

    def change(self, **values: Any) -> None:
        """Weights belong to one recipe, so changing it after the start begins a new training."""
        if (now := self.current) and not self.thread:
            steps, recipe = values.pop("steps", now.steps), structs.replace(now.recipe, **values)
            is_same = recipe == now.recipe or not now.learner
            self._show(replace(now if is_same else now.afresh(), recipe=recipe, steps=steps))
            if not is_same:
                self._say_kept(now)
            elif now.number:
                self._disk.run(_SUBJECT, partial(store.save, self.current))

    def reset(self) -> None:
        if now := self.current:
            self._show(now.afresh())
            self._say_kept(now)

    def _say_kept(self, training: Training) -> None:
        text = f"This is a new training. The last one is number {training.number} under Kept."
        self._session.notices.replace(_SUBJECT, text * bool(training.number), "caveat")

    def open(self, number: int) -> None:
        self._stop_all()
        self._disk.run(_SUBJECT, partial(store.load, number), self._show)

    def delete(self, number: int) -> None:
        self._stop_all()
        self._disk.run(_SUBJECT, partial(store.delete, number))
        if self.current and self.current.number == number:
            self.choose_built_in(next(iter(BUILT_IN)))
        self._list()

    # Training

    def toggle(self) -> None:
        now = self.current
        if self.thread:
            self.thread.stop()
        elif now and not now.blew_up and now.step < MOST_STEPS:
            self._disk.drain()  # Only the thread may write the folder while it runs.
            self._session.notices.clear(_SUBJECT)
            steps = now.steps if now.step < now.steps else min(now.step + _MORE_STEPS, MOST_STEPS)
            self.current, self._looking = replace(now, steps=steps), None
            self.thread = TrainingThread(self.current, self._session.mailbox, self._hear)
            self._threads.add(self.thread)
            if not now.learner:
                self._session.change_view(
                    train_page="learning" if now.recipe.start == "toy" else "tokenizer"
                )
            self._announce()

    def finish(self) -> list[str]:
        """Stop, and say what could not be saved."""
        self._stop_all()
        return [
            f"The training is not saved. {each.failure}" for each in self._threads if each.failure
        ]

    def _stop_all(self) -> None:
        for thread in self._threads:
            thread.stop(wait=True)

    def _hear(self, thread: TrainingThread) -> None:
        ended, session = thread.ended and thread in self._threads, self._session
        if thread is self.thread and self.current:
            before, self.current = self.current, thread.training
            if (
                self.current.checkpoints
                and not before.checkpoints
                and session.view.train_page == "tokenizer"
            ):
                session.change_view(train_page="learning")
            self.thread = None if ended else thread
        if ended:
            self._threads.remove(thread)
            self._list()
        self._announce()
        if ended and isinstance(thread.failure, SmolvizError):
            session.notices.show(_SUBJECT, str(thread.failure))
        elif ended and thread.failure:
            raise thread.failure

    # The trained model

    def use_model(self, prompt: str) -> None:
        def load(folder: Path) -> None:
            self._session.set_prompt(prompt, chat=False)
            self._session.switch_model(str(folder))
            self._session.change_view(tab="next")

        if self.current and (shown := self.shown):
            self._disk.run(_SUBJECT, partial(store.model_folder, self.current, shown), load)

    def save_model(self, folder: Path) -> None:
        if self.current and self.current.learner and (shown := self.shown):
            text = f"Saved step {shown.point.step:,} in {folder.name}"
            report = partial(self._session.notices.show, _SUBJECT, text, "confirmation")
            self._disk.run(
                _SUBJECT,
                partial(save_model, self.current.learner, shown.weights, folder),
                lambda _: report(),
            )

    def _open_at_first(self) -> None:
        if self._session.view.tab == "train" and not self._is_opened:
            self._is_opened = True
            self.choose_built_in(next(iter(BUILT_IN)))  # It stays if the newest cannot be read.
            self._disk.run("last training", _newest, self._show)

    def _show(self, training: Training, start: bool = False) -> None:
        if self.thread:
            self.thread.stop()
        self.current, self.thread = training, None
        self._list()
        self._announce()
        if start:
            self.toggle()

    def _list(self) -> None:
        def keep(titles: dict[int, str]) -> None:
            self.titles = titles
            self._announce()

        self._disk.run("trainings", store.titles, keep)

    def _announce(self) -> None:
        self._session.emit(Change.TRAIN)
