"""Which parts push for it? A square for every head and every feed-forward."""

import math
from functools import partial
from typing import get_args

import numpy as np
from PySide6.QtWidgets import QWidget

from smolviz.analysis.table import Table
from smolviz.analysis.why.parts import Explanation, Split
from smolviz.analysis.why.sweep import standing
from smolviz.analysis.why.tables import parts_table, sweep_table
from smolviz.formatting import percent, signed
from smolviz.sampling.parts import Part
from smolviz.sampling.prediction import Floats
from smolviz.session.view import WhyMap
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.grid import cross_out, layer_grid
from smolviz.ui.tabs.why.card import Card, SweepButton
from smolviz.ui.tabs.why.measure import harm, measure_name, own_standing
from smolviz.ui.widgets import layouts
from smolviz.ui.widgets.buttons import Choices

_MAPS = (
    ("Its score, split", "What each part added to the score, from one pass."),
    ("Each switched off", "The chance with each part switched off in turn."),
)


def _plus(value: float) -> str:
    return f"{'+' * (round(value, 2) >= 0)}{signed(value)}"


class MapCard(Card):
    """Either the terms of the score, or what happens without each part."""

    name = "Which parts push for it?"
    tip = "A square for each part of the model. Click one to see it, and to switch it off."
    roomy = 760, 210

    def controls(self) -> list[QWidget]:
        maps = get_args(WhyMap)
        self._choices = Choices(_MAPS, lambda index: self.session.change_view(why_map=maps[index]))
        return [*self._choices.buttons]

    def body(self) -> list[layouts.Part]:
        tip = "Run the text once without each part, and fill the map."
        self._start = SweepButton(self, "removal", "Try switching off each in turn", tip)
        self._start.clicked.connect(lambda: self.session.change_view(why_map="removal"))
        return [(self.canvas, 1), layouts.row(self.theme, None, self._start)]

    def redraw(self) -> None:
        super().redraw()
        self._choices.show_chosen(get_args(WhyMap).index(self.session.view.why_map))
        self._start.refresh()

    def table(self) -> Table | None:
        found, tried = self.found, self.why.removal()
        if self.session.view.why_map == "removal":
            return sweep_table(tried[0], self.session.vocabulary) if found and tried else None
        return (
            parts_table(found.split, self.session.settings.off) if found and found.split else None
        )

    def describe(self, found: Explanation) -> tuple[str, ...]:
        vocabulary = self.session.vocabulary
        if self.session.view.why_map == "removal":
            measures = f"The {measure_name(found, vocabulary)} with one part switched off."
            key = "Green: it falls, so the part helps. Purple: it rises."
            limit = "Others can cover for a part, and some are needed for any prediction at all."
            brief = "Other parts can cover for one."
        else:
            token, *rival = map(vocabulary.quote, found.tokens)
            above = f"that of {rival[0]}" if rival else "the average"
            measures = f"The score of {token} above {above} is a sum."
            key = "Each square is one term: green pushes up, purple down."
            limit = "It cannot show a part that works only through later ones. Click one to see it."
            brief = "It misses indirect effects."
        return (
            f"{measures} {key} {limit}",
            f"{measures} {key} {brief}",
            f"{measures} {key}",
        )

    def draw(self, draw: Drawing, box: Box, found: Explanation) -> None:
        is_removal = self.session.view.why_map == "removal"
        problem = found.problem or (self.why.problems.get("removal", "") if is_removal else "")
        if problem or not found.split:
            draw.note(box.inset(20, 0), problem, anchor=0.5, size=13)
            return
        terms, (grid, foot) = found.split.parts, box.split_top(-19)
        sweep, start = self.why.removal() or (None, found)
        shares = standing(sweep.chances) if sweep else np.full(terms.shape, np.nan)
        if is_removal:
            levels = 2 * harm(shares, start)  # Few parts matter as much as a word does.
            self._draw_worst(draw, foot, shares, start)
        else:
            levels = terms / (np.abs(terms).max() or 1)
            self._draw_sum(draw, foot, found.split)
        heads = [*range(terms.shape[1] - 1), None]
        names = ["feed-forward" if head is None else f"head {head + 1}" for head in heads]
        fills = [
            [None if math.isnan(each) else draw.signed_tint(each) for each in layer]
            for layer in levels.tolist()
        ]
        squares = layer_grid(draw, grid, names, fills)

        def about(part: Part) -> str:
            at = part.layer, part.place
            lines = [part.name.capitalize(), f"It adds {signed(terms[at])} to the score."]
            if shares[at] >= 0:
                lines.append(
                    f"Without it, {percent(own_standing(start))} becomes {percent(shares[at])}."
                )
            return "\n".join(lines)

        for layer, column in enumerate(squares):
            for head, square in zip(heads, column, strict=True):
                name = str(each := Part(layer, head))
                draw.spot(
                    square, name, partial(about, each), partial(self.session.change_view, part=name)
                )
        for each in self.bench.switches.off:
            cross_out(draw, squares[each.layer][each.place])
        if part := self.why.part:
            draw.rect(squares[part.layer][part.place], None, draw.theme.ink, 2, 2)

    def _draw_sum(self, draw: Drawing, box: Box, split: Split) -> None:
        *heads, feed_forwards = split.parts.sum(axis=0).tolist()
        terms = {"Embedding": split.embedding, "heads": sum(heads), "feed-forwards": feed_forwards}
        terms |= {"biases": float(split.biases.sum())} if split.biases.any() else {}
        listed = "    ".join(f"{name} {_plus(value)}" for name, value in terms.items())
        total, full = (
            f"{listed}    = {signed(split.total)}",
            signed(float(np.abs(split.parts).max())),
        )
        wordings = (
            f"{total}        Full colour is ±{full}.",
            total,
            f"In all: {signed(split.total)}",
        )
        draw.note(box, *wordings, colour=draw.theme.ink, size=12)

    def _draw_worst(self, draw: Drawing, box: Box, shares: Floats, start: Explanation) -> None:
        heads = shares[:, :-1]
        if np.isnan(heads).all():
            draw.note(box, "Not tried yet: press the button below.", size=12)
            return
        layer, head = map(int, np.unravel_index(np.nanargmin(heads), heads.shape))
        worst = (
            f"{Part(layer, head).name}: {percent(own_standing(start))} falls to "
            f"{percent(heads[layer, head])}."
        )
        worst += " (With every other part on.)" * (start is not self.found)
        known = " so far" * bool(np.isnan(heads).any())
        wordings = f"The head that is missed most{known} is {worst}", f"Missed most: {worst}"
        draw.note(box, *wordings, colour=draw.theme.ink, size=12)
