"""Each token's chip, embedding and line, with the curves and the dots on the lines."""

from functools import partial
from itertools import pairwise

from smolviz.analysis.inside.diagram import added_shares
from smolviz.formatting import counted
from smolviz.text import quoted_end
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.overview.layout import Layout
from smolviz.ui.tabs.inside.scene import Scene

_WEAKEST_CURVE = 0.06


def draw_lines(draw: Drawing, scene: Scene, layout: Layout, with_cache: bool) -> None:
    for position, row in layout.rows.items():
        _draw_chip(draw, scene, Box(0.5, row.top, layout.chip_width, row.height), position)
        if position <= scene.position:
            _draw_line(draw, scene, layout, position)
    _draw_folds(draw, scene, layout)
    if with_cache:
        _draw_cache(draw, scene, layout)
    else:
        _draw_curves(draw, scene, layout)
        _draw_dots(draw, scene, layout)


def _draw_chip(draw: Drawing, scene: Scene, box: Box, position: int) -> None:
    theme, label, is_later = draw.theme, scene.label(position), position > scene.position
    chip = Box.around(box.x, box.y, box.width, min(28, box.height - 2))
    if position == scene.position:
        draw.rect(chip, None, theme.ink, 5, 1.5)
    elif position == scene.position + 1:
        draw.rect(chip, None, theme.pick, 5)
    else:
        draw.rect(chip, None if is_later else theme.chip, theme.line if is_later else None, 5)
    scene.draw_name(draw, box.inset(4, 0), position, theme.muted if is_later else None, 0.5)
    tip = f"{label}\nId {scene.text[position]}, position {position:,}\n"
    tip += f"It comes later, so {scene.own} cannot see it.\n" * is_later
    tip += "Click to see this token's way through the model."
    draw.spot(box, f"Token {position}", tip, partial(scene.select, position))


def _draw_line(draw: Drawing, scene: Scene, layout: Layout, position: int) -> None:
    theme, token, row = draw.theme, scene.text[position], layout.rows[position]
    tokens, embedding = (each.at(row) for each in layout.columns[:2])
    if tokens.width - layout.chip_width > 48:
        draw.text(str(token), layout.chip_width + 4, row.y, theme.muted, size=10.5)
    draw.arrow([(tokens.right - 8, row.y), (tokens.right + 3, row.y)], theme.faint)
    strip = embedding._replace(width=embedding.width - 4).thin(20)
    name = f"Embedding of {scene.label(position)} at {position}"
    scale = scene.weights.embedding_scale
    about = f"Its row of the table, times {scale:.4g}." * (scale != 1)
    draw.strip(strip, scene.weights.embedding(token, position), name, about=about)
    line = [(strip.right + 1, row.y), (layout.x(scene.shape.layers) + 4, row.y)]
    draw.line(line, *((theme.ink, 2) if position == scene.position else (theme.line, 1.2)))


def _draw_folds(draw: Drawing, scene: Scene, layout: Layout) -> None:
    """Three dots in the margin stand for the tokens between two rows."""
    for before, position in pairwise([-1, *layout.rows]):
        if folded := position - before - 1:
            mark = Box.around(layout.columns[0].right - 6, layout.rows[position].top, 16, 8)
            draw.dots([(mark.x + by, mark.y, 1.1) for by in (-4, 0, 4)], draw.theme.muted)
            text = scene.session.vocabulary.text(
                scene.text[max(before + 1, position - 30) : position]
            )
            tip = (
                f"{counted(folded, 'token')} folded: {quoted_end(text, 60)}\nClick to see them all."
            )
            draw.spot(
                mark,
                f"Fold at {position}",
                tip,
                partial(scene.session.change_view, inside="tokens"),
            )


def _draw_curves(draw: Drawing, scene: Scene, layout: Layout) -> None:
    sources, sizes, _ = scene.diagram.brought
    if scene.position and (first := layout.rows.get(0)) and first.height > 26:
        words = Box(layout.x(0) + 12, first.y + 5, layout.pitch * scene.shape.layers * 0.7, 13)
        draw.note(
            words, "No curves are drawn from the first token: idle heads rest on it.", size=10
        )
    for layer, index in zip(*(sizes >= _WEAKEST_CURVE).nonzero(), strict=True):
        if row := layout.rows.get(sources[index]):
            size, x, half = float(sizes[layer, index]), layout.x(layer), layout.pitch / 2
            colour = draw.tint(draw.theme.accent, 0.35 + 2.5 * size)
            end = x + min(half, 16), layout.own_y
            draw.curve((x, row.y), end, colour, min(18 * size, 7, half))


def _draw_dots(draw: Drawing, scene: Scene, layout: Layout) -> None:
    largest = min(6, layout.pitch / 2)
    for position, row in layout.rows.items():
        if trace := scene.diagram.traces.get(position):
            radii = (added_shares(trace)[1].clip(0, 1) ** 0.5 * largest).tolist()
            colour = draw.tint(draw.theme.second, 1 if position == scene.position else 0.4)
            draw.dots([(layout.x(at + 0.75), row.y, each) for at, each in enumerate(radii)], colour)


def _draw_cache(draw: Drawing, scene: Scene, layout: Layout) -> None:
    side, first_new = min(8, layout.pitch - 2), scene.position + 1 - scene.diagram.cached.computed
    for position, row in layout.rows.items():
        for layer in range(scene.shape.layers) if position <= scene.position else ():
            square = Box.around(layout.x(layer + 0.5), row.y, side, side)
            draw.fill(square, draw.theme.accent)
            if position >= first_new:
                draw.fill(square.inset(1, 1), draw.theme.card)
