"""The live chart of the coming token."""

import math

from smolviz.formatting import exponential, percent
from smolviz.parsing import Option
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.sampling.records import shortlist
from smolviz.session.events import Change
from smolviz.session.view import FEWEST_BARS
from smolviz.text import quoted_end
from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.candidates import candidate_chart
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.find import FindPanel
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.token_menu import menu_for_bars
from smolviz.ui.widgets.buttons import Switch
from smolviz.ui.widgets.layouts import column, framed, row, scrolling
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import Caption, label

_KEY = (
    "Blue: the chance with your settings. Grey: the model's own chance, before any setting. "
    "Click a bar to force it, or right-click to ask why or to ban it.",
    "Blue: chance with your settings. Grey: the model's own, before them. Click to force.",
    "Blue: with your settings. Grey: the model's own, before them.",
)
MATH_WIDTH = 420
_BARS = Option("bars", 10, (FEWEST_BARS, MOST_CANDIDATES), "How many tokens the charts list.")


class NextChartPanel(Panel):
    """The chances for the coming token, over the options for showing them."""

    follows = (
        Change.NEXT | Change.SETTINGS | Change.VIEW | Change.LOADING | Change.NOTICE | Change.WORD
    )

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, change = self.theme, self.session.change_view
        why = menu_for_bars(self.bench, chart := BarChart(theme))
        self.chart = figure(context, chart, "What comes next?", _KEY[0], more=why)
        self.chart.chosen.connect(self._force)
        self.chart.hovered.connect(self.bench.lookahead.hover)
        self._drawn: Distribution | None = None
        self._watched: tuple[int, ...] = ()
        self._scrolled = False
        self._title, self._hint = Caption(theme, size=15, bold=True), Caption(theme, lines=2)
        self._end = Caption(theme, size=13, anchor=1)
        head = row(theme, (self._title, 4), (self._end, 3), gap=0)
        self._scroll = scrolling(self.chart)
        self._find = FindPanel(context)
        self._bars = NumberField(self.session.notices, "Bars", _BARS, self._set_bars)
        self._bars.setFixedWidth(theme.px(36))
        tip = "Give each tenfold step the same width, so that tiny chances can be seen."
        self._log = Switch("Log scale", tip, lambda on: change(log_scale=on))
        tip = "Show how each score becomes a chance."
        self._math = Switch("Show the math", tip, lambda on: change(show_math=on))
        bars = framed(row(theme, label("Bars", "small"), self._bars, gap=4))
        lines = row(theme, self._find, bars, None), row(theme, self._log, self._math, None)
        self.options = framed(column(theme, None, *lines, gap=6))
        self.setLayout(column(theme, head, self._hint, (self._scroll, 1), self.options, gap=0))
        if context.presenting:
            bars.hide()

    def _set_bars(self, count: int) -> None:
        if not self.bench.lessons.lesson:
            self.context.preferences.bars = count
        self.session.change_view(bars=count)

    def _force(self, token: int) -> None:
        if self._drawn and self._drawn.prediction is getattr(
            self.session.distribution, "prediction", None
        ):
            self.bench.player.press(token)

    def redraw(self) -> None:
        session, view = self.session, self.session.view
        self.setMinimumWidth(self.theme.px(MATH_WIDTH) if view.show_math else 0)
        title = "What comes next?"
        if self.context.filling.target:  # The chips are out of sight.
            title = f"What comes after {quoted_end(session.history.transcript().text(), 80)}?"
        self._title.say(title)
        self._bars.show_value(view.bars)
        self._log.setChecked(view.log_scale)
        self._math.setChecked(view.show_math)
        distribution = session.distribution
        self._say_end(None if session.hidden else distribution)
        if session.hidden and (distribution or not self.why_empty()):
            self._hint.say("Guess first.")
            self.chart.show_nothing("Which token would you pick?\nPress Reveal to see the chances.")
        elif distribution:
            moved = not self._drawn or self._drawn.prediction is not distribution.prediction
            self._drawn = distribution
            self._explain(distribution)
            self.chart.show_content(self._content(distribution))
            self._reveal_watched(moved)
        elif why := self.why_empty():
            self.chart.show_nothing(why)

    def _say_end(self, distribution: Distribution | None) -> None:
        self._end.setVisible(self.session.history.prompt.chat)
        if self.bench.chat.has_ended:
            self._end.say("the reply has ended", "ended", colour=self.theme.second)
        elif distribution and (end := self.session.end_token) is not None:
            chance, own = (
                percent(float(distribution.probabilities[end])),
                percent(float(distribution.prediction.probabilities([end])[0])),
            )
            self._end.say(
                f"end token {chance}, the model's own {own}",
                f"end token {chance}",
                f"end {chance}",
                colour=self.theme.second,
            )
        elif self.session.hidden or self.why_empty():
            self._end.say("")

    def _reveal_watched(self, moved: bool) -> None:
        """A token that was just found or pinned may be below the bars in view."""
        new = [token for token in self.session.watched if token not in self._watched]
        self._watched = self.session.watched
        if moved and self._scrolled:
            self._scrolled = False
            self._scroll.verticalScrollBar().setValue(0)
        elif new and not moved:
            self._scrolled = True
            self.chart.resize(self.chart.size().expandedTo(self.chart.minimumSize()))
            row = self.chart.row_rect([bar.key for bar in self.chart.bars].index(new[0]))
            self._scroll.ensureVisible(0, round(row.center().y()), 0, round(row.height()))

    def _content(self, distribution: Distribution) -> Content:
        session, top = self.session, self.bar_count
        candidates = shortlist(distribution, top, session.watched)
        whole = session.whole_next.under(session.settings)
        content = candidate_chart(session, candidates, top, pinned=session.watched, whole=whole)
        if not session.view.show_math:
            return content
        penalised = distribution.scores is not distribution.prediction.logits
        headings = (
            ("biased" if distribution.settings.bias else "penalised") if penalised else "logit",
            "÷ T",
            "exp",
            "chance",
        )
        bars = [bar._replace(cells=_working(distribution, bar)) for bar in content.bars]
        return content._replace(bars=bars, headings=headings, optional_cells=False)

    def _explain(self, distribution: Distribution) -> None:
        with_math, temperature = self.session.view.show_math, distribution.settings.temperature
        if self._find.note:
            self._hint.say(
                self._find.note, self._find.note.partition(", by the")[0], colour=self.theme.second
            )
        elif with_math and temperature:
            total = exponential(distribution.log_total)
            self._hint.say(
                f"Chance = exp(logit ÷ {temperature:g}) ÷ {total}, the total for all tokens kept."
            )
        elif with_math:
            self._hint.say("At temperature 0 nothing is divided: the top score simply wins.")
        else:
            self._hint.say(*_KEY)


def _working(distribution: Distribution, bar: Bar) -> tuple[str, str, str]:
    temperature = distribution.settings.temperature
    if bar.key is None:
        if not temperature or not bar.share:
            return "", "", ""
        return "", "", exponential(distribution.log_total + math.log(bar.share))
    score = float(distribution.scores[bar.key])
    if not temperature:
        return _short(score), "–", "–"
    scaled = _short(score / temperature) if temperature >= 0.01 else f"{score / temperature:.3g}"
    return _short(score), scaled, exponential(score / temperature)


def _short(score: float) -> str:
    """DRY's penalty grows without bound."""
    return f"{score:{'.2f' if abs(score) < 10_000 else '.0e'}}"
