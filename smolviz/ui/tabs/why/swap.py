"""Where is it decided? One state at a time is borrowed from a second text."""

import math

import numpy as np
from PySide6.QtWidgets import QWidget

from smolviz.analysis.why.parts import Explanation
from smolviz.analysis.why.sweep import Sweep
from smolviz.formatting import counted, percent
from smolviz.model.engines.engine import Context, shared_length
from smolviz.sampling.prediction import Floats, best
from smolviz.session.view import LONGEST_OTHER
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.flow import flow
from smolviz.ui.charts.grid import layer_grid
from smolviz.ui.panels.view_field import ViewField
from smolviz.ui.tabs.why.card import Card, SweepButton
from smolviz.ui.tabs.why.chooser import TokenChooser
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import Part, row
from smolviz.ui.widgets.text import label


class SwapCard(Card):
    """The second text, and a map by layer and position."""

    name = "Where is it decided?"
    tip = "Borrow one state from a second text, and see how far the prediction follows it."
    roomy = 760, 170
    kind = "swap"

    def controls(self) -> list[QWidget]:
        self._start = SweepButton(
            self, "swap", "Borrow each in turn", "Run the text once for each state."
        )
        return [self._start]

    def body(self) -> list[Part]:
        theme, session = self.theme, self.session
        tip = "A text with the same number of tokens, which differs in one thing."
        self._other = ViewField(session, "other", "Second text", tip)
        self._other.setMaxLength(LONGEST_OTHER)
        self._copy = Button(
            "Copy the prompt",
            "Put it in this field, to change one word of it.",
            self._copy_text,
            "quiet",
        )
        self._watch = TokenChooser(
            session, "watch", "The token whose chance is mapped.", "what gains most", self._offered
        )
        words = (
            label("Borrow from", "small"),
            (self._other, 1),
            self._copy,
            label("and watch", "small"),
            self._watch,
        )
        return [row(theme, *words, gap=6), (self.canvas, 1)]

    def _copy_text(self) -> None:
        self.session.change_view(other=self.session.history.prompt.text[:LONGEST_OTHER])
        self._other.setFocus()

    def _offered(self) -> dict[int, str]:
        asked = self.found.tokens if self.found else ()
        return dict.fromkeys([*asked, *(self.why.gainers.result or ())], "")

    def redraw(self) -> None:
        super().redraw()
        self._start.refresh()
        if self.session.view.other or not self._other.hasFocus():
            self._other.refresh(self.why.other_text)
        self._copy.setVisible(not self.why.other_text or "swap" in self.why.problems)
        question = self.why.questions.get("swap") if self.found else None
        self._watch.show_token(question.tokens[0] if question else None)

    def describe(self, found: Explanation) -> tuple[str, ...]:
        question = self.why.questions.get("swap")
        token = self.session.vocabulary.quote(question.tokens[0]) if question else "a token"
        measures = (
            f"The chance of {token} when one token's state, after one layer, is taken from the "
            "second text."
        )
        keyed = f"{measures} Green: higher. Purple: lower."
        return (
            f"{keyed} It shows where the texts' difference is held, not how it is worked out.",
            keyed,
        )

    def draw(self, draw: Drawing, box: Box, found: Explanation) -> None:
        context, other, problem = (
            found.cached.context,
            self.why.other,
            self.why.problems.get("swap"),
        )
        if problem and other and len(other) != len(context):
            self._draw_both(draw, box, context, other, problem)
        elif other == context:
            draw.note(
                box,
                "The two texts are the same. Change one word of the second.",
                anchor=0.5,
                size=13,
            )
        elif sweep := self.why.sweep("swap"):
            self._draw_map(draw, box, sweep, found)
        else:
            hint = "Give a second text that differs in one word." * (not self.why.other_text)
            hint += "This takes a while, so it waits for the button above." * (
                "swap" in self.why.questions
            )
            draw.note(box.inset(20, 0), problem or hint, anchor=0.5, size=13)

    def _draw_both(
        self, draw: Drawing, box: Box, context: Context, other: Context, problem: str
    ) -> None:
        theme, name = draw.theme, self.session.vocabulary.label
        words, both = box.split_top(24)
        draw.note(words, problem, colour=theme.ink, size=12.5)
        same = shared_length(context, other)
        first, ending = max(0, same - 3), shared_length(context[same:][::-1], other[same:][::-1])
        for tokens, half in zip((context, other), both.rows(2, 90), strict=True):
            count, chips = half.columns(76, -1)
            note = counted(len(tokens), "token") + f", from {first:,}" * bool(first)
            draw.note(count._replace(height=min(half.height, 31)), note, size=12)
            labels = list(map(name, tokens[first:]))
            for position, chip in enumerate(flow(draw, chips, labels, 27), first):
                differs = same <= position < len(tokens) - ending
                draw.rect(chip, theme.chip, theme.ink if differs else None, 5)
                draw.token(labels[position - first], chip, anchor=0.5)

    def _draw_map(self, draw: Drawing, box: Box, sweep: Sweep, found: Explanation) -> None:
        question, name, (grid, foot) = (
            sweep.question,
            self.session.vocabulary.label,
            box.split_top(-19),
        )
        own = float(found.cached.prediction.probabilities(question.tokens)[0])
        chances, length = sweep.chances[..., 0], len(question.context)
        effects = np.abs(np.nan_to_num(chances - own))
        sizes = effects.max(axis=0) + 1e-6 * np.arange(length)  # Among equals, the later.
        shown = sorted(best(sizes, max(2, int((grid.height - 15) // 14))).tolist())
        levels = ((chances[:, shown] - own) / max(float(effects.max()), own / 2, 1e-6)).tolist()
        fills = [
            [None if math.isnan(each) else draw.signed_tint(each) for each in layer]
            for layer in levels
        ]
        names = [name(question.context[at]) + f" {at}" * (len(shown) < length) for at in shown]
        for layer, column in enumerate(layer_grid(draw, grid, names, fills, tokens=True)):
            for position, square in zip(shown, column, strict=True):
                if (chance := float(chances[layer, position])) >= 0:
                    pair = " to ".join(
                        name(text[position]) for text in (question.other, question.context)
                    )
                    tip = (
                        f"After layer {layer + 1}, at position {position:,}: from "
                        f"{pair}\n{percent(own)} becomes {percent(chance)}."
                    )
                    draw.spot(square, f"Swap {layer + 1} at {position}", tip)
        if sweep.finished:
            reach = (
                f"From {percent(own)} to as far as "
                f"{percent(float(chances.flat[effects.argmax()]))}."
            )
            folded = f" The {len(shown)} strongest of {length:,} positions." * (len(shown) < length)
            moves = self._handover(effects, question.context)
            draw.note(
                foot,
                f"{moves}{reach}{folded}",
                f"{moves}{reach}",
                moves or reach,
                colour=draw.theme.ink,
                size=12,
            )

    def _handover(self, effects: Floats, context: Context) -> str:
        """The layer from which the last position matters most, if another did just before."""
        leaders, last = effects.argmax(axis=1), len(context) - 1
        (earlier,) = np.nonzero(leaders[:-1] != last)
        if not len(earlier) or effects[earlier[-1]].max() < effects.max() / 10:
            return ""
        source, target = (
            self.session.vocabulary.quote(context[at])
            + f" (at {at})" * (context.count(context[at]) > 1)
            for at in (leaders[earlier[-1]], last)
        )
        return f"The effect moves from {source} to {target} at layer {earlier[-1] + 2}. "
