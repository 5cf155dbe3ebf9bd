"""Candidates as bars, the same way in every chart."""

import math
from collections.abc import Sequence

from smolviz.formatting import percent
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.records import Shortlist
from smolviz.sampling.settings import Settings
from smolviz.session.session import Session
from smolviz.ui.charts.bar_content import Axis, Bar, Content, Kind


def candidate_chart(
    session: Session,
    candidates: Shortlist,
    top: int,
    *,
    vocabulary: Vocabulary | None = None,
    picked: int | None = None,
    picked_as: str = "",
    pinned: Sequence[int] = (),
    whole: Distribution | None = None,
    settings: Settings | None = None,
) -> Content:
    """Rows past the `top` are there for a reason, so they say how far down they are.

    `whole` is the same distribution with no part of the model switched off.
    """
    vocabulary = vocabulary or session.vocabulary
    also = [*pinned, *candidates.demoted(top), *([] if picked is None else [picked])]
    bars = []
    for index, row in enumerate(candidates.rows(top, also)):
        chance, own = row.probability, row.model_probability
        notes = []  # each in full, in short, and for a chart with no room
        kind: Kind = "removed" if row.removed_by else "pinned" if row.token in pinned else "plain"
        if row.token is None:
            name, kind = "others", "others"
            about = f"The other {vocabulary.size - index:,} tokens together"
        else:
            name = vocabulary.label(row.token)
            about = f"{name}\nId {row.token}, rank {row.rank:,}, logit {row.logit:.3f}"
            if row.token == picked:
                kind = "picked"
                notes.append((f"◀ {picked_as}", "◀", "◀"))
            if index >= top or row.token in pinned:
                rank = f"rank {row.rank:,}"
                notes.append((rank, "" if row.penalised or row.removed_by else rank, ""))
            if whole:
                was = f"was {percent(float(whole.probabilities[row.token]))}"
                notes.append((f"{was} with every part on", was, was))
            if row.penalised:
                bias = (settings or session.settings).bias.get(row.token, 0)
                word = f"bias {bias:+g}" if math.isfinite(bias) and bias else "penalised"
                notes.append((word, word, "↑" if bias > 0 else "↓"))
            if cut := row.removed_by:
                notes.append((f"cut by {cut}", f"cut by {cut}", cut))
            elif chance == 1 and own < 1 and not whole:
                brief = f"was {percent(own)}"
                notes.append((f"{brief} before the settings", brief, brief))
        wordings = tuple(
            ", ".join(filter(None, each)).replace("◀,", "◀") for each in zip(*notes, strict=True)
        )
        value, cell = percent(chance), percent(own)
        tip = f"{about}\nChance with these settings: {value}\nThe model's own, before them: {cell}"
        bars.append(
            Bar(name, chance, value, kind, own, wordings, tip, row.token, (cell,), token=row.token)
        )
    axis: Axis = "log" if session.view.log_scale else "percent"
    return Content(bars, ("model's own", "chance"), axis, optional_cells=True)
