"""Each model's tokens, chances and continuation, with the same settings."""

from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtWidgets import QPlainTextEdit

from smolviz.formatting import counted
from smolviz.model.engines.engine import Context
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.records import shortlist
from smolviz.session.events import Change
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.candidates import candidate_chart
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.token_menu import menu_for_bars
from smolviz.ui.widgets.chips import Chips, ChipStyle
from smolviz.ui.widgets.layouts import column, framed, scrolling
from smolviz.ui.widgets.text import Caption, described

if TYPE_CHECKING:
    from smolviz.model.model import Model


class _Side:
    def __init__(self, context: PanelContext, which: str) -> None:
        theme = context.theme
        self._session = context.bench.session
        self._model_title, self._is_first = "", which == "first"
        self.title = Caption(theme, size=14, bold=True)
        chips = Chips(theme, lambda _: ChipStyle(theme.chip, theme.ink), size=13)
        self.chips = figure(
            context,
            chips,
            f"Tokens of the {which} model",
            "How this model cuts the text.",
            self._captions,
        )
        tip = "What this model expects next."
        chart, name = BarChart(theme), f"Next token of the {which} model"
        why = menu_for_bars(context.bench, chart) if self._is_first else None
        self.chart = figure(context, chart, name, tip, self._captions, why)
        tip = "How this model goes on, with the same settings and seed."
        self.text = described(
            QPlainTextEdit(readOnly=True), f"Continuation by the {which} model", tip
        )
        self.text.setObjectName("small")
        self.text.setPlaceholderText("Its continuation appears here.")
        self.text.setFixedHeight(theme.px(46 if context.presenting else 66))
        self.pane = framed(
            column(theme, self.title, self.chips, (scrolling(self.chart), 1), self.text, gap=3)
        )

    def _captions(self) -> list[str]:
        settings = self._session.settings  # Parts are switched off in the first model alone.
        settings = settings if self._is_first else replace(settings, off="")
        text, about = caption(self._session, model=self._model_title, settings=settings.describe())
        return [text, f"{'First' if self._is_first else 'Second'}: {about}"]

    def show(
        self, model: Model | None, title: str, context: Context, continuation: list[int]
    ) -> None:
        vocabulary = model.tokenizer if model else Vocabulary(0)
        self._model_title = title if model else ""
        off = self._session.settings.off
        title = self._model_title + f", {off} off" * bool(off and self._is_first)
        self.title.say(f"{title}, {counted(len(context), 'token')}" if model else "", title)
        self.chips.show_tokens(vocabulary, context if model else (), len(context))
        text = ""
        if model and continuation:  # The text's last words show what this is.
            text = f"…{vocabulary.text([*context[-4:], *continuation])}".replace("\n", "↵")
        if text != self.text.toPlainText():
            self.text.setPlainText(text)

    def show_chances(
        self, model: Model | None, distribution: Distribution | None, top: int, why: str
    ) -> None:
        if model and distribution:
            candidates = shortlist(distribution, top)
            content = candidate_chart(self._session, candidates, top, vocabulary=model.tokenizer)
            bars = [bar._replace(key=None) for bar in content.bars]
            self.chart.show_content(content._replace(bars=bars))
        elif why:
            self.chart.show_nothing(why)


class NextTokenPanel(Panel):
    """The two models, side by side."""

    follows = Change.COMPARE | Change.NEXT | Change.SETTINGS | Change.VIEW | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.sides = _Side(context, "first"), _Side(context, "second")
        sides = Panes(
            context, "compare sides", *((side.pane, 1) for side in self.sides), ruled=True
        )
        self.setLayout(column(self.theme, sides))

    def redraw(self) -> None:
        session, compare = self.session, self.bench.compare
        first = session.predictor.model if session.predictor else None
        second, titles = compare.slot.model, compare.titles()
        self.sides[0].show(first, titles[0], session.history.context, compare.continuations[0])
        self.sides[1].show(second, titles[1], compare.context, compare.continuations[1])
        tallest = max(side.chips.row_count for side in self.sides)  # It keeps the charts level.
        for side in self.sides:
            side.chips.want_rows(2 if self.height() > self.theme.px(490) else 1, least=tallest)
        self.sides[0].show_chances(first, session.distribution, self.bar_count, self.why_empty())
        waiting = "Waiting for the model…" if compare.slot.loading else "No second model is loaded."
        why = compare.problem or (
            "Reading the text…" if compare.next.progress else "" if second else waiting
        )
        self.sides[1].show_chances(
            second, compare.next.under(compare.settings), self.bar_count, why
        )
