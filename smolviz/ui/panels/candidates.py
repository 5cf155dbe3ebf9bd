"""Candidates as bars, the same way in every chart."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from smolviz.formatting import percent
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.draw import Candidate
from smolviz.ui.charts.bar_layout import Bar, Kind


class _Tip(NamedTuple):
    name: str
    row: Candidate

    def __str__(self) -> str:
        row, lines = self.row, [self.name]
        if row.token is not None:
            lines.append(f"Id {row.token}, rank {row.rank:,}, logit {row.logit:.3f}")
        lines.append(f"Chance with these settings: {percent(row.probability)}")
        return "\n".join([*lines, f"The model's own: {percent(row.model_probability)}"])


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
        chance, own = row.probability, row.model_probability
        if row.token is None:
            tip = _Tip(f"The other {vocabulary.size - index:,} tokens together", row)
            bars.append(Bar("others", chance, percent(chance), "others", own, (), tip))
            continue
        kind: Kind = "removed" if row.removed_by else "pinned" if row.token in pinned else "plain"
        notes = []  # each in full, in short, and for a chart with no room
        if row.token == picked:
            kind = "picked"
            notes.append((f"◀ {picked_as}", "◀", "◀"))
        if index >= top or row.token in pinned:
            notes.append((f"rank {row.rank:,}", f"#{row.rank:,}", f"#{row.rank:,}"))
        if row.removed_by:
            notes.append((f"cut by {row.removed_by}", row.removed_by, row.removed_by))
        elif chance == 1 and own < 1:
            notes.append((f"the model's own {percent(own)}", f"own {percent(own)}", ""))
        wordings = tuple([" ".join(each).strip() for each in zip(*notes, strict=True)])
        label = vocabulary.label(row.token)
        bars.append(
            Bar(label, chance, percent(chance), kind, own, wordings, _Tip(label, row), row.token)
        )
    return bars
