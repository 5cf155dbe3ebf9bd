"""Which earlier tokens this one reads. The prompt's chips are tinted from the same numbers."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QComboBox, QLayout

from smolviz.formatting import percent
from smolviz.sampling.prediction import best
from smolviz.session.features.inside import Findings, attention_shares
from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.charts.heat_map import HeatMap
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.page import FindingsPanel
from smolviz.ui.widgets.buttons import Switch, chooser
from smolviz.ui.widgets.layouts import column, framed, row, scrolling
from smolviz.ui.widgets.text import label

_LISTED = 8


def _offer(box: QComboBox, name: str, count: int, chosen: int) -> int:
    if box.count() != count + 1:
        box.clear()
        box.addItems(
            [f"All {name.lower()}s", *(f"{name} {number}" for number in range(1, count + 1))]
        )
    box.setCurrentIndex(chosen if chosen <= count else 0)
    return box.currentIndex()


class AttentionPanel(FindingsPanel):
    """The tokens that are read most, beside a map of all the heads."""

    page = "attention"

    def build(self) -> QLayout:
        theme, change = self.theme, self.session.change_view
        self._layer = chooser(
            "Layer", "One layer, or the mean of all.", ["All layers"], lambda at: change(layer=at)
        )
        self._head = chooser(
            "Head",
            "Each layer reads in several ways at once.",
            ["All heads"],
            lambda at: change(head=at),
        )
        tip = "Leave out the first token, and share out the rest to 100%."
        self._skip = Switch("Set the first token aside", tip, lambda on: change(skip_first=on))
        tip = (
            "How much each head reads from tokens other than the first. Click a square to look "
            "at it."
        )
        self.map = figure(
            self.context,
            HeatMap(theme, "layer", "head", [theme.chip, theme.accent]),
            "All heads",
            tip,
            self.captions,
        )
        self.map.clicked.connect(self._look_at)
        tip = "The tokens that are read most. Click one to follow its own attention."
        self.chart = figure(self.context, BarChart(theme), "Most read tokens", tip, self.captions)
        self.chart.chosen.connect(self._follow)
        left = column(theme, label("Read most", "subtitle"), (scrolling(self.chart), 1), gap=2)
        title = label("Heads that read past the first token", "subtitle")
        right = column(theme, title, (self.map, 1), gap=2)
        panes = Panes(self.context, "attention", (framed(left), 1), (framed(right), 1), ruled=True)
        return column(
            theme, (panes, 1), row(theme, self._layer, self._head, self._skip, None), gap=2
        )

    def _look_at(self, layer: float, head: float) -> None:
        heads, layers = self.map.values.shape
        if 1 <= round(layer) <= layers and 1 <= round(head) <= heads:
            self.session.change_view(layer=round(layer), head=round(head))

    def _follow(self, position: int) -> None:
        if position < len(self.session.history.context):
            self.session.select(position)

    def show_findings(self, findings: Findings, token: str) -> None:
        assert findings.trace
        view, weights = self.session.view, findings.trace.attention
        layers, heads, length = weights.shape
        self.title.say(f"What {token} reads, shown on the chips above")
        self.about.setText(
            f"A head must spend all its attention, and tends to rest it on the first token when it "
            f"finds nothing useful: {weights[..., 0].mean():.0%} goes there in all."
            if length > 1
            else "The first token has only itself to read. Click a later chip."
        )
        layer, head = (
            _offer(self._layer, "Layer", layers, view.layer),
            _offer(self._head, "Head", heads, view.head),
        )
        self._skip.setChecked(view.skip_first)
        chosen = QRectF(
            (layer or 1) - 0.5, (head or 1) - 0.5, 1 if layer else layers, 1 if head else heads
        )
        self.map.show_values(
            1 - weights[..., 0].T, (0, 1), (1, 1), chosen if layer or head else None
        )
        shares, name = attention_shares(findings.trace, view), self.session.vocabulary.label
        bars = [
            Bar(
                name(findings.context[at]),
                shares[at],
                percent(shares[at]),
                notes=(f"position {at:,}", f"at {at:,}"),
                key=at,
            )
            for at in best(shares, min(_LISTED, self.bar_count)).tolist()
            if shares[at] > 0
        ]
        self.chart.show_content(Content(bars))
