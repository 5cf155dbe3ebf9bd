"""Generated text, printed for a person to read."""

from collections.abc import Callable, Iterable

from smolviz.cli.console import print_columns
from smolviz.formatting import percent
from smolviz.sampling.draw import Candidate
from smolviz.session.history.tree import Transcript

_HEADINGS = "step", "token", "chance", "model's own"


def print_steps(transcript: Transcript) -> None:
    label = transcript.prompt.model.vocabulary.label
    rows = [(*_HEADINGS, "rank")]
    for number, pick in enumerate(transcript.picks, 1):
        chances = percent(pick.probability), percent(pick.score.probability)
        rows.append((str(number), label(pick.token), *chances, f"{pick.score.rank:,}"))
    print_columns(rows, left=[1])
    print()


def print_candidates(transcript: Transcript, top: int) -> None:
    steps = [(pick.rows(top), pick.token) for pick in transcript.picks]
    print_candidate_rows(transcript.prompt.model.vocabulary.label, steps)


def print_candidate_rows(
    label: Callable[[int], str], steps: Iterable[tuple[list[Candidate], int]]
) -> None:
    rows = [(*_HEADINGS, "")]
    for number, (candidates, picked) in enumerate(steps, 1):
        for row in candidates:
            name = "others" if row.token is None else label(row.token)
            chances = percent(row.probability), percent(row.model_probability)
            rows.append((str(number), name, *chances, "picked" * (row.token == picked)))
    print_columns(rows, left=[1, 4])
    print()
