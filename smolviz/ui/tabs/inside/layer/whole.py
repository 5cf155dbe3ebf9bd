"""A whole layer: the state passes through, and gains two additions."""

from PySide6.QtGui import QColor

from smolviz.sampling.prediction import Floats
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.layer.attention import (
    draw_head,
    draw_head_buttons,
    draw_pushes,
)
from smolviz.ui.tabs.inside.layer.feed_forward import draw_network, draw_neurons
from smolviz.ui.tabs.inside.layer.matrix import draw_matrix
from smolviz.ui.tabs.inside.layer.page import LayerPanel
from smolviz.ui.tabs.inside.page import Heading
from smolviz.ui.tabs.inside.scene import Scene


class WholeLayerPanel(LayerPanel):
    """The state's line, over a box for each addition."""

    name = "Whole layer"
    tip = "The two things that a layer adds to a token's state."
    figure_name = "One layer"
    switches = "head", "feed-forward"
    roomy = 1160, 230

    def heading(self, scene: Scene) -> Heading:
        about = (
            f"A token's state is its {scene.shape.hidden:,} numbers. Each layer adds two things "
            "to it."
        )
        if scene.shape.parallel:
            about += " Both read it as it came in."
        if scene.layer in scene.shape.sliding:
            about += f" This one reads only the last {scene.shape.window:,} tokens."
        wordings = [about, "It adds two things to the state."]
        if not scene.is_hidden:
            before, after = (scene.diagram.rank(scene.followed, scene.layer + by) for by in (0, 1))
            moves = f"{scene.quote(scene.followed)} goes from rank {before:,} to {after:,}."
            wordings[:0] = [f"{about} As the next token, {moves}", f"{wordings[1]} {moves}"]
        return f"Layer {scene.layer + 1}, for {scene.own}", *wordings

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, trace, layer = draw.theme, scene.trace, scene.layer
        line, parts = box.split_top(30 if box.height > 200 else 21)
        line = line._replace(height=19)
        attention, feed_forward = parts.columns(-2, -1, gap=10)
        before, _, after = line.columns(box.width * 0.08, -1, box.width * 0.08)
        draw.arrow([(before.right + 1, line.y), (after.left - 3, line.y)], theme.ink, 2)
        draw.strip(before.thin(16), trace.states[layer], "The state before this layer")
        draw.strip(after.thin(16), trace.states[layer + 1], "The state after this layer")
        halfway = trace.states[layer] + trace.attention_added[layer]
        # Where both parts read the same state, attention is added after the second has read it.
        adds = feed_forward.left + 62 if scene.shape.parallel else attention.right - 40
        taps = before.right + 24, adds
        self._draw_part(
            draw,
            attention,
            line.y,
            taps,
            theme.accent,
            "Attention",
            trace.attention_added[layer],
            halfway,
        )
        taps = feed_forward.left + 30, after.left - 26
        self._draw_part(
            draw,
            feed_forward,
            line.y,
            taps,
            theme.second,
            "Feed-forward",
            trace.feed_forward_added[layer],
            trace.states[layer + 1],
        )
        self._draw_attention(draw, attention.inset(8, 2), scene)
        self._draw_feed_forward(draw, feed_forward.inset(8, 2), scene)

    def _draw_part(
        self,
        draw: Drawing,
        box: Box,
        y: float,
        taps: tuple[float, float],
        colour: QColor,
        name: str,
        added: Floats,
        state: Floats,
    ) -> None:
        (reads, adds), theme = taps, draw.theme
        draw.rect(box, draw.tint(colour, 0.04), colour, 8)
        draw.arrow([(reads, y), (reads, box.top)], colour, 1.5)
        leaves, below = min(adds, box.right - 40), (y + 8.5 + box.top) / 2
        bend = [(adds, below), (leaves, below)] if adds > box.right else []
        draw.line([(adds, y), *bend, (leaves if bend else adds, box.top)], colour, 1.5)
        draw.dots([(adds, y, 8.5)], theme.card, colour)
        draw.line([(adds - 4.5, y), (adds + 4.5, y)], colour, 1.5)
        draw.line([(adds, y - 4.5), (adds, y + 4.5)], colour, 1.5)
        tip = (
            f"{name}'s result is added to the state, number by number.\n{sums.share(added, state)}"
        )
        draw.spot(Box.around(adds, y, 20, 20), f"{name} is added", tip)

    def _draw_attention(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, (top, rest) = draw.theme, box.split_top(26 if box.height > 170 else 21)
        x = draw.text("Attention", top.left, top.y, theme.accent, size=13, bold=True) + 8
        buttons = min(22 * scene.shape.heads + 40, top.width * 0.56)
        about = top._replace(left=x, width=top.right - buttons - x)
        draw.note(
            about,
            f"brings information into {scene.own} from the tokens so far",
            "brings in information from other tokens",
            "reads other tokens",
            "reads others",
            colour=theme.ink,
            size=12,
        )
        draw_head_buttons(draw, top._replace(left=about.right + 4, width=buttons), scene)
        if box.width > 640:
            rest, matrix = rest.columns(-7, -3, gap=14)
            draw_matrix(draw, matrix, scene)
        draw_head(draw, rest, scene)

    def _draw_feed_forward(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, (top, rest) = draw.theme, box.split_top(26 if box.height > 170 else 21)
        x = draw.text("Feed-forward", top.left, top.y, theme.second, size=13, bold=True) + 8
        about = (
            "tests this token alone for learned patterns",
            "works on this token alone",
            "this token alone",
        )
        draw.note(top._replace(left=x, width=top.right - x), *about, colour=theme.ink, size=12)
        rest, foot = rest.split_top(-17)
        network, neurons = rest.columns(max(88, rest.width * 0.4), -1, gap=10)
        draw_network(draw, network, scene, in_full=False)
        draw_neurons(draw, neurons, scene)
        if detail := scene.layer_detail:
            draw_pushes(draw, foot, scene, "It", detail.feed_forward_pushes)
