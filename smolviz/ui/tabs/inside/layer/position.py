"""How a token's position enters: by turning queries and keys, or from a second table."""

import math

from smolviz.analysis.inside.layer import matches_moved
from smolviz.formatting import signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.small_plot import small_plot
from smolviz.ui.tabs.inside.layer.attention import draw_head_buttons
from smolviz.ui.tabs.inside.layer.page import LayerPanel
from smolviz.ui.tabs.inside.page import Heading
from smolviz.ui.tabs.inside.scene import Scene

_DISTANCES = 40
_MOST_TOKENS = 8


class PositionPanel(LayerPanel):
    """The turns and what they do to one match, or the rows that are added."""

    name = "Position"
    tip = "How the model knows the order of the tokens."
    figure_name = "How position enters"

    def heading(self, scene: Scene) -> Heading:
        if "positions" in scene.weights.tables:
            return (
                "Position is added at the start",
                "This model has a second table, with a row for each position. That row is added to "
                "the token's own before the first layer, so every query and key carries it.",
                "A second table has a row for each position.",
            )
        turned, size = 2 * len(scene.weights.rotation_speeds(scene.layer)), scene.shape.head_size
        numbers = (
            "Their numbers" if turned == size else f"The first {turned} of their {size} numbers"
        )
        return (
            "Position turns queries and keys",
            f"{numbers} are taken in pairs, and each pair is turned like a clock's hand by the "
            "token's position, at its own speed. So a match depends on how far apart two tokens "
            "are.",
            "Each pair of numbers turns at its own speed, so a match depends on distance.",
            "So a match depends on distance.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        if "positions" in scene.weights.tables:
            self._draw_rows(draw, box, scene)
        else:
            clocks, plot = box.columns(-1, -1, gap=24)
            self._draw_clocks(draw, clocks, scene)
            self._draw_distance(draw, plot, scene)

    def _draw_rows(self, draw: Drawing, box: Box, scene: Scene) -> None:
        positions = range(scene.position + 1)[-min(_MOST_TOKENS, box.fitting(20) - 1) :]
        title, *rows = box.rows(len(positions) + 1, 32)
        names, *strips = box.columns(
            draw.label_room(map(scene.label, positions)), -1, -1, -1, gap=24
        )
        titles = "The token's row", "The position's row", "The first state"
        for words, strip in zip(titles, strips, strict=True):
            draw.note(strip.at(title), words)
        tables = scene.weights.tables
        for at, row in zip(positions, rows, strict=True):
            token = scene.text[at]
            draw.token(scene.label(at), names.at(row))
            vectors = (
                tables["tokens"][token],
                tables["positions"][at],
                scene.weights.embedding(token, at),
            )
            for words, sign, strip, vector in zip(titles, " +=", strips, vectors, strict=True):
                draw.text(sign, strip.left - 12, row.y, anchor=0.5, size=14)
                draw.strip(strip.at(row).thin(20), vector, f"{words}, at {at:,}")

    def _draw_clocks(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, speeds = draw.theme, scene.weights.rotation_speeds(scene.layer)
        pairs = sorted({0, len(speeds) // 10, len(speeds) // 4})
        positions = range(scene.position + 1)[-min(_MOST_TOKENS, int((box.width - 70) // 62)) :]
        title, rest = box.split_top(32)
        names, *columns = box.columns(70, *[-1] * len(positions), gap=2)
        rows = rest.rows(len(pairs), 70)
        for pair, row in zip(pairs, rows, strict=True):
            draw.text(f"pair {pair + 1} of {len(speeds)}", names.left, row.y - 7, size=11)
            draw.text(
                f"{math.degrees(speeds[pair]):.2g}° a token",
                names.left,
                row.y + 7,
                theme.muted,
                size=11,
            )
        for at, column in zip(positions, columns, strict=True):
            draw.token(scene.label(at), column.at(title).split_top(16)[0], anchor=0.5, size=11)
            draw.text(f"{at:,}", column.x, title.bottom - 8, theme.muted, 0.5, size=10.5)
            for pair, row in zip(pairs, rows, strict=True):
                radius, angle = min(row.height, column.width) / 2 - 4, at * float(speeds[pair])
                draw.dots([(column.x, row.y, radius)], theme.card, theme.faint)
                hand = column.x + radius * math.sin(angle), row.y - radius * math.cos(angle)
                draw.line([(column.x, row.y), hand], theme.accent, 2)
                tip = (
                    f"Position {at:,} × {math.degrees(speeds[pair]):.3f}° = "
                    f"{math.degrees(angle):,.1f}°"
                )
                draw.spot(column.at(row), f"Pair {pair + 1} at {at}", tip)

    def _draw_distance(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, head = draw.theme, scene.diagram.head(scene.layer, scene.head)
        index = next(
            (at for at, source in enumerate(head.positions) if 0 < source < scene.position), 0
        )
        source, real = scene.quote_at(head.positions[index]), scene.position - head.positions[index]
        first = max(0, real - _DISTANCES // 2)
        moves = range(first - real, first - real + _DISTANCES + 1)
        matches = matches_moved(
            head.query, head.keys[index], scene.weights.rotation_speeds(scene.layer), moves
        ).tolist()
        top, rest = box.split_top(22)
        x = draw.text(f"Layer {scene.layer + 1}", top.left, top.y, bold=True) + 8
        draw_head_buttons(draw, top._replace(left=x, width=top.right - x), scene)
        title, rest = rest.split_top(17)
        draw.note(
            title,
            f"The match of {scene.own} with {source}, had only their distance changed. The dot is "
            "the real one.",
            f"{scene.own} and {source} at other distances. Dot: real.",
            "The match at other distances. Dot: real.",
        )
        limits = math.floor(min(matches)), math.ceil(max(matches))
        places = small_plot(draw, rest, matches, limits, "tokens apart", theme.accent, first)
        draw.dots([(*places[real - first][0], 4.5)], theme.ink)
        for distance, (match, (_, column)) in enumerate(zip(matches, places, strict=True), first):
            tip = (
                f"{distance:,} apart: the same query, turned by {distance - real:,} more "
                f"positions, times the same key, gives {signed(match)}."
            )
            draw.spot(column, f"Distance {distance}", tip)
