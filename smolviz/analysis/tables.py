"""The four CSV tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TextIO

from msgspec.structs import astuple

from smolviz.files import atomic_write
from smolviz.formatting import counted
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.draw import Candidate
from smolviz.sampling.prediction import Prediction, TokenScore
from smolviz.sampling.settings import Settings
from smolviz.sampling.tally import Tally
from smolviz.session.history.tree import Prompt, Transcript

Layout = Literal["tokens", "candidates"]
Table = Iterable[Sequence[object]]  # the header, then the rows; None is an empty cell
Separators = Literal["comma", "semicolon"]  # With semicolons, numbers have a decimal comma.

_SETTINGS = Settings.__struct_fields__
_CANDIDATE_COLUMNS = (
    *("run", "position", "rank", "token_id", "token", "token_hex", "logit"),
    *("model_probability", "sampling_probability", "picked", "temperature"),
)


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith((*"=+-@\t\r", *"＝＋－＠")) else cell


def _named(vocabulary: Vocabulary, token: int) -> tuple[int, str, str]:
    data = vocabulary.piece(token).data
    return token, as_text(vocabulary.label(token)), f"0x{data.hex()}" if data else ""


def steps_table(layout: Layout, runs: Iterable[Transcript], top: int) -> Table:
    return _tokens(runs) if layout == "tokens" else _candidates(runs, top)


def _tokens(runs: Iterable[Transcript]) -> Iterator[Sequence[object]]:
    yield (
        *("run", "position", "source", "token_id", "token", "token_hex", "rank", "logit"),
        *("model_probability", "sampling_probability", "surprisal_bits", "entropy_bits", "roll"),
        *_SETTINGS,
        "model",
    )
    for run, (prompt, picks) in enumerate(runs):
        vocabulary, model = prompt.model.vocabulary, as_text(prompt.model.name)
        for position, token in enumerate(prompt.tokens):
            scored = 0 < position <= len(prompt.scores)
            cells = _judged(prompt.scores[position - 1], None) if scored else (None,) * 6
            unset = (None,) * (1 + len(_SETTINGS))
            yield run, position, "prompt", *_named(vocabulary, token), *cells, *unset, model
        for position, pick in enumerate(picks, len(prompt.tokens)):
            source = "forced" if pick.forced else "sampled"
            yield (
                *(run, position, source, *_named(vocabulary, pick.token)),
                *_judged(pick.score, pick.probability),
                *(pick.roll, *astuple(pick.settings), model),
            )


def _judged(score: TokenScore, sampling_probability: float | None) -> tuple[object, ...]:
    chances = score.probability, sampling_probability
    return score.rank, score.logit, *chances, score.surprisal_bits, score.entropy_bits


def unscored_note(prompts: Iterable[Prompt]) -> str:
    if not (count := sum(prompt.unscored for prompt in set(prompts))):
        return ""
    return (
        f"The scores of {counted(count, 'prompt token')} are left empty: "
        "working them out needs their model to be loaded."
    )


def _candidates(runs: Iterable[Transcript], top: int) -> Iterator[Sequence[object]]:
    yield _CANDIDATE_COLUMNS
    for run, (prompt, picks) in enumerate(runs):
        for position, pick in enumerate(picks, len(prompt.tokens)):
            for row in pick.rows(top):
                cells = _candidate(prompt.model.vocabulary, row)
                yield run, position, *cells, int(row.token == pick.token), pick.settings.temperature


def upcoming_table(
    vocabulary: Vocabulary, position: int, rows: Iterable[Candidate], settings: Settings
) -> Iterator[Sequence[object]]:
    """The candidates for a token that is yet to be picked."""
    yield _CANDIDATE_COLUMNS
    for row in rows:
        yield 0, position, *_candidate(vocabulary, row), 0, settings.temperature


def _candidate(vocabulary: Vocabulary, row: Candidate) -> tuple[object, ...]:
    named: tuple[object, ...] = (None,) * 5
    if row.token is not None:
        named = row.rank, *_named(vocabulary, row.token), row.logit
    return *named, row.model_probability, row.probability


def picks_table(vocabulary: Vocabulary, tallies: Iterable[Tally]) -> Iterator[Sequence[object]]:
    yield "rank", "token_id", "token", "sampling_probability", "expected", "observed", "token_hex"
    for row, expected, observed in tallies:
        named: tuple[object, ...] = (None,) * 4
        if row.token is not None:
            named = row.rank, *_named(vocabulary, row.token)
        yield *named[:3], row.probability, expected, observed, named[3]


def layers_table(
    vocabulary: Vocabulary, lens: Iterable[Prediction], top: int
) -> Iterator[Sequence[object]]:
    yield "layer", "rank", "token_id", "token", "probability", "token_hex"
    for layer, prediction in enumerate(lens):
        tokens = prediction.top(top).tolist()
        chances = prediction.probabilities(tokens).tolist()
        for rank, (token, chance) in enumerate(zip(tokens, chances, strict=True), 1):
            _, label, digits = _named(vocabulary, token)
            yield layer, rank, token, label, chance, digits


def write_table(table: Table, stream: TextIO, separators: Separators = "comma") -> None:
    writer = csv.writer(stream, delimiter="," if separators == "comma" else ";")
    for row in table:
        writer.writerow(row if separators == "comma" else map(_with_decimal_comma, row))


def _with_decimal_comma(cell: object) -> object:
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


def save_table(table: Table, path: Path, separators: Separators = "comma") -> None:
    with atomic_write(path) as file:
        # Excel needs the byte-order mark to read UTF-8.
        stream = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
        write_table(table, stream, separators)
        stream.detach()
