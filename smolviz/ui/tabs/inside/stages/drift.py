"""One token in two texts: the same row at first, and then two different states."""

import math
from functools import partial

import numpy as np

from smolviz.analysis.inside.embedding import Drift, cosine
from smolviz.formatting import signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.small_plot import small_plot
from smolviz.ui.panels.figures import caption
from smolviz.ui.panels.view_field import ViewField
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.layouts import Part, column, row

_STOPS = 4


class DriftPanel(StagePanel):
    """Two fields, the states side by side, and their similarity by layer."""

    name = "In context"
    tip = "How the words around a token change its state."
    figure_name = "One token in two texts"
    roomy = 1000, 200

    def body(self) -> Part:
        tip = "Give the two texts a word in common. Only what comes before it can change it."
        names = {"first_text": "First text", "second_text": "Second text"}
        self._fields = [ViewField(self.session, key, name, tip) for key, name in names.items()]
        self.canvas.setMinimumHeight(self.theme.px(100))
        return column(self.theme, row(self.theme, *self._fields), (self.canvas, 1), gap=3), 1

    def redraw(self) -> None:
        super().redraw()
        for field in self._fields:
            field.refresh()

    def captions(self) -> list[str]:
        view = self.session.view
        return [
            f"{view.first_text}  |  {view.second_text}",
            caption(self.session, about="states")[1],
        ]

    def heading(self, scene: Scene) -> Heading:
        found = scene.inside.detail.result
        return (
            f"{scene.quote(found.token) if isinstance(found, Drift) else 'One token'} in two texts",
            "Both start from the same row. Attention then brings in the words before it, and the "
            "two states drift apart.",
            "The same row at first; then the states drift apart.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, found = draw.theme, scene.inside.detail.result
        if not isinstance(found, Drift):
            draw.note(box, scene.inside.detail.problem, anchor=0.5, size=13)
            return
        left, plot = box.columns(-3, -2, gap=24)
        similarities, (one, other) = cosine(*found.states).tolist(), found.states
        stops = sorted(set(np.linspace(0, scene.shape.layers, _STOPS).round().astype(int).tolist()))
        title, *rows, foot = left.rows(4, 46)
        names, *columns = left.columns(68, *[-1] * len(stops))
        for words, line in zip(
            ("First text", "Second text", "Similarity"), (*rows, foot), strict=True
        ):
            draw.note(names.at(line), words, anchor=1)
        for done, place in zip(stops, columns, strict=True):
            when = f"Layer {done}" if done else "Embedding"
            draw.note(place.at(title), when, anchor=0.5)
            for index, line in enumerate(rows):
                draw.strip(
                    place.at(line).thin(34), found.states[index, done], f"{when}, text {index + 1}"
                )
            draw.text(signed(similarities[done]), place.x, foot.y, anchor=0.5, size=13, bold=True)
            draw.spot(
                place.at(foot),
                f"Similarity at {when}",
                partial(sums.cosine, one[done], other[done]),
            )
        title, plot = plot.split_top(17)
        draw.note(title, "Similarity of the two states (cosine)")
        limits = min(0.8, math.floor(min(similarities) * 5) / 5), 1
        for done, (_, place) in enumerate(
            small_plot(draw, plot, similarities, limits, "layers passed", theme.ink)
        ):
            draw.spot(place, f"After {done} layers", partial(sums.cosine, one[done], other[done]))
