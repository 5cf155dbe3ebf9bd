"""A token's row of the embedding table, and the rows most like it."""

import math

import numpy as np
from PySide6.QtWidgets import QLayout

from smolviz.session.features.inside import Findings
from smolviz.ui.charts.bar_content import Bar, Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.charts.heat_map import HeatMap
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.page import FindingsPanel
from smolviz.ui.widgets.layouts import column, framed, scrolling
from smolviz.ui.widgets.text import Caption, label


class EmbeddingPanel(FindingsPanel):
    """The row as a grid of colours, beside its nearest tokens."""

    page = "embedding"

    def build(self) -> QLayout:
        theme = self.theme
        grid = HeatMap(theme, "", "", [theme.accent, theme.card, theme.pick])
        grid.show_as_grid()
        tip = "One square for each number: red is positive, blue negative."
        self.map = figure(self.context, grid, "Embedding", tip, self.captions)
        tip = "The tokens whose rows point most nearly the same way. 1 would be exactly the same."
        self.chart = figure(self.context, BarChart(theme), "Nearest tokens", tip, self.captions)
        self._numbers = Caption(theme)
        left = column(
            theme,
            label("Its row: red above 0, blue below", "subtitle"),
            (self.map, 1),
            self._numbers,
            gap=2,
        )
        right = column(
            theme, label("The most similar rows", "subtitle"), (scrolling(self.chart), 1), gap=2
        )
        panes = Panes(self.context, "embedding", (framed(left), 1), (framed(right), 1), ruled=True)
        return column(theme, panes)

    def show_findings(self, findings: Findings, token: str) -> None:
        assert findings.embedding
        values, nearest = findings.embedding
        self.title.say(f"{token} becomes {len(values):,} numbers")
        self.about.setText(
            f"Its id selects row {findings.context[-1]:,} of a table. Tokens that are used alike "
            "end up with similar rows. Click another chip to see its row."
        )
        width = max(
            each for each in range(1, math.isqrt(len(values)) + 1) if len(values) % each == 0
        )
        reach = float(np.quantile(np.abs(values), 0.98)) or 1
        self.map.show_values(values.reshape(width, -1), (-reach, reach))
        numbers = [f"{value:.3f}" for value in values[:12]]
        self._numbers.say(*(", ".join([*numbers[:count], "and so on"]) for count in (12, 8, 5, 3)))
        name = self.session.vocabulary.label
        bars = [
            Bar(name(each), cosine, f"{cosine:.2f}", tip=f"Id {each}\nCosine {cosine:.4f}")
            for each, cosine in nearest[: self.bar_count]
        ]
        self.chart.show_content(Content(bars, ("cosine",), "number"))
