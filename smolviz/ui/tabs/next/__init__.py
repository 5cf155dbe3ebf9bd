"""The first tab: what comes next, the last pick, and the roll."""

from smolviz.sampling.prediction import MOST_CANDIDATES
from smolviz.session.events import Change
from smolviz.session.view import FEWEST_BARS
from smolviz.ui.panels.find import FindPanel
from smolviz.ui.panels.last_pick import LastPickPanel
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.tabs.next.chart import NextChartPanel
from smolviz.ui.tabs.next.roll import RollPanel
from smolviz.ui.widgets.basics import Switch, column, framed, label, row, rule
from smolviz.ui.widgets.number_field import NumberField


class NextTokenPanel(Panel):
    follows = Change.VIEW | Change.SELECTION | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, change = self.theme, self.session.change_view
        self._last = framed(row(theme, rule(vertical=True), (LastPickPanel(context), 1), gap=12))
        charts = row(theme, (NextChartPanel(context), 11), (self._last, 9), gap=10)
        limits = FEWEST_BARS, MOST_CANDIDATES
        self._bars = NumberField(
            self.session.notices, "Bars", "How many tokens the charts list.", limits, self._set_bars
        )
        self._bars.setFixedWidth(theme.px(38))
        tip = "Give each tenfold step the same width, so that tiny chances can be seen."
        self._log = Switch("Log scale", tip, lambda on: change(log_scale=on))
        tip = "Show how each score becomes a chance."
        self._math = Switch("Show the math", tip, lambda on: change(show_math=on))
        options = row(
            theme,
            (FindPanel(context), 1),
            label("Bars", "small"),
            self._bars,
            self._log,
            self._math,
        )
        footer = framed(options)
        self._roll = RollPanel(context)
        self.setLayout(column(theme, (charts, 1), self._roll, footer, gap=4))
        footer.setVisible(not context.presenting)

    def _set_bars(self, count: int) -> None:
        if not self.bench.lessons.lesson:
            self.context.preferences.bars = count
        self.session.change_view(bars=count)

    def redraw(self) -> None:
        view = self.session.view
        self._bars.show_value(view.bars)
        self._log.setChecked(view.log_scale)
        self._math.setChecked(view.show_math)
        has_pick = self.session.history.steps or self.session.selected is not None
        needed = 1000 if view.show_math else 430 if has_pick else 600
        self._last.setVisible(self.width() >= self.theme.px(needed))
        self._roll.setVisible(self.height() >= self.theme.px(270))
