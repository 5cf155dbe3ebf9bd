"""The columns and rows of each table. docs/formats.md describes them."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, cast

from smolviz.analysis.table import Row, Table
from smolviz.analysis.transcript import Prompt, Transcript
from smolviz.formatting import counted
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.prediction import Prediction, TokenScore
from smolviz.sampling.records import Candidate
from smolviz.sampling.settings import Settings
from smolviz.sampling.tally import Tally

Layout = Literal["tokens", "candidates"]

# New columns go after the old ones, so a filter that is not named here comes last.
_TOKEN_COLUMNS = list(
    dict.fromkeys(
        [
            *("run", "position", "source", "token_id", "token", "token_hex", "rank", "logit"),
            *("model_probability", "sampling_probability", "surprisal_bits", "entropy_bits"),
            *("roll", "temperature", "top_k", "top_p", "min_p", "repetition_penalty", "order"),
            *("seed", "model", "off", *Settings.__struct_fields__),
        ]
    )
)
_AFTER_ROLL = _TOKEN_COLUMNS[_TOKEN_COLUMNS.index("roll") + 1 :]
_CANDIDATE_COLUMNS = (
    *("run", "position", "rank", "token_id", "token", "token_hex", "logit"),
    *("model_probability", "sampling_probability", "picked", "temperature", "off"),
)


def _named(vocabulary: Vocabulary, token: int) -> tuple[int, str, str | None]:
    data = vocabulary.piece(token).data
    return token, vocabulary.label(token), f"0x{data.hex()}" if data else None


def steps_table(layout: Layout, runs: Sequence[Transcript], top: int) -> Table:
    if layout == "tokens":
        return Table(_TOKEN_COLUMNS, partial(_tokens, runs))
    return Table(_CANDIDATE_COLUMNS, partial(_candidates, runs, top))


def _tokens(runs: Iterable[Transcript]) -> Iterator[Row]:
    for run, (prompt, picks) in enumerate(runs):
        vocabulary, model = prompt.model.vocabulary, prompt.model.name
        unset = _made_with(None, model, prompt.off)
        for position, token in enumerate(prompt.tokens):
            scored = 0 < position <= len(prompt.scores)
            cells = _scored(prompt.scores[position - 1], None) if scored else (None,) * 6
            yield run, position, "prompt", *_named(vocabulary, token), *cells, None, *unset
        for position, pick in enumerate(picks, len(prompt.tokens)):
            source = "forced" if pick.forced else "sampled"
            yield (
                *(run, position, source, *_named(vocabulary, pick.token)),
                *_scored(pick.score, pick.probability),
                *(pick.roll, *_made_with(pick.settings, model, pick.settings.off)),
            )


def _made_with(settings: Settings | None, model: str, off: str) -> Row:
    own = {"model": model, "off": off or None}
    if settings:
        own["logit_bias"] = settings.logit_bias or None
        own["stop"] = json.dumps(settings.stop, ensure_ascii=False) if settings.stop else None
    return [own[key] if key in own else getattr(settings, key, None) for key in _AFTER_ROLL]


def _scored(score: TokenScore, sampling_probability: float | None) -> Row:
    chances = score.probability, sampling_probability
    return score.rank, score.logit, *chances, score.surprisal_bits, score.entropy_bits


def unscored_note(prompts: Iterable[Prompt]) -> str:
    if not (count := sum(prompt.unscored for prompt in set(prompts))):
        return ""
    return (
        f"The scores of {counted(count, 'prompt token')} are left empty: "
        "working them out needs their model to be loaded."
    )


def _candidates(runs: Iterable[Transcript], top: int) -> Iterator[Row]:
    for run, (prompt, picks) in enumerate(runs):
        for position, pick in enumerate(picks, len(prompt.tokens)):
            for row in pick.rows(top):
                cells = _candidate(prompt.model.vocabulary, row)
                made_with = pick.settings.temperature, pick.settings.off or None
                yield run, position, *cells, int(row.token == pick.token), *made_with


def upcoming_table(
    vocabulary: Vocabulary, position: int, candidates: Sequence[Candidate], settings: Settings
) -> Table:
    """The candidates for a token that is yet to be picked."""

    def rows() -> Iterator[Row]:
        for row in candidates:
            yield (
                0,
                position,
                *_candidate(vocabulary, row),
                0,
                settings.temperature,
                settings.off or None,
            )

    return Table(_CANDIDATE_COLUMNS, rows)


def _candidate(vocabulary: Vocabulary, row: Candidate) -> Row:
    named: Row = (None,) * 5
    if row.token is not None:
        named = row.rank, *_named(vocabulary, row.token), row.logit
    return *named, row.model_probability, row.probability


def picks_table(vocabulary: Vocabulary, tallies: Sequence[Tally], off: str) -> Table:
    def rows() -> Iterator[Row]:
        for row, expected, observed in tallies:
            rank, token, label, digits, *_ = _candidate(vocabulary, row)
            yield rank, token, label, row.probability, expected, observed, digits, off or None

    counts = "sampling_probability", "expected", "observed"
    return Table(("rank", "token_id", "token", *counts, "token_hex", "off"), rows)


def layers_table(vocabulary: Vocabulary, lens: Sequence[Prediction], top: int, off: str) -> Table:
    def rows() -> Iterator[Row]:
        for layer, prediction in enumerate(lens):
            tokens = prediction.top(top).tolist()
            chances = prediction.probabilities(tokens).tolist()
            for rank, (token, chance) in enumerate(zip(tokens, chances, strict=True), 1):
                _, label, digits = _named(vocabulary, token)
                yield layer, rank, token, label, chance, digits, off or None

    return Table(("layer", "rank", "token_id", "token", "probability", "token_hex", "off"), rows)


def extended(table: Table, columns: Iterable[str], cells: Callable[[int, int], Row]) -> Table:
    """A table of steps with more columns, whose cells follow from a row's run and position."""

    def rows() -> Iterator[Row]:
        for row in table.stream():
            yield *row, *cells(cast(int, row[0]), cast(int, row[1]))

    return Table([*table.columns, *columns], rows)


def marking_runs(table: Table, starts: Sequence[Transcript]) -> Table:
    """Tell each run's own tokens from those of the text that it began from."""
    lengths = [len(prompt.tokens) + len(picks) for prompt, picks in starts]
    return extended(table, ["in_run"], lambda run, position: [int(position >= lengths[run])])
