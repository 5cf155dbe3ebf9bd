"""Many picks from the current distribution, observed beside expected."""

from functools import partial

from smolviz.analysis.tables import picks_table
from smolviz.formatting import counted, percent
from smolviz.sampling.prediction import Floats
from smolviz.sampling.tally import MOST_PICKS, Tally, likely_range, sorted_rolls, tally
from smolviz.session.events import Change
from smolviz.ui.charts.bar_layout import Bar
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.widgets.basics import Button, Caption, Choices, column, label, row, scrolling
from smolviz.ui.widgets.number_field import NumberField

_COUNTS = (1, 10, 100, 1000, MOST_PICKS)


class PicksPanel(Panel):
    follows = Change.NEXT | Change.SETTINGS | Change.VIEW | Change.LOADING | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._wanted = self._rolled = (0, 0)  # a seed and a count
        self._rolls: Floats = sorted_rolls(0, 0)
        self._tallies: list[Tally] = []
        options = ((f"{count:,}", f"Draw {counted(count, 'time')}.") for count in _COUNTS)
        self._choices = Choices(options, lambda index: self._draw(_COUNTS[index]))
        self._count = NumberField(
            self.session.notices,
            "Number of picks",
            "Any number up to a million.",
            (1, MOST_PICKS),
            self._draw,
        )
        self._count.setFixedWidth(theme.px(72))
        self._title = Caption(theme, size=15, bold=True)
        self._hint = Caption(theme)
        tip = "How often each token came up, beside what its chance leads one to expect."
        self.chart = figure(
            context, BarChart(theme, value_room=76), "Repeated picks", tip, self._captions
        )
        export = Button("Export picks…", "Save these counts as a table.", self._ask_where, "quiet")
        controls = row(
            theme, label("Draw", "small"), *self._choices.buttons, self._count, None, export, gap=4
        )
        self.setLayout(
            column(theme, self._title, self._hint, (scrolling(self.chart), 1), controls, gap=3)
        )

    def _draw(self, count: int) -> None:
        self.session.change_view(picks=count)

    def _captions(self) -> list[str]:
        text, about = caption(self.session)
        return [text, f"{about} · {counted(len(self._rolls), 'pick')}"]

    def _ask_where(self) -> None:
        table = list(picks_table(self.session.vocabulary, self._tallies))
        ask_to_export(self.context, self, "picks", table)

    def _keep_rolls(self, made_for: tuple[int, int], rolls: Floats) -> None:
        if made_for == self._wanted:
            self._rolled, self._rolls = made_for, rolls
            self.session.emit(Change.VIEW)

    def redraw(self) -> None:
        session, count = self.session, self.session.view.picks
        self._count.show_value(count)
        self._choices.show_chosen(_COUNTS.index(count) if count in _COUNTS else None)
        self._title.say(f"The same draw, {counted(count, 'time')}")
        self._hint.say_first_that_fits(
            "Bar: how often it came up.  Tick: expected.  Line: where 95 in 100 such experiments "
            "land.",
            "Bar: observed.  Tick: expected.  Line: the range that chance allows.",
        )
        if (wanted := (session.settings.seed, count)) != self._wanted:
            self._wanted = wanted
            self.bench.disk.run(
                "rolls", partial(sorted_rolls, *wanted), partial(self._keep_rolls, wanted)
            )
        if why := self.why_empty():
            self._tallies = []
            self.chart.show_nothing(why)
        elif session.distribution and self._rolled == wanted:
            self._tallies = tally(
                session.distribution, self._rolls, self.bar_count, session.watched
            )
            self.chart.show_bars(self._bars(count), headings=("chance", "expected"))

    def _bars(self, count: int) -> list[Bar]:
        ranges = [likely_range(count, each.candidate.probability) for each in self._tallies]
        most = max(*(high for _, high in ranges), *(each.observed for each in self._tallies))
        bars = []
        for (candidate, expected, observed), (low, high) in zip(self._tallies, ranges, strict=True):
            token = candidate.token
            name = "others" if token is None else self.session.vocabulary.label(token)
            tip = (
                f"{name}\nObserved {observed:,}, expected {expected:,.1f}\n95% range: {low:,} to "
                f"{high:,}"
            )
            cells = percent(candidate.probability), f"{expected:,.{1 if expected < 1000 else 0}f}"
            bars.append(
                Bar(
                    name,
                    observed / most,
                    f"{observed:,}",
                    "others" if token is None else "plain",
                    expected / most,
                    tip=tip,
                    cells=cells,
                    likely=(low / most, high / most),
                )
            )
        return bars
