"""Which words matter? The token's chance with each piece of the text left out."""

import math
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.analysis.why.parts import Explanation
from smolviz.analysis.why.spans import Span, split
from smolviz.analysis.why.sweep import standing
from smolviz.formatting import percent
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.token_menu import offer_why
from smolviz.ui.tabs.why.card import Card, SweepButton
from smolviz.ui.tabs.why.measure import harm, measure_name, own_standing
from smolviz.ui.theme.colours import blend, ink_on
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.chips import Chips, ChipStyle
from smolviz.ui.widgets.layouts import Part

_CHARACTER = 7.3  # the width of one, in a token's label


class _Without(NamedTuple):
    span: Span
    share: float  # not a number until it has been tried
    harm: float


class WordsCard(Card):
    """The chips, tinted by how much each matters, over a bar for each."""

    name = "Which words matter?"
    tip = "The token's chance with each piece of the text left out."
    roomy = 440, 200
    lines = 3
    kind = "words"

    def controls(self) -> list[QWidget]:
        self._start = SweepButton(
            self, "words", "Leave out each", "Run the text once without each piece."
        )
        self._close = Button(
            "Whole text",
            "Go back from the piece that is opened.",
            partial(self._open, (0, 0)),
            "quiet",
        )
        return [self._close, self._start]

    def body(self) -> list[Part]:
        self._at: dict[int, _Without] = {}  # by position
        self._revealed: object = None
        tip = "Green: the token is less likely without it. Purple: more likely."
        chips = Chips(self.theme, self._style_for, 12)
        self.chips = figure(
            self.context, chips, "Words that matter", tip, self.captions, self._offer_why
        )
        self.chips.tip_for = self._chip_tip
        self.chips.chosen.connect(self._open_at)
        return [self.chips, (self.canvas, 1)]

    def _offer_why(self, menu: QMenu, point: QPoint) -> None:
        if (position := self.chips.item_at(point)) is not None:
            offer_why(menu, self.bench, self.chips.tokens[position], position)

    def _open(self, span: Span) -> None:
        self.session.change_view(span=span)

    def _open_at(self, position: int) -> None:
        if position in self._at and len(range(*self._at[position].span)) > 1:
            self._open(self._at[position].span)

    def _results(self) -> list[_Without]:
        sweep, found = self.why.sweep("words"), self.found
        if not (sweep and found):
            return []
        shares = standing(sweep.chances)
        return list(
            map(
                _Without,
                sweep.question.spans,
                shares.tolist(),
                harm(shares, found).tolist(),
                strict=True,
            )
        )

    def describe(self, found: Explanation) -> tuple[str, ...]:
        vocabulary = self.session.vocabulary
        unit = split(vocabulary, found.cached.context, self.why.span)[0]
        measures = f"The {measure_name(found, vocabulary)} with one {unit} left out."
        key = "Green is lost without it, purple gained." + " Click one to open it." * (
            unit != "token"
        )
        limit = "A gap also breaks the grammar, and words that back each other up look unimportant."
        return (
            f"{measures} {key} {limit}",
            f"{measures} {key} A gap also breaks the grammar.",
            f"{measures} Green is lost without it.",
        )

    def redraw(self) -> None:
        super().redraw()
        context, span = self.why.context if self.session.predictor else (), self.why.span
        self._start.refresh()
        self._close.setVisible(span != (0, len(self.why.context)))
        tried = (each for each in self._results() if not math.isnan(each.share))
        self._at = {position: each for each in tried for position in range(*each.span)}
        bars = min(len(self._results()), 10) + 1
        spare = self.height() / self.theme.zoom - 100 - 20 * bars
        self.chips.want_rows(max(1, int(spare // 43)))
        self.chips.show_tokens(self.session.vocabulary, context, len(context))
        strongest = max(self._at.values(), key=lambda each: abs(each.harm), default=None)
        if strongest and (strongest.span, context) != self._revealed:
            for position in (strongest.span[1] - 1, strongest.span[0]):
                self.chips.reveal(position)
            self._revealed = strongest.span, context

    def _style_for(self, position: int) -> ChipStyle:
        theme = self.theme
        if not (found := self._at.get(position)):
            return ChipStyle(theme.chip, theme.muted, " ")
        fill = blend(
            theme.chip,
            theme.positive if found.harm > 0 else theme.negative,
            min(1, abs(found.harm)),
        )
        share = (
            "<1%" if found.share < 0.01 else ">99%" if found.share > 0.99 else f"{found.share:.0%}"
        )
        return ChipStyle(fill, ink_on(fill), share if position == found.span[0] else " ")

    def _chip_tip(self, position: int) -> str:
        if not (found := self._at.get(position)):
            return self.chips.labels[position]
        return f"Without {self._name(found.span, 60)}: {percent(found.share)}"

    def _name(self, span: Span, most: int) -> str:
        vocabulary, tokens = self.session.vocabulary, self.why.context[slice(*span)]
        if len(tokens) == 1:
            return vocabulary.label(tokens[0])
        text = " ".join(vocabulary.text(tokens).split()) or "".join(map(vocabulary.label, tokens))
        return text if len(text) <= most else f"{text[: most * 2 // 3]}…{text[-most // 3 + 1 :]}"

    def draw(self, draw: Drawing, box: Box, found: Explanation) -> None:
        theme, results, whole = draw.theme, self._results(), own_standing(found)
        if not results:
            draw.note(box, self.why.problems.get("words", ""), anchor=0.5, size=13)
            return
        room = box.fitting(15) - 1
        room -= room < len(results)
        shown = sorted(
            sorted(results, key=lambda each: 0 if math.isnan(each.harm) else -abs(each.harm))[:room]
        )
        first, *rows = box.rows(len(shown) + 1 + (len(shown) < len(results)), 30)
        most = int(min(box.width * 0.55, 480) / _CHARACTER)
        labels = [self._name(each.span, most) for each in shown]
        width = max(
            [72, *(min(draw.width(each, mono=True) + 2, most * _CHARACTER) for each in labels)]
        )
        without, names, numbers, bars = box.columns(44, width, 54, -1, gap=6)
        longest = max([whole, *(each.share for each in results if each.share >= 0)]) or 1
        draw.text("whole text", names.right, first.y, theme.muted, 1)
        draw.text(percent(whole), numbers.right, first.y, anchor=1, bold=True)
        draw.bar(bars.at(first), whole / longest, theme.faint)
        for (span, share, _), label, row in zip(shown, labels, rows, strict=False):
            draw.text("without", without.left, row.y, theme.muted, size=11)
            draw.token(label, names.at(row))
            if not math.isnan(share):
                draw.text(percent(share), numbers.right, row.y, anchor=1)
                # What is lost or gained has the colour, and what remains is grey.
                colour = theme.positive if share < whole else theme.negative
                draw.bar(bars.at(row), max(share, whole) / longest, colour)
                draw.bar(bars.at(row), min(share, whole) / longest, theme.faint)
                opening = partial(self._open, span) if len(range(*span)) > 1 else None
                tip = f"Without {self._name(span, 90)}\n{percent(whole)} becomes {percent(share)}."
                draw.spot(
                    row,
                    f"Without {span[0]} to {span[1]}",
                    tip + " Click to open it." * bool(opening),
                    opening,
                )
        if rest := len(results) - len(shown):
            draw.note(rows[-1], f"The other {rest} matter less, and are on the chips.", size=10.5)
