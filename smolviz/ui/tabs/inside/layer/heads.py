"""All the heads at a glance, ordered by what they read from one token."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from smolviz.formatting import percent
from smolviz.sampling.prediction import Floats, best
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.grid import cross_out, layer_grid
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.buttons import Switch

_MOST_LISTED = 10


class HeadsPanel(StagePanel):
    """The tokens to choose from, a map of the heads, and the heads in order."""

    name = "All heads"
    tip = "Which heads read a token that you choose."
    figure_name = "Map of the heads"

    def controls(self) -> list[QWidget]:
        tip = "Leave it out of the list of tokens, and scale the others there to 100%."
        self._skip = Switch(
            "Set the first token aside", tip, lambda on: self.session.change_view(skip_first=on)
        )
        return [self._skip]

    def redraw(self) -> None:
        super().redraw()
        self._skip.setChecked(self.session.view.skip_first)

    def heading(self, scene: Scene) -> Heading:
        source, resting = scene.inside.source(scene.diagram), scene.trace.attention[..., 0].mean()
        return (
            f"How much {scene.own} reads {scene.quote_at(source)}",
            "Choose a token on the left, then a head. A head must spend all of its attention, and "
            f"rests it on the first token when it finds nothing: {resting:.0%} goes there.",
            "Choose a token, then a head. Idle heads rest on the first.",
            "Choose a token, then a head.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        tokens, grid, listed = box.columns(-2.4, -5, -2.6, gap=18)
        source = scene.inside.source(scene.diagram)
        weights = scene.trace.attention[..., source]
        self._draw_tokens(draw, tokens, scene, source)
        self._draw_map(draw, grid, scene, weights, scene.quote_at(source))
        title, *rows = listed.rows(min(_MOST_LISTED + 1, listed.fitting(16)), 26)
        draw.note(title, "The heads that read it most", "Read it most")
        names, numbers, bars = listed.columns(102, 44, -1, gap=4)
        for index, row in zip(best(weights.ravel(), len(rows)).tolist(), rows, strict=False):
            layer, head = divmod(index, scene.shape.heads)
            name, share = f"Layer {layer + 1}, head {head + 1}", float(weights[layer, head])
            if (layer, head) == (scene.layer, scene.head):
                draw.rect(row, draw.theme.chip)
            draw.text(name, names.left + 2, row.y, size=11.5)
            draw.text(percent(share), numbers.right, row.y, anchor=1)
            draw.bar(bars.at(row), share, draw.theme.accent)
            draw.spot(
                row, name, "Click to open this head.", partial(self._open, scene, layer, head)
            )

    def _open(self, scene: Scene, layer: int, head: int) -> None:
        scene.inside.choose_head(layer, head)
        self.session.change_view(inside="attention")

    def _draw_tokens(self, draw: Drawing, box: Box, scene: Scene, source: int) -> None:
        shares = scene.trace.attention.mean(axis=(0, 1), dtype=np.float64)
        first = int(self.session.view.skip_first and scene.position > 0)
        shares /= max(shares[first:].sum(), 1e-300)
        title, rest = box.split_top(17)
        room = min(_MOST_LISTED, rest.fitting(16))
        wanted = [source, *(first + best(shares[first:], room)).tolist()]
        shown = scene.tokens_shown([at for at in wanted if at >= first], room)
        aside = " without the first" * first
        folded = f", top {len(shown)} of {len(shares):,}" * (len(shown) + first < len(shares))
        draw.note(
            title, f"Mean of all heads{aside}{folded}", f"Mean{aside}{folded}", f"Mean{aside}"
        )
        names, numbers, bars = rest.columns(scene.name_room(draw, shown, 52) + 6, 46, -1, gap=4)
        for position, row in zip(shown, rest.rows(len(shown), 26), strict=True):
            if position == source:
                draw.rect(row, draw.theme.chip, draw.theme.muted)
            scene.draw_name(draw, names.at(row).inset(3, 0), position)
            draw.text(percent(shares[position]), numbers.right, row.y, anchor=1)
            draw.bar(bars.at(row), shares[position] / (shares[shown].max() or 1), draw.theme.accent)
            tip = (
                f"{scene.quote_at(position)}, position {position:,}. Click to order the heads by "
                "it."
            )
            draw.spot(
                row, f"Source {position}", tip, partial(self.session.change_view, source=position)
            )

    def _draw_map(
        self, draw: Drawing, box: Box, scene: Scene, weights: Floats, source: str
    ) -> None:
        theme, (title, rest) = draw.theme, box.split_top(17)
        key = "across, heads down. Full blue is 100%."
        draw.note(title, f"A square for each head: layers {key}", f"Layers {key}")
        fills = [
            [draw.tint(theme.accent, 0.06 + 0.94 * each) for each in layer]
            for layer in weights.tolist()
        ]
        squares = layer_grid(
            draw, rest, [str(head + 1) for head in range(scene.shape.heads)], fills
        )

        def about(layer: int, head: int) -> str:
            share = percent(float(weights[layer, head]))
            return (
                f"Layer {layer + 1}, head {head + 1} gives {share} to {source}. Click to open it."
            )

        for layer, column in enumerate(squares):
            for head, square in enumerate(column):
                opening = partial(self._open, scene, layer, head)
                draw.spot(
                    square, f"Square {layer + 1}.{head + 1}", partial(about, layer, head), opening
                )
        for layer, off in scene.off:
            if off is not None:
                cross_out(draw, squares[layer][off])
        draw.rect(squares[scene.layer][scene.head], None, theme.ink, 1, 1.5)
