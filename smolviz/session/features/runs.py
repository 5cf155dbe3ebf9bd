"""Making experiments, and going back to earlier ones."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from smolviz.analysis.batch import Round, generate_batch
from smolviz.analysis.generate import full_notice, own_stop
from smolviz.analysis.runs import name_of, plan
from smolviz.analysis.transcript import Transcript
from smolviz.errors import SmolvizError
from smolviz.parsing import Option, parse_numbers
from smolviz.sampling.filters.table import Filter
from smolviz.sampling.settings import NUMBERS, SEED, TEMPERATURE, Settings
from smolviz.session.events import Change
from smolviz.session.history.experiment import Experiment
from smolviz.session.history.tree import PromptNode
from smolviz.session.session import Session
from smolviz.session.threads.worker import batched, without_progress
from smolviz.session.view import A_BESIDE_B

if TYPE_CHECKING:
    from smolviz.model.model import Model

MOST_KEPT_TOKENS = 100_000
VARIABLE: dict[str, Option[Any]] = {each.key: each for each in NUMBERS if each is not SEED}


class Runs:
    """Starts, stops and deletes the workspace's experiments."""

    def __init__(self, session: Session) -> None:
        self.running: Experiment | None = None
        self._session = session
        session.listen(Change.MODEL, self._stop_if_stale)

    @property
    def experiments(self) -> list[Experiment]:
        return self._session.workspace.experiments

    @property
    def shown(self) -> Experiment | None:
        number = self._session.view.experiment
        if 0 < number <= len(self.experiments):
            return self.experiments[number - 1]
        return self.experiments[-1] if self.experiments else None

    @property
    def start_text(self) -> Transcript:
        """The current text; but a chat's reply that has ended, or is a run's, is written anew."""
        session = self._session
        prompt, picks = text = session.history.transcript()
        if not (prompt.chat and picks and session.predictor):
            return text
        has_ended = own_stop(
            session.predictor.model, session.history.context, picks[-1].settings, len(picks)
        )
        ends = (run.picks[-1] for each in self.experiments for run in each.runs if run.picks)
        if has_ended or picks[-1] in ends:
            return Transcript(prompt, list(takewhile(lambda pick: pick.forced, picks[:-1])))
        return text

    def changes_since(self, experiment: Experiment) -> list[str]:
        """Which of the model, the text and the settings are no longer the experiment's."""
        session, prompt = self._session, experiment.start.prompt
        first, now = experiment.runs[0].settings, session.settings
        swept = {
            key: getattr(first, key)
            for key in [session.view.vary]
            if self._typed.strip() and key in VARIABLE
        }
        same_model = prompt.model.revision == session.history.prompt.model.revision
        same = {
            "model": same_model,
            "text": experiment.start.tokens() == self.start_text.tokens()
            if same_model
            else prompt.text == session.history.prompt.text,
            "settings": replace(now, **swept) in (run.settings for run in experiment.runs),
        }
        return [name for name, is_same in same.items() if not is_same]

    @property
    def _typed(self) -> str:
        view = self._session.view
        return view.temperatures if view.vary == TEMPERATURE.key else view.values

    @property
    def usual_values(self) -> str:
        """With nothing typed, the setting is tried off and as it is, or else at some strengths."""
        option = VARIABLE.get(self._session.view.vary, TEMPERATURE)
        now = self._session.settings.value_of(option)
        if not isinstance(option, Filter):
            return f"0, {now:g}"
        count = len(option.stops)
        others = (
            [now]
            if now != option.default
            else [option.stops[count // 4 - 1], option.stops[count // 2 - 1]]
        )
        return ", ".join(f"{each:g}" for each in dict.fromkeys([option.default, *others]))

    def planned(self) -> list[Settings]:
        """One for each group, as the tab's fields have them."""
        view, now = self._session.view, self._session.settings
        if view.vary == A_BESIDE_B:
            kept = view.settings_a and replace(view.settings_a, seed=now.seed, off=now.off)
            if not kept or kept == now:
                raise SmolvizError(
                    "Press Keep as A, then change the settings at the left. Those are B."
                )
            return [kept, now]
        option = VARIABLE.get(view.vary, TEMPERATURE)
        name = f"Each {name_of(option.key)}"
        values = parse_numbers(self._typed.strip() or self.usual_values, name, option.limits)
        return [
            replace(now, **{option.key: option.parse(value, name)})
            for value in dict.fromkeys(values)
        ]

    def start(self, groups: Sequence[Settings], each: int, length: int) -> None:
        """`each` runs in every group but a greedy one, where they would all be the same."""
        session, history, predictor = self._session, self._session.history, self._session.predictor
        if not predictor or not history.context:
            raise SmolvizError("Runs need a loaded model and a prompt that it can read.")
        _, shared = text = self.start_text
        if full := full_notice(predictor.model, text.tokens()):
            raise SmolvizError(f"There is no room for runs: {full}.")
        runs = plan(
            [(own, each if own.temperature or own.xtc_probability else 1) for own in groups]
        )
        self._check_room(len(shared) + len(runs) * length)
        start = Transcript(PromptNode.of(history.prompt), shared)
        self.running = experiment = Experiment(start, runs, length)
        self.experiments.append(experiment)
        numbers = range(len(shared), len(shared) + length)
        rounds = generate_batch(predictor, text.tokens(), [run.settings for run in runs], numbers)
        receive = partial(self._receive, experiment, predictor.model)
        session.worker.submit("runs", batched(without_progress(rounds)), receive, self._stop)
        session.change_view(experiment=0)
        session.emit(Change.RUNS)

    def cancel(self) -> None:
        if self.running:
            self.running.cancelled = True
        self._stop()

    def _stop(self) -> None:
        self._session.worker.cancel("runs")
        self.running = None
        self._session.emit(Change.RUNS)

    def delete(self) -> None:
        if experiment := self.shown:
            if experiment is self.running:
                self.cancel()
            self.experiments.remove(experiment)
            self._session.change_view(experiment=0)
            self._session.emit(Change.RUNS)

    def open(self, index: int) -> None:
        """Make a run the current text, and take up its settings."""
        if experiment := self.shown:
            self._session.visit(experiment.transcripts()[index])
            self._session.use_settings(experiment.runs[index].settings)
            self._session.change_view(tab="next")

    def _check_room(self, wanted: int) -> None:
        kept = sum(len(each.start.picks) + each.token_count for each in self.experiments)
        if kept + wanted > MOST_KEPT_TOKENS:
            raise SmolvizError(
                f"A session keeps at most {MOST_KEPT_TOKENS:,} tokens of runs. It has {kept:,}, "
                f"and these could add {wanted:,}. Delete earlier runs, or start anew."
            )

    def _receive(self, experiment: Experiment, model: Model, rounds: list[Round]) -> None:
        prompt, shared = experiment.start
        room = model.engine.context_limit - len(prompt.tokens) - len(shared)
        longest = min(experiment.length, room)
        for picks in rounds:
            for index, pick in picks.items():
                run = experiment.runs[index]
                run.picks.append(pick)
                written = (
                    tuple(each.token for each in (*shared, *run.picks))
                    if run.settings.stop
                    else (pick.token,)
                )
                run.stopped = bool(own_stop(model, written, run.settings, len(written)))
                run.finished = len(run.picks) == longest or run.stopped
        self._session.emit(Change.RUNS)

    def _stop_if_stale(self) -> None:
        if (running := self.running) and not (
            running in self.experiments and self._session.is_live(running.start.prompt)
        ):
            self._stop()
