"""Candidates as bars, the same way in every chart."""

from collections.abc import Container, Sequence

from smolviz.model.vocabulary import Vocabulary
from smolviz.numbers import percent
from smolviz.sampling.draw import Candidate
from smolviz.ui.charts.bars import Bar, Kind


def candidate_bars(
    rows: Sequence[Candidate],
    vocabulary: Vocabulary,
    top: int,
    *,
    picked: int | None = None,
    picked_as: str = "",
    pinned: Container[int] = (),
) -> list[Bar]:
    """Rows past the `top` are there by request, so they say how far down they are."""
    bars = []
    for index, row in enumerate(rows):
        chance, own = percent(row.probability), percent(row.model_probability)
        chances = f"Chance with these settings: {chance}\nThe model's own: {own}"
        if row.token is None:
            tip = f"The other {vocabulary.size - index:,} tokens together\n{chances}"
            bars.append(
                Bar("others", row.probability, chance, "others", row.model_probability, (), tip)
            )
            continue
        kind: Kind = "removed" if row.removed_by else "pinned" if row.token in pinned else "plain"
        notes = []  # each in full and in short
        if row.token == picked:
            kind = "picked"
            notes.append((f"◀ {picked_as}", "◀"))
        if index >= top or row.token in pinned:
            notes.append((f"rank {row.rank:,}", f"#{row.rank:,}"))
        if row.removed_by:
            notes.append((f"cut by {row.removed_by}", row.removed_by))
        elif row.probability == 1 and row.model_probability < 1:
            notes.append((f"the model's own {own}", f"own {own}"))
        label = vocabulary.label(row.token)
        tip = f"{label}\nId {row.token}, rank {row.rank:,}, logit {row.logit:.3f}\n{chances}"
        wordings = tuple(" ".join(each) for each in zip(*notes, strict=True))
        bars.append(
            Bar(
                label,
                row.probability,
                chance,
                kind,
                row.model_probability,
                wordings,
                tip,
                row.token,
            )
        )
    return bars
