"""The .smolviz file. docs/formats.md describes it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Raw, Struct

from smolviz.errors import SmolvizError
from smolviz.files import check_version, read_text
from smolviz.model.vocabulary import Piece, Vocabulary
from smolviz.sampling.draw import Pick
from smolviz.sampling.prediction import TokenId, Verdict
from smolviz.sampling.settings import Settings
from smolviz.session.tree import ModelRecord, Place, Prompt, Step, Tree, descendants
from smolviz.session.work import MOST_STEPS, Work
from smolviz.text import MOST_CHARACTERS, whole_characters

FORMAT = "smolviz-session"
VERSION = 1
MOST_BYTES = 500_000_000


class _Header(Struct):
    format: str = ""
    version: int = 0


class _Model(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=4096)]
    revision: str
    vocabulary_size: TokenId
    pieces: dict[TokenId, Annotated[str, Meta(max_length=4096)]]  # each token's bytes, in hex
    special: list[TokenId]


class _Prompt(Struct):
    id: int
    model: Annotated[int, Meta(ge=0)]
    text: Annotated[str, Meta(max_length=8 * MOST_CHARACTERS)]
    chat: bool
    tokens: tuple[TokenId, ...]
    verdicts: list[Verdict]


class _Step(Struct, gc=False):
    id: int
    parent: int
    pick: Pick


class _Document(Struct):
    format: str
    version: int
    settings: Settings
    current: int
    models: list[_Model]
    prompts: list[_Prompt]
    # Converted one by one, which leaves gaps for the window's thread to run in.
    steps: Annotated[list[Raw], Meta(max_length=MOST_STEPS)]


class Snapshot(NamedTuple):
    """The work at one moment, safe to hand to another thread."""

    places: list[Place]
    current: Place
    settings: Settings

    @classmethod
    def of(cls, work: Work, settings: Settings) -> "Snapshot":
        return cls(list(descendants(work.tree.prompts)), work.place, settings)


def encode(snapshot: Snapshot, only: Container[Place] | None = None) -> bytes:
    """One line of JSON, with all of the snapshot's places or `only` some."""
    models: dict[tuple[str, str], _Model] = {}
    prompts, steps = [], []
    for place in snapshot.places:  # Each prompt is followed by its own steps.
        if isinstance(place, Prompt):
            record = place.model
            key = whole_characters(record.name), record.revision
            model = models.setdefault(key, _Model(*key, record.vocabulary.size, {}, []))
        if only is not None and place not in only:
            continue
        if isinstance(place, Prompt):
            tokens, index = place.tokens, list(models).index(key)
            prompts.append(
                _Prompt(place.serial, index, place.text, place.chat, tokens, place.verdicts)
            )
        else:
            tokens = place.pick.candidates.tokens
            steps.append(_Step(place.serial, place.parent.serial, place.pick))
        for token in set(tokens).difference(model.pieces):
            piece = record.vocabulary.piece(token)
            model.pieces[token] = piece.data.hex()
            model.special += [token] * piece.special
    encoded = [Raw(msgspec.json.encode(step)) for step in sorted(steps, key=lambda step: step.id)]
    head = FORMAT, VERSION, snapshot.settings, snapshot.current.serial
    return msgspec.json.encode(_Document(*head, list(models.values()), prompts, encoded)) + b"\n"


def read(path: Path) -> tuple[Work, Settings]:
    text = read_text(path, MOST_BYTES, f"a session can have at most {MOST_BYTES:,}")
    return decode([text], path.name)


def decode(documents: Sequence[str | bytes], name: str) -> tuple[Work, Settings]:
    """Later documents add to earlier ones, which is how the autosave grows."""
    try:
        return _assemble([_parse(document, name) for document in documents])
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise SmolvizError(f"{name} is damaged or is no smolviz session: {error}.") from error


def _parse(text: str | bytes, name: str) -> _Document:
    try:
        document = msgspec.json.decode(text, type=_Document)
    except msgspec.ValidationError:
        header = msgspec.json.decode(text, type=_Header)
        check_version(name, header.format, FORMAT, header.version, VERSION)
        raise
    check_version(name, document.format, FORMAT, document.version, VERSION)
    return document


def _assemble(documents: list[_Document]) -> tuple[Work, Settings]:
    records: dict[tuple[str, str], ModelRecord] = {}
    prompts: dict[int, tuple[ModelRecord, _Prompt]] = {}
    for document in documents:
        listed = [_merge_model(records, model) for model in document.models]
        for each in document.prompts:
            _expect(each.model < len(listed), f"prompt {each.id} names no model")
            prompts[each.id] = listed[each.model], each
    places: dict[int, Place] = {}
    known: dict[int, dict[int, Piece]] = {}  # for each place, the pieces of its model
    for number, (record, saved) in sorted(prompts.items()):
        _expect(
            len(saved.verdicts) < max(1, len(saved.tokens)), f"prompt {number} has extra scores"
        )
        known[number] = record.vocabulary.pieces if saved.tokens else {}
        _expect_known(saved.tokens, known[number])
        places[number] = Prompt(record, saved.text, saved.chat, saved.tokens, "", saved.verdicts)
    tree = Tree()
    for step in sorted(_steps(documents), key=lambda step: step.id):
        _expect(step.id not in places, f"the id {step.id} is used twice")
        _expect(step.parent in places, f"step {step.id} follows nothing before it")
        known[step.id] = known[step.parent]
        _expect_known(step.pick.candidates.tokens, known[step.id])
        places[step.id] = Step(places[step.parent], step.pick)
        tree.attach(places[step.id])
    last = documents[-1]
    _expect(last.current in places, "its current place does not exist")
    tree.prompts = [each for each in places.values() if isinstance(each, Prompt) and each.children]
    return Work(places[last.current], tree), last.settings


def _steps(documents: list[_Document]) -> Iterator[_Step]:
    decoder = msgspec.json.Decoder(_Step)
    for document in documents:
        for index, raw in enumerate(document.steps):
            try:
                yield decoder.decode(raw)
            except msgspec.ValidationError as error:
                raise ValueError(f"in steps[{index}]: {error}") from error


def _merge_model(records: dict[tuple[str, str], ModelRecord], model: _Model) -> ModelRecord:
    key = model.name, model.revision
    record = records.setdefault(key, ModelRecord(*key, Vocabulary(model.vocabulary_size)))
    special = set(model.special)
    for token, digits in model.pieces.items():
        _expect(token < record.vocabulary.size, f"token {token} is outside the vocabulary")
        record.vocabulary.pieces[token] = Piece(bytes.fromhex(digits), token in special)
    return record


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _expect_known(tokens: Iterable[int], pieces: dict[int, Piece]) -> None:
    if unknown := set(tokens).difference(pieces):
        raise ValueError(f"token {min(unknown)} has no text")
