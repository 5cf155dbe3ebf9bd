"""The layers' numbers, the chosen layer, and the followed token's rank along them."""

from functools import partial

from PySide6.QtGui import QColor

from smolviz.analysis.inside.diagram import added_shares
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.grid import cross_out
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.overview.layout import Layout
from smolviz.ui.tabs.inside.scene import Scene

_PAGES_OF_A_LAYER = ("layers", "attention", "heads", "position", "neurons", "weights", "cost")


def draw_layers(draw: Drawing, scene: Scene, layout: Layout) -> None:
    theme, body = draw.theme, layout.body
    if scene.session.view.inside in _PAGES_OF_A_LAYER:
        veil = QColor(theme.muted)
        veil.setAlpha(26)
        width = max(layout.pitch + 4, 20)
        draw.rect(
            Box.around(layout.x(scene.layer + 0.5), body.y, width, body.height),
            veil,
            theme.muted,
            6,
        )
    for layer in _labelled(scene, layout, 24):
        _draw_figure(
            draw, layer, layout.x(layer - 0.5), layout.numbers.y + 1, layer == scene.layer + 1
        )
    for layer in range(scene.shape.layers):
        box = Box(layout.x(layer), body.top, layout.pitch, body.height)
        draw.spot(
            box, f"Layer {layer + 1}", partial(_about, scene, layer), partial(_open, scene, layer)
        )
    for part in scene.off:
        x = layout.x(part.layer + (0.75 if part.head is None else 0.3))
        cross_out(draw, Box.around(x, layout.own_y, 16, 16))
    if not scene.is_hidden:
        _draw_ranks(draw, scene, layout)


def _labelled(scene: Scene, layout: Layout, least: float) -> list[int]:
    """From 1: the chosen layer, and as many others as there is room to label."""
    last, room = scene.shape.layers, max(least, min(3 * layout.pitch, 70))
    labelled = [scene.layer + 1]
    for layer in (last, 1, *range(5, last, 5), *range(1, last)):
        if all(abs(layer - other) * layout.pitch >= room for other in labelled):
            labelled.append(layer)
    return sorted(labelled)


def _draw_figure(draw: Drawing, number: int, x: float, y: float, is_chosen: bool) -> None:
    colour = None if is_chosen else draw.theme.muted
    draw.text(f"{number:,}", x, y, colour, 0.5, size=11, bold=is_chosen)


def _draw_ranks(draw: Drawing, scene: Scene, layout: Layout) -> None:
    line, name = layout.foot._replace(height=17), scene.quote(scene.followed)
    start = min(layout.x(0) - 26, layout.x(0.5) - 44)
    places = {0: start} | {at: layout.x(at - 0.5) for at in _labelled(scene, layout, 44)}
    for done, x in places.items():
        rank = scene.diagram.rank(scene.followed, done)
        _draw_figure(draw, rank, x, line.y, done == scene.layer + 1)
        draw.spot(
            Box.around(x, line.y, 38, 16), f"Rank after {done}", partial(sums.rank, scene, done)
        )
    left = layout.chip_width / 2 + 10
    words = line._replace(left=left, width=start - 23 - left)
    wordings = f"rank of {name} starts at", f"rank of {name}", name, "rank"
    draw.note(words, *wordings, colour=draw.theme.ink, anchor=1)
    tip = (
        f"Where {name} would come, had the model stopped there. Click a token under Scores to "
        "follow that one."
    )
    draw.spot(words, "Followed token", tip)


def _open(scene: Scene, layer: int) -> None:
    scene.inside.choose_layer(layer)
    if scene.session.view.inside not in _PAGES_OF_A_LAYER:
        scene.session.change_view(inside="layers")


def _about(scene: Scene, layer: int) -> str:
    attention, feed_forward = (each[layer] for each in added_shares(scene.trace))
    lines = [
        f"Layer {layer + 1}, for {scene.own}. As a share of the state's size:",
        f"Attention adds {attention:.0%}.",
    ]
    if scene.diagram.brought.sources:
        source = scene.quote_at(scene.diagram.strongest_source(layer))
        size = scene.diagram.brought.sizes[layer].max()
        lines.append(f"The widest curve, from {source}, brings {size:.0%}.")
    lines.append(f"The feed-forward network adds {feed_forward:.0%}.")
    return "\n".join([*lines, *[sums.rank(scene, layer + 1)] * (not scene.is_hidden)])
