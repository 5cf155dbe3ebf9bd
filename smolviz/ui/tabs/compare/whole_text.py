"""The text coloured by which model expected it more, and the places where they differ most."""

import re
from functools import partial

from PySide6.QtGui import QColor

from smolviz.analysis.compare.table import columns_for, rows_of
from smolviz.analysis.table import Table
from smolviz.formatting import percent, signed
from smolviz.session.events import Change
from smolviz.session.features.compare.whole_text import Compared
from smolviz.text import quoted_end
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.theme.colours import blend
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.chips import Chips, ChipStyle
from smolviz.ui.widgets.layouts import column, framed, row
from smolviz.ui.widgets.text import Caption

_LONGER = "The command smolviz score takes a text of any length."
_FULL_COLOUR = 4  # bits
_KEY = (
    "Under each token: the second model's surprisal less the first's, in bits. Green: the second "
    "expected it more. Purple: less. Click one.",
    "Second's surprisal less the first's, in bits. Green: the second expected it more. Purple: "
    "less.",
)


class WholeTextPanel(Panel):
    """The two losses over the chips, and three charts under them."""

    follows = Change.COMPARE | Change.TEXT | Change.SELECTION | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, self._whole = self.theme, self.bench.whole_text
        self._losses = [Caption(theme, size=13, bold=True) for _ in range(2)]
        self._likeness, key = Caption(theme), Caption(theme, size=12)
        key.say(*_KEY)
        self._export = Button("Export CSV…", "Save a row for each token.", self._ask_where, "quiet")
        self.chips = figure(
            context,
            Chips(theme, self._style_for, 13),
            "Both models on the text",
            _KEY[0],
            self._captions,
        )
        self.chips.chosen.connect(self.session.select)
        self.chips.tip_for = self._tip
        tip = (
            "KL divergence: how far the second model's chances are from the first's, over the "
            "whole vocabulary."
        )
        self.plot = figure(
            context,
            LinePlot(theme, "position", "bits"),
            "Difference along the text",
            tip,
            self._captions,
        )
        self.plot.clicked.connect(lambda position, _: self.session.select(round(position)))
        tip = "The tokens on which their surprisals differ most. Click one."
        self.most = figure(
            context,
            Canvas(theme, self._draw_most, (250, 200)),
            "Where they differ most",
            tip,
            self._captions,
        )
        tip = "Each model's own chances, just before the chosen token."
        self.both = figure(
            context,
            Canvas(theme, self._draw_both, (360, 200)),
            "What each expected",
            tip,
            self._captions,
        )
        self._plotted: object = None
        charts = Panes(
            context, "whole text charts", (self.plot, 7), (self.most, 5), (self.both, 8), ruled=True
        )
        text = framed(column(theme, key, (self.chips, 1), gap=0))
        panes = Panes(context, "whole text", text, (charts, 1), vertical=True, ruled=True)
        figures = (
            row(theme, *((each, 1) for each in self._losses)),
            row(theme, (self._likeness, 1), self._export),
        )
        self.setLayout(column(theme, *figures, (panes, 1), gap=0))

    @property
    def _found(self) -> Compared | None:
        found = self._whole.compared.result
        return found if found and found.context == self.session.history.context else None

    def _captions(self) -> list[str]:
        return [
            caption(self.session)[0],
            " · ".join(each.accessibleName() for each in (*self._losses, self._likeness)),
        ]

    def _ask_where(self) -> None:
        if found := self._found:
            table = Table(
                columns_for(True), partial(rows_of, self.session.vocabulary, found.found, True)
            )
            ask_to_export(self.context, self, "comparison", table)

    def _colour(self, gap: float) -> QColor:
        return self.theme.negative if gap > 0 else self.theme.positive

    def _style_for(self, position: int) -> ChipStyle:
        theme, both, gap = (
            self.theme,
            self._whole.both.result,
            self._found.gap(position) if self._found else None,
        )
        outline = (
            theme.ink if position == (both.position if both else self.session.selected) else None
        )
        if gap is None:
            return ChipStyle(theme.chip, theme.ink, "–", outline)
        fill = blend(theme.chip, self._colour(gap), 0.55 * min(1, abs(gap) / _FULL_COLOUR) ** 0.7)
        return ChipStyle(fill, theme.ink, signed(gap, 1), outline)

    def _tip(self, position: int) -> str:
        if not (found := self._found) or found.gap(position) is None:
            return ""
        _, bits, other, kl, _ = found.found[position]
        return f"Surprisal {bits:.2f} bits for the first model, and {other:.2f} for the second." + (
            f"\nKL divergence here: {kl:.3f} bits" if kl is not None else ""
        )

    def _why_no_text(self) -> str:
        history, why = self.session.history, self.why_empty()
        is_too_long = self.session.predictor and history.prompt.text.strip() and not history.context
        return f"{why} {_LONGER}" if is_too_long else why

    def redraw(self) -> None:
        theme, found, compare, context = (
            self.theme,
            self._found,
            self.bench.compare,
            self.session.history.context,
        )
        lines = [
            *(
                found.totals.losses(*compare.titles())
                if found and (found.is_whole or found.totals.tokens)
                else []
            ),
            "",
            "",
        ]
        for each, line, which, colour in zip(
            self._losses, lines, ("First", "Second"), (theme.accent, theme.second), strict=False
        ):
            each.say(
                line,
                re.sub(r" \([\d.]+ nats\)", "", line),
                f"{which}: {line.rpartition(': ')[2]}",
                colour=colour,
            )
        waiting = (
            "Waiting for the second model…"
            if compare.slot.loading
            else "No second model is loaded."
        )
        if found:
            self._likeness.say(
                found.totals.likeness()
                if found.is_whole
                else f"So far: {len(found.found):,} of {len(context):,} tokens…"
            )
        else:
            self._likeness.say(
                self._whole.compared.problem
                or self._why_no_text()
                or ("Reading the text…" if compare.slot.model else waiting)
            )
        self._export.setEnabled(bool(found and found.is_whole))
        self.chips.want_rows(max(2, (self.window_size.height() - 330) // 130))
        self.chips.show_tokens(self.session.vocabulary, context, len(context))
        both = self._whole.both.result
        position = both.position if both else self.session.selected
        if (state := (self._whole.compared.version, position)) != self._plotted:
            self._plotted = state
            self._plot(found, position)
            if position is not None and position < len(context):
                self.chips.reveal(position)
        self.most.refresh(state)
        self.both.refresh((self._whole.both.version, compare.titles()))

    def _plot(self, found: Compared | None, position: int | None) -> None:
        known = {
            at: each
            for at, each in enumerate(found.found if found else ())
            if each.other_bits is not None
        }
        if found and not found.shares_tokens:
            line = Line(
                "second's surprisal less the first's",
                list(known),
                [found.gap(at) or 0 for at in known],
                self.theme.ink,
            )
        else:
            line = Line(
                "KL divergence",
                list(known),
                [each.kl_bits or 0 for each in known.values()],
                self.theme.ink,
            )
        self.plot.show_lines([line], position)

    def _draw_most(self, draw: Drawing, box: Box) -> None:
        if not (found := self._found):
            return
        both, positions = (
            self._whole.both.result,
            found.most_different(min(12, box.fitting(19) - 1)),
        )
        title, *rows = box.rows(len(positions) + 1, 24)
        places, names, gaps = box.columns(40, -1, 48, gap=6)
        draw.text("Differ most", title.left, title.y, bold=True)
        draw.text("bits", gaps.right, title.y, draw.theme.muted, 1)
        for position, line in zip(positions, rows, strict=True):
            gap = found.gap(position) or 0
            if both and both.position == position:
                draw.rect(line, draw.theme.chip)
            draw.text(f"{position:,}", places.right, line.y, draw.theme.muted, 1)
            draw.token(
                self.session.vocabulary.label(found.context[position]), names.at(line), anchor=0
            )
            draw.text(signed(gap, 2), gaps.right, line.y, self._colour(gap), 1)
            draw.spot(
                line,
                f"Position {position}",
                self._tip(position),
                partial(self.session.select, position),
            )

    def _draw_both(self, draw: Drawing, box: Box) -> None:
        theme, both = draw.theme, self._whole.both.result
        if not both:
            draw.note(box, self._whole.both.problem, anchor=0.5, size=13)
            return
        shown = both.candidates[: box.fitting(19) - 2]
        real, shown = (
            shown[0],
            sorted(shown, key=lambda each: -max(each.first or 0, each.second or 0)),
        )
        title, head, *rows = box.rows(len(shown) + 2, 26)
        before = self.session.vocabulary.text(self.session.history.context[: both.position][-20:])
        draw.note(
            title,
            *(f"After {quoted_end(before, length)}" for length in (44, 28, 14)),
            colour=theme.ink,
            size=12,
        )
        names, *numbers, bars = box.columns(
            draw.label_room(each.label for each in shown), 50, 50, -1, gap=5
        )
        colours = theme.accent, theme.second
        for words, place, colour in zip(("first", "second"), numbers, colours, strict=True):
            draw.text(words, place.right, head.y, colour, 1)
        longest = max(max(each.first or 0, each.second or 0) for each in shown) or 1
        for candidate, line in zip(shown, rows, strict=True):
            if candidate is real:
                draw.rect(line, theme.chip)
                draw.spot(line, "The real token", "This is the token that the text has here.")
            draw.token(candidate.label, names.at(line))
            halves = bars.at(line).inset(0, 2).rows(2, 11)
            for chance, place, half, colour in zip(
                candidate[1:], numbers, halves, colours, strict=True
            ):
                draw.text("–" if chance is None else percent(chance), place.right, line.y, anchor=1)
                draw.fill(
                    half._replace(
                        width=max(1, half.width * (chance or 0) / longest), height=half.height - 1
                    ),
                    colour,
                )
