"""The hidden state after each layer, and what each layer added."""

import numpy as np
from PySide6.QtWidgets import QLayout

from smolviz.session.features.inside import Findings
from smolviz.ui.charts.heat_map import HeatMap
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.page import FindingsPanel
from smolviz.ui.widgets.layouts import column


class LayersPanel(FindingsPanel):
    """A map of the state by layer, beside the size of each addition."""

    page = "layers"

    def build(self) -> QLayout:
        theme = self.theme
        heat_map = HeatMap(
            theme, "the state's numbers", "layer", [theme.accent, theme.card, theme.pick]
        )
        tip = "Each row is the state after one layer: red is positive, blue negative."
        self.map = figure(self.context, heat_map, "Hidden state by layer", tip, self.captions)
        plot = LinePlot(theme, "layer", "size added", log=True)
        tip = "The length of what each part adds to the state, on a log scale."
        self.plot = figure(self.context, plot, "What each layer adds", tip, self.captions)
        return column(
            theme, Panes(self.context, "layers", (self.map, 6), (self.plot, 5), ruled=True)
        )

    def show_findings(self, findings: Findings, token: str) -> None:
        assert findings.trace
        theme, trace = self.theme, findings.trace
        layers = range(1, len(trace.states))
        self.title.say(f"{len(layers)} layers each add to the numbers of {token}")
        self.about.setText(
            "Every layer adds two things: what attention read from earlier tokens, and what a "
            "feed-forward network made of it. The numbers grow, so each row has its own colour "
            "scale."
        )
        # A few huge values would wash out the rest, so a row's scale ignores its top 5%.
        scales = np.quantile(np.abs(trace.states), 0.95, axis=1, keepdims=True)
        self.map.show_values(trace.states / np.maximum(scales, 1e-30), (-1, 1))
        self.plot.show_lines(
            [
                Line(
                    "attention", layers, np.linalg.norm(trace.attention_added, axis=1), theme.accent
                ),
                Line(
                    "feed-forward",
                    layers,
                    np.linalg.norm(trace.feed_forward_added, axis=1),
                    theme.second,
                    True,
                ),
            ]
        )
