"""Many picks from the current distribution, observed beside expected."""

from smolviz.analysis.tables import picks_table
from smolviz.formatting import counted, percent
from smolviz.parsing import Option
from smolviz.sampling.tally import MOST_PICKS, Tally, likely_range, tally
from smolviz.session.events import Change
from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.sampling import sampling_pane
from smolviz.ui.panels.token_menu import menu_for_bars
from smolviz.ui.panels.tokens import TokensPanel
from smolviz.ui.widgets.buttons import Button, Choices
from smolviz.ui.widgets.layouts import card, column, row, scrolling
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import Caption, label

_COUNTS = (1, 10, 100, 1000, MOST_PICKS)
_COUNT = Option("picks", 1000, (1, MOST_PICKS), "Any number up to a million.")
_AXIS_ENDS = (0.1, 0.2, 0.4, 0.6, 0.8, 1)


class PicksTab(TabPanel):
    """The text over the dial and one chart of counts."""

    title = "1,000 picks"
    tip = "Draw the next token many times without moving on."
    follows = (
        Change.NEXT | Change.SETTINGS | Change.VIEW | Change.LOADING | Change.NOTICE | Change.PICKS
    )

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._tallies: list[Tally] = []
        options = ((f"{count:,}", f"Draw {counted(count, 'time')}.") for count in _COUNTS)
        self._choices = Choices(options, lambda index: self._draw(_COUNTS[index]))
        self._count = NumberField(self.session.notices, "Number of picks", _COUNT, self._draw)
        self._count.setFixedWidth(theme.px(72))
        self._title = Caption(theme, size=15, bold=True)
        hint = Caption(theme)
        hint.say(
            "Blue: how often it came up.  Grey: expected.  Line: where 95 in 100 such experiments "
            "land.",
            "Blue: observed.  Grey: expected.  Line: the range that chance allows.",
        )
        tip = "How often each token came up, beside what its chance leads one to expect."
        why = menu_for_bars(self.bench, chart := BarChart(theme))
        self.chart = figure(context, chart, "Repeated picks", tip, self._captions, why)
        export = Button("Export picks…", "Save these counts as a table.", self._ask_where, "quiet")
        controls = row(
            theme, label("Draw", "small"), *self._choices.buttons, self._count, None, export, gap=2
        )
        counts = card(theme, self._title, hint, (scrolling(self.chart), 1), controls)
        lower = Panes(context, "picks lower", sampling_pane(context), (counts, 1))
        panes = Panes(context, "picks", TokensPanel(context), (lower, 1), vertical=True)
        self.setLayout(column(theme, panes))

    def _draw(self, count: int) -> None:
        self.session.change_view(picks=count)

    def _captions(self) -> list[str]:
        text, about = caption(self.session)
        return [text, f"{about} · {counted(self.session.view.picks, 'pick')}"]

    def _ask_where(self) -> None:
        table = picks_table(self.session.vocabulary, self._tallies, self.session.settings.off)
        ask_to_export(self.context, self, "picks", table)

    def redraw(self) -> None:
        session, count, rolls = self.session, self.session.view.picks, self.bench.picks.rolls
        self._count.show_value(count)
        self._choices.show_chosen(_COUNTS.index(count) if count in _COUNTS else None)
        self._title.say(f"The same draw, {counted(count, 'time')}")
        if why := self.why_empty():
            self._tallies = []
            self.chart.show_nothing(why)
        elif session.distribution and rolls is not None:
            self._tallies = tally(session.distribution, rolls, self.bar_count, session.watched)
            bars = [self._bar(each, count) for each in self._tallies]
            reach = max(max(bar.share, *(bar.likely or ())) for bar in bars)
            top = next((end for end in _AXIS_ENDS if end >= reach), 1)
            self.chart.show_content(Content(bars, ("chance", "expected", "came up"), top=top))

    def _bar(self, counts: Tally, count: int) -> Bar:
        (candidate, expected, observed), token = counts, counts.candidate.token
        low, high = likely_range(count, candidate.probability)
        name = "others" if token is None else self.session.vocabulary.label(token)
        tip = f"{name}\nObserved {observed:,}, expected {expected:,.1f}\n"
        tip += f"95% range: {low:,} to {high:,}"
        return Bar(
            name,
            observed / count,
            f"{observed:,}",
            "others" if token is None else "plain",
            candidate.probability,
            tip=tip,
            cells=(percent(candidate.probability), f"{expected:,.{1 if expected < 1000 else 0}f}"),
            likely=(low / count, high / count),
            token=token,
        )


TAB = PicksTab
