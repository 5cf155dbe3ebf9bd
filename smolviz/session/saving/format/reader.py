"""From a session file or an autosave to run-time types."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Raw, Struct

from smolviz.analysis.runs import Run
from smolviz.analysis.transcript import ModelRecord, Prompt, Transcript
from smolviz.analysis.why.sweep import Question, Sweep
from smolviz.errors import SmolvizError
from smolviz.files import check_version, read_bytes
from smolviz.model.text.conversation import Conversation, Message
from smolviz.model.text.vocabulary import Piece, Vocabulary
from smolviz.sampling.distribution import BANNED
from smolviz.sampling.filters.table import FILTERS
from smolviz.sampling.prediction import TokenScore
from smolviz.sampling.records import Pick, Shortlist
from smolviz.sampling.settings import Settings
from smolviz.session.history.edit_history import MOST_STEPS, EditHistory
from smolviz.session.history.experiment import Experiment
from smolviz.session.history.tree import PromptNode, Step, Tree, TreeNode, newest_end
from smolviz.session.history.workspace import Response, Workspace
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.format import schema, version_1
from smolviz.session.saving.format.spelling import spells
from smolviz.session.saving.lesson.file import parse_lesson
from smolviz.session.view import View
from smolviz.text import decode

SESSION_SUFFIX = ".smolviz"
AUTOSAVE_SUFFIX = ".autosave"

_DAMAGE = (msgspec.MsgspecError, ValueError, RecursionError)
_FILTER_NAMES = {"", BANNED, *(each.name for each in FILTERS)}
_PLAIN_VIEW = View()
_read_pick = msgspec.json.Decoder(schema.Pick).decode


class Opened(NamedTuple):
    """What was read from a file."""

    contents: Contents
    caveat: str = ""  # something to tell the user about how it was read
    digest: str = ""  # of a session file's bytes
    summary: schema.Summary | None = None  # of an autosave


class _Header(Struct):
    format: object = ""
    version: object = 0


def read(path: Path, view: View = _PLAIN_VIEW) -> Opened:
    """`view` is for a file that has none."""
    is_autosave = path.suffix.lower() == AUTOSAVE_SUFFIX
    return _read_autosave(path, view) if is_autosave else _read_session(path, view)


def _read_session(path: Path, view: View) -> Opened:
    """All of it or none: the file is the user's, and a later Save would write over it."""
    data = read_bytes(path, schema.MOST_BYTES, f"a session can have at most {schema.MOST_BYTES:,}")
    text, _, caveat = decode(data, path.name)
    contents = _Reader(path.name, view, salvage=False).read([text])
    return Opened(contents, caveat, hashlib.sha256(data).hexdigest())


def _read_autosave(path: Path, view: View) -> Opened:
    """All that can be read. The caveat says if some could not."""
    data = read_bytes(path, 3 * schema.MOST_BYTES, "an autosave is never that large")
    reader = _Reader(path.name, view, salvage=True)
    contents = reader.read(data.removeprefix(b"\xef\xbb\xbf").splitlines(keepends=True))
    caveat = f"Part of {path.name} is damaged, and the rest was opened." if reader.damage else ""
    return Opened(contents, caveat, summary=reader.summary)


class _Reader:
    def __init__(self, name: str, view: View, salvage: bool) -> None:
        self.damage: list[str] = []
        self.summary: schema.Summary | None = None
        self._name = name
        self._view = view
        self._salvage = salvage
        self._models: dict[tuple[str, str], ModelRecord] = {}
        self._nodes: dict[int, tuple[int, PromptNode, TreeNode]] = {}  # each with its page and root
        self._trees: dict[int, Tree] = defaultdict(Tree)
        self._experiments: dict[int, tuple[int, Experiment]] = {}

    def read(self, lines: Sequence[str | bytes]) -> Contents:
        """Later lines add to earlier ones, which is how an autosave grows."""
        try:
            parts = list(self._parse_all(lines))
            self._read_tree(parts)
            self._read_experiments(parts)
            return self._contents(parts)
        except _DAMAGE as error:
            cause = self.damage[0] if self.damage else error
            raise SmolvizError(
                f"{self._name} is damaged or is no smolviz session: {str(cause).rstrip('.')}."
            ) from error

    @contextmanager
    def _piece(self, where: str) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            self.damage.append(f"in {where}: {error}" if where else str(error))
            if not self._salvage:
                raise

    # Lines

    def _parse_all(self, lines: Sequence[str | bytes]) -> Iterator[schema.Session]:
        for number, line in enumerate(lines, 1):
            if self._salvage and line.isspace():
                continue
            found = len(self.damage)
            with self._piece(f"line {number}" if self._salvage else ""):
                part = self._parse(line)
                for model in part.models:
                    self._add_model(model)
                self.summary = part.summary or self.summary
                yield part
            if line is lines[-1] and isinstance(line, bytes) and not line.endswith(b"\n"):
                del self.damage[found:]  # A crash can leave the last line unfinished.

    def _parse(self, text: str | bytes) -> schema.Session:
        header = msgspec.json.decode(text, type=_Header)
        if self._salvage:
            _expect(header.format == schema.FORMAT, "it is no part of a session")
        check_version(self._name, header.format, schema.FORMAT, header.version, schema.VERSION)
        if header.version == 1:
            return version_1.upgrade(text)
        return msgspec.json.decode(text, type=schema.Session)

    def _add_model(self, model: schema.Model) -> None:
        key = model.name, model.revision
        record = self._models.setdefault(key, ModelRecord(*key, Vocabulary(model.vocabulary_size)))
        special = set(model.special)
        for token, digits in model.pieces.items():
            _expect(token < record.vocabulary.size, f"token {token} is outside the vocabulary")
            record.vocabulary.pieces[token] = Piece(bytes.fromhex(digits), token in special)

    # The tree

    def _read_tree(self, parts: list[schema.Session]) -> None:
        prompts = {each.id: (part, each) for part in parts for each in part.prompts}
        for number, (part, saved) in sorted(prompts.items()):
            with self._piece(f"prompt {number}"):
                prompt = PromptNode.of(self._prompt(part, saved))
                self._nodes[number] = saved.page, prompt, prompt
                self._trees[saved.page].attach(prompt)
        steps: list[schema.Step] = []
        for part in parts:
            decoder = msgspec.json.Decoder(version_1.Step if part.version == 1 else schema.Step)
            for index, raw in enumerate(part.steps):
                with self._piece(f"steps[{index}]"):
                    steps.append(decoder.decode(raw))
        for step in sorted(steps, key=lambda step: step.id):
            with self._piece(f"step {step.id}"):
                _expect(step.id not in self._nodes, "its id is used twice")
                _expect(step.parent in self._nodes, "it follows nothing before it")
                page, prompt, parent = self._nodes[step.parent]
                _expect(self._trees[page].step_count < MOST_STEPS, "there are too many steps")
                self._trees[page].attach(made := Step(parent, _pick(prompt, step.pick)))
                self._nodes[step.id] = page, prompt, made

    def _prompt(self, part: schema.Session, saved: schema.Prompt) -> Prompt:
        _expect(saved.model < len(part.models), "it names no model")
        _expect(len(saved.verdicts) < max(1, len(saved.tokens)), "it has extra scores")
        record = self._models[part.models[saved.model].name, part.models[saved.model].revision]
        _expect_known(saved.tokens, record)
        prompt = Prompt(record, saved.text, saved.chat, saved.tokens)
        earlier = tuple(Message(each.role, each.content) for each in saved.messages)
        prompt.conversation = Conversation(earlier, saved.prefill)
        prompt.scores = list(map(_score, saved.verdicts))
        prompt.contradicted = not spells(prompt)
        return prompt

    # Runs

    def _read_experiments(self, parts: list[schema.Session]) -> None:
        listed = {each.prompt.id: (part, each) for part in parts for each in part.experiments}
        for number, (part, saved) in sorted(listed.items()):
            with self._piece(f"experiment {number}"):
                prompt = self._prompt(part, saved.prompt)
                runs = [Run(_settings(bytes(settings))) for settings in saved.settings]
                start = Transcript(prompt, _picks(prompt, saved.picks))
                self._experiments[number] = saved.prompt.page, Experiment(start, runs, saved.length)
        for more in (each for part in parts for each in part.runs):
            with self._piece(f"run {more.index} of experiment {more.experiment}"):
                _expect(more.experiment in self._experiments, "there is no such experiment")
                _, experiment = self._experiments[more.experiment]
                _expect(more.index < len(experiment.runs), "there is no such run")
                run = experiment.runs[more.index]
                _expect(more.first == len(run.picks), "its earlier picks are missing")
                run.picks += _picks(experiment.start.prompt, more.picks)
                run.finished, run.stopped = more.finished, more.stopped

    # Workspaces

    def _contents(self, parts: list[schema.Session]) -> Contents:
        source = next((part.lesson for part in parts if part.lesson), "")
        lesson = parse_lesson(source, f"the lesson in {self._name}") if source else None
        states = {each.page: each for part in parts for each in part.workspaces}
        workspaces = {}
        for page, tree in sorted(self._trees.items()):
            with self._piece(f"page {page + 1}"):
                _expect(page < (len(lesson.pages) if lesson else 1), "there is no such page")
                workspaces[page] = self._workspace(page, tree, states.pop(page, None))
        _expect(bool(workspaces), "it has no prompt")
        for page in {*states, *(page for page, _ in self._experiments.values())} - {*workspaces}:
            with self._piece(f"page {page + 1}"):
                raise ValueError("it has no prompt")
        contents = Contents(workspaces, lesson, min(workspaces))
        for part in parts:
            if part.page is not None:
                contents.turn_to(part.page)
                contents.student = part.student
        if parts[-1].version == 1:  # Its autosaves hold every draft, even those edited away.
            history = contents.workspace.history
            kept = (
                each for each in history.tree.prompts if each.children or each is history.prompt
            )
            history.tree.prompts = list(kept)
        return contents

    def _workspace(self, page: int, tree: Tree, saved: schema.Workspace | None) -> Workspace:
        current = newest_end(tree.prompts[-1])
        with self._piece(""):
            on_page, _, node = self._nodes.get(saved.current if saved else -1, (-1, None, current))
            _expect(on_page == page, "its current place does not exist")
            current = node
        workspace = Workspace(EditHistory(current, tree), Settings(), self._view)
        workspace.experiments = [each for at, each in self._experiments.values() if at == page]
        if saved:
            with self._piece("settings"):
                workspace.settings = _settings(bytes(saved.settings))
            with self._piece("view"):
                if saved.view:
                    workspace.view = msgspec.json.decode(saved.view, type=View)
            with self._piece("sweeps"):
                workspace.sweeps = tuple(map(_sweep, saved.sweeps))
            workspace.pins, workspace.needs_setup = saved.pins, saved.needs_setup
            if saved.response:
                workspace.response = Response(*msgspec.structs.astuple(saved.response))
            if saved.selected in range(len(workspace.history.context)):
                workspace.selected = saved.selected
        return workspace


def _picks(prompt: Prompt, raws: Iterable[Raw]) -> list[Pick]:
    return [_pick(prompt, _read_pick(raw)) for raw in raws]


def _pick(prompt: Prompt, saved: schema.Pick) -> Pick:
    top = saved.candidates
    _expect(bool(prompt.tokens), "its prompt has no tokens")
    _expect_known(top.tokens, prompt.model)
    _expect(_FILTER_NAMES.issuperset(top.removed_by), "removed_by names an unknown filter")
    candidates = Shortlist(
        top.tokens,
        top.ranks,
        top.logits,
        top.probabilities,
        top.removed_by,
        top.log_total,
        top.penalised,
    )
    settings, score = _settings(bytes(saved.settings)), _score(saved.verdict)
    return Pick(saved.token, saved.roll, saved.span, settings, score, candidates)


def _sweep(saved: schema.Sweep) -> Sweep:
    question = Question(*(getattr(saved, key) for key in Question._fields))
    return Sweep(question, np.array(saved.chances, float).reshape(saved.shape))


def _score(saved: schema.Verdict) -> TokenScore:
    return TokenScore(saved.rank, saved.logit, saved.surprisal_bits, saved.entropy_bits)


@lru_cache(maxsize=256)
def _settings(saved: bytes) -> Settings:
    return msgspec.json.decode(saved, type=Settings)


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _expect_known(tokens: Iterable[int], model: ModelRecord) -> None:
    if unknown := set(tokens).difference(model.vocabulary.pieces):
        raise ValueError(f"token {min(unknown)} has no text")
