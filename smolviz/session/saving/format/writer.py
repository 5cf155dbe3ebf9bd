"""From run-time types to the file's."""

import json
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import msgspec
from msgspec import Raw

from smolviz.analysis.transcript import Prompt
from smolviz.analysis.why.sweep import Sweep
from smolviz.sampling.prediction import TokenScore
from smolviz.sampling.records import Pick
from smolviz.sampling.settings import Settings
from smolviz.session.history.experiment import Experiment
from smolviz.session.history.tree import PromptNode, Step
from smolviz.session.history.workspace import Response
from smolviz.session.saving.contents import PageSnapshot, RunState, Snapshot
from smolviz.session.saving.format import schema
from smolviz.session.view import View
from smolviz.text import whole_characters


def encode(snapshot: Snapshot) -> bytes:
    """A whole session file."""
    writer = Writer(snapshot).lesson().state()
    for number, page in snapshot.pages.items():
        for prompt, steps in subtrees(page).items():
            writer.prompt(number, prompt).steps(prompt, steps)
        for experiment, states in page.experiments.items():
            writer.experiment(number, experiment).runs(experiment, states)
    return writer.line()


def subtrees(page: PageSnapshot) -> dict[PromptNode, list[Step]]:
    found: dict[PromptNode, list[Step]] = {}
    for node in page.nodes:
        if isinstance(node, PromptNode):
            steps = found[node] = []
        else:
            steps.append(node)
    return found


class Writer:
    """Gathers parts of a snapshot into one line of JSON, with the text of each token in them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._session = schema.Session(schema.FORMAT, schema.VERSION)
        self._models: dict[tuple[str, str], int] = {}

    def line(self) -> bytes:
        return msgspec.json.encode(self._session) + b"\n"

    def lesson(self) -> Writer:
        if self._snapshot.lesson:
            self._session.lesson = self._snapshot.lesson.source
        return self

    def state(self) -> Writer:
        self._session.page = self._snapshot.page if self._snapshot.lesson else None
        self._session.student = self._snapshot.student
        self._session.workspaces = [
            schema.Workspace(
                current=page.current.serial,
                settings=_settings(page.state.settings),
                view=_view(page.state.view),
                pins=page.state.pins,
                selected=page.state.selected,
                page=number,
                needs_setup=page.state.needs_setup,
                sweeps=list(map(_sweep, page.sweeps)),
                response=None
                if page.state.response == Response()
                else schema.Response(*page.state.response),
            )
            for number, page in self._snapshot.pages.items()
        ]
        return self

    def prompt(self, page: int, prompt: PromptNode) -> Writer:
        self._session.prompts.append(self._prompt(page, prompt, prompt.serial))
        return self

    def steps(self, prompt: PromptNode, steps: Iterable[Step]) -> Writer:
        for step in steps:
            saved = schema.Step(step.serial, step.parent.serial, self._pick(prompt, step.pick))
            self._session.steps.append(Raw(msgspec.json.encode(saved)))
        return self

    def experiment(self, page: int, experiment: Experiment) -> Writer:
        prompt, picks = experiment.start
        saved = schema.Experiment(
            prompt=self._prompt(page, prompt, experiment.serial),
            picks=self._picks(prompt, picks),
            length=experiment.length,
            settings=[_settings(run.settings) for run in experiment.runs],
        )
        self._session.experiments.append(saved)
        return self

    def runs(self, experiment: Experiment, states: Sequence[RunState]) -> Writer:
        for index, state in enumerate(states):
            self.run(experiment, index, 0, state)
        return self

    def run(self, experiment: Experiment, index: int, first: int, state: RunState) -> Writer:
        prompt = experiment.start.prompt
        picks = self._picks(prompt, experiment.runs[index].picks[first : state.length])
        stopped = state.finished and experiment.runs[index].stopped
        self._session.runs.append(
            schema.Run(experiment.serial, index, picks, state.finished, first, stopped)
        )
        return self

    def _prompt(self, page: int, prompt: Prompt, serial: int) -> schema.Prompt:
        return schema.Prompt(
            id=serial,
            model=self._model(prompt, prompt.tokens),
            text=prompt.text,
            chat=prompt.chat,
            tokens=prompt.tokens,
            verdicts=list(map(_score, prompt.scores[: self._snapshot.scored[prompt]])),
            page=page,
            messages=tuple(
                schema.Message(each.role, each.content) for each in prompt.conversation.earlier
            ),
            prefill=prompt.conversation.prefill,
        )

    def _picks(self, prompt: Prompt, picks: Iterable[Pick]) -> list[Raw]:
        return [Raw(msgspec.json.encode(self._pick(prompt, pick))) for pick in picks]

    def _pick(self, prompt: Prompt, pick: Pick) -> schema.Pick:
        top = pick.candidates
        self._model(prompt, top.tokens)
        candidates = schema.Candidates(
            top.tokens,
            top.ranks,
            top.logits,
            top.probabilities,
            top.removed_by,
            top.log_total,
            top.penalised,
        )
        settings, score = _settings(pick.settings), _score(pick.score)
        return schema.Pick(pick.token, pick.roll, pick.span, settings, score, candidates)

    def _model(self, prompt: Prompt, tokens: Iterable[int]) -> int:
        """The index of the prompt's model, which now spells these tokens."""
        record, models = self._snapshot.models[prompt], self._session.models
        index = self._models.setdefault((record.name, record.revision), len(models))
        if index == len(models):
            name = whole_characters(record.name)
            models.append(schema.Model(name, record.revision, record.vocabulary.size, {}, []))
        model = models[index]
        for token in set(tokens).difference(model.pieces):
            piece = record.vocabulary.piece(token)
            model.pieces[token] = piece.data.hex()
            model.special += [token] * piece.special
        return index


def _score(score: TokenScore) -> schema.Verdict:
    return schema.Verdict(score.rank, score.logit, score.surprisal_bits, score.entropy_bits)


def _sweep(sweep: Sweep) -> schema.Sweep:
    chances = [
        None if math.isnan(each) else min(each, 1) for each in sweep.chances.ravel().tolist()
    ]
    return schema.Sweep(**sweep.question._asdict(), shape=sweep.chances.shape, chances=chances)


def _view(view: View) -> Raw:
    return Raw(whole_characters(json.dumps(msgspec.to_builtins(view), ensure_ascii=False)).encode())


@lru_cache(maxsize=256)
def _settings(settings: Settings) -> Raw:
    return Raw(msgspec.json.encode(settings))
