"""What the key/value cache saves."""

from smolviz.formatting import counted, file_size
from smolviz.session.events import Change
from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import Caption, label

_ABOUT = (
    "Attention needs a key and a value for every earlier token. They never change, so they are "
    "kept, and a new token costs one position's work."
)


class CostPanel(Panel):
    """The positions and the time that the cache spares."""

    follows = Change.NEXT | Change.INSIDE | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        tip = (
            "Positions that went through the layers for this prediction, and those that were "
            "reused."
        )
        self.positions = figure(
            context,
            BarChart(theme, tokens=False),
            "Positions in the last pass",
            tip,
        )
        self.size_line = Caption(theme, size=13)
        tip = "The same prediction, timed on this computer."
        self.times = figure(
            context,
            BarChart(theme, tokens=False),
            "Time with and without the cache",
            tip,
        )
        for chart in (self.positions, self.times):
            chart.setMinimumSize(theme.px(200), theme.px(54))
            chart.setMaximumHeight(theme.px(90))
        tip = "Run the current text from nothing, then only its last token."
        self._time = Button(
            "Time this step with and without the cache", tip, self.bench.inside.time_cache
        )
        heading = (
            label("The cache spares the model from rereading", "title"),
            label(_ABOUT, "muted", wrap=True),
        )
        parts = (
            (self.positions, 9),
            self.size_line,
            row(theme, self._time, None, margins=(0, 8, 0, 0)),
            (self.times, 9),
        )
        self.setLayout(column(theme, *heading, *parts, None, gap=3))

    def redraw(self) -> None:
        inside, predictor, cached = (
            self.bench.inside,
            self.session.predictor,
            self.session.next.cached,
        )
        self._time.setEnabled(bool(predictor) and not inside.is_timing)
        if predictor and cached:
            length, each = len(cached.context), predictor.model.engine.bytes_per_position
            counts = {"computed": cached.computed, "reused": length - cached.computed}
            bars = [
                Bar(name, count / length, counted(count, "position"))
                for name, count in counts.items()
            ]
            self.positions.show_content(Content(bars, axis="none"))
            held = (
                f"The cache holds {file_size(length * each)} for this text: {file_size(each)} a "
                "token."
            )
            self.size_line.say(
                held if each else "This export has no cache, so it rereads everything."
            )
        elif why := self.why_empty():
            self.positions.show_nothing(why)
            self.size_line.say("")
        if timing := inside.timing:
            times = {"with cache": timing.with_cache, "without": timing.without_cache}
            bars = [
                Bar(name, time / max(times.values()), f"{time * 1000:,.1f} ms")
                for name, time in times.items()
            ]
            self.times.show_content(Content(bars, axis="none"))
        else:
            self.times.show_nothing("Timing…" if inside.is_timing else "")
