"""How many weights there are, and where."""

from PySide6.QtWidgets import QLayout

from smolviz.analysis.trace import LLAMA_3_8B, llama_weight_counts
from smolviz.formatting import file_size, percent
from smolviz.session.features.inside import Findings
from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.page import FindingsPanel
from smolviz.ui.widgets.layouts import column, framed
from smolviz.ui.widgets.text import Caption

_PARTS = {
    "embeddings": "The tables that turn ids into numbers, and numbers back into scores.",
    "attention": "Where tokens read from each other.",
    "feed-forward": "Where each token works on its own.",
    "norms": "A few numbers per layer that keep the state at a steady size.",
}


class WeightsPanel(FindingsPanel):
    """The share of each part, beside that in a large model."""

    page = "weights"

    def build(self) -> QLayout:
        theme = self.theme
        self.names = [Caption(theme, size=13, bold=True) for _ in range(2)]
        self.totals = [Caption(theme) for _ in range(2)]
        self.charts = [
            figure(
                self.context,
                BarChart(theme, tokens=False),
                name,
                "The share of the weights in each part.",
                self.captions,
            )
            for name in ("Weights of this model", "Weights of Llama 3 8B")
        ]
        sides = [
            column(theme, *parts, gap=2, margins=(0, 8, 0, 0))
            for parts in zip(
                self.names, self.totals, ((chart, 1) for chart in self.charts), strict=True
            )
        ]
        panes = ((framed(side), 1) for side in sides)
        return column(theme, Panes(self.context, "weights", *panes, ruled=True))

    def show_findings(self, findings: Findings, token: str) -> None:
        assert findings.weights and self.session.model
        self.title.say("A model is a file of numbers")
        self.about.setText(
            "The numbers are called weights, and training sets them. These are counted from the "
            "loaded model; Llama 3's are worked out from its published shape."
        )
        models = (
            (self.session.model.title, findings.weights),
            ("Llama 3 8B", llama_weight_counts(LLAMA_3_8B)),
        )
        for index, (name, counts) in enumerate(models):
            total = sum(counts.values())
            self.names[index].say(name)
            size = f"{total:,} weights, {file_size(4 * total)}"
            self.totals[index].say(f"{size} at 4 bytes each", size)
            bars = [
                Bar(
                    part,
                    counts[part] / total,
                    percent(counts[part] / total),
                    tip=f"{counts[part]:,} weights\n{about}",
                )
                for part, about in _PARTS.items()
            ]
            self.charts[index].show_content(Content(bars))
