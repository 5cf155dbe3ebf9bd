"""How many weights there are, where they are, and some real ones."""

from functools import partial

import numpy as np

from smolviz.analysis.inside.cost import LLAMA_3_8B, llama_weight_counts
from smolviz.formatting import file_size, percent, rounded_count, signed
from smolviz.sampling.prediction import Floats
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.layer.page import LayerPanel
from smolviz.ui.tabs.inside.page import Heading
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.theme.colours import ink_on

_PARTS = {
    "embeddings": "The tables that turn ids into numbers, and numbers back into scores.",
    "attention": "Where tokens read from each other.",
    "feed-forward": "Where each token works on its own.",
    "norms": "A few numbers per layer that keep the state at a steady size.",
}
_TABLES = {"tokens": "embedding table", "positions": "position table", "scores": "output table"}


class WeightsPanel(LayerPanel):
    """The share of each part beside that in a large model, and a corner of one matrix."""

    name = "Weights"
    tip = "What the model's file holds."
    figure_name = "The weights"

    def heading(self, scene: Scene) -> Heading:
        total = sum(scene.weights.counts.values())
        size = f"{total:,} weights, {file_size(4 * total)}"
        return (
            "A model is a file of numbers",
            f"This one has {size} at 4 bytes each, and training set them. The diagram above shows "
            "where they are. Llama 3's are worked out from its published shape.",
            f"{size} at 4 bytes each. Training set them.",
            size,
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        shares, listed, corner = box.columns(-5, 150, -4, gap=16)
        self._draw_shares(draw, shares, scene)
        theme, weights = draw.theme, scene.weights
        tables = {
            "scores" if name == "output" else name: table for name, table in weights.tables.items()
        }
        if weights.tied:
            del tables["scores"]
        matrices = {name: (tables[name], theme.ink) for name in _TABLES if name in tables}
        for part, colour in (
            (weights.attention, theme.accent),
            (weights.feed_forward, theme.second),
        ):
            matrices |= {name: (each.matrix, colour) for name, each in part(scene.layer).items()}
        chosen = self.session.view.matrix if self.session.view.matrix in matrices else "query"
        for (name, (matrix, colour)), row in zip(
            matrices.items(), listed.rows(len(matrices), 26), strict=True
        ):
            if name == chosen:
                draw.rect(row, theme.chip, theme.muted)
            draw.text(
                _TABLES.get(name, name).removesuffix(" table" * (name == "tokens")),
                row.left + 4,
                row.y,
                colour,
                size=11,
            )
            size = " × ".join(f"{each:,}" for each in matrix.shape)
            draw.text(size, row.right - 4, row.y, theme.muted, 1, size=10.5)
            draw.spot(
                row,
                f"Matrix {name}",
                f"{size} = {matrix.size:,} weights. Click to see some.",
                partial(self.session.change_view, matrix=name),
            )
        title = (
            f"The {_TABLES[chosen]}"
            if chosen in _TABLES
            else f"Layer {scene.layer + 1}'s {chosen} matrix"
        )
        self._draw_corner(draw, corner, title, matrices[chosen][0])

    def _draw_shares(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, (title, totals, *rows) = draw.theme, box.rows(len(_PARTS) + 2, 34)
        names, *columns = box.columns(76, -1, -1, gap=8)
        colours = theme.muted, theme.accent, theme.second, theme.faint
        models = {"This model": scene.weights.counts, "Llama 3 8B": llama_weight_counts(LLAMA_3_8B)}
        for part, row in zip(_PARTS, rows, strict=True):
            draw.text(part, names.right, row.y, anchor=1)
        for (model, counts), column in zip(models.items(), columns, strict=True):
            total = sum(counts.values())
            draw.text(model, column.left, title.y, bold=True)
            draw.note(
                column.at(totals),
                f"{total:,} weights",
                f"{rounded_count(total)} weights",
                rounded_count(total),
            )
            number, bars = column.columns(44, -1, gap=4)
            for (part, about), colour, row in zip(_PARTS.items(), colours, rows, strict=True):
                share = counts[part] / total
                tip = f"{about}\n{counts[part]:,} ÷ {total:,} weights = {percent(share)}"
                draw.number(percent(share), number.at(row), f"{model}: {part}", tip)
                draw.bar(bars.at(row), share, colour)

    def _draw_corner(self, draw: Drawing, box: Box, name: str, matrix: Floats) -> None:
        theme, (title, grid) = draw.theme, box.split_top(18)
        draw.note(
            title,
            f"{name}: the top left corner, as it is in the model",
            f"{name}: a corner",
            name,
            colour=theme.ink,
        )
        corner = np.array(matrix[: min(10, grid.fitting(19)), : max(1, int(grid.width // 46))])
        reach, wide = float(np.abs(corner).max()) or 1, grid.width / corner.shape[1]
        for down, (values, row) in enumerate(
            zip(corner.tolist(), grid.rows(len(corner), 26), strict=True)
        ):
            for across, value in enumerate(values):
                cell = Box(row.left + across * wide, row.top, wide - 1, row.height - 1)
                draw.fill(
                    cell,
                    fill := draw.tint(
                        theme.positive if value > 0 else theme.negative,
                        0.05 + 0.6 * abs(value) / reach,
                    ),
                )
                draw.text(
                    signed(value, 3 if reach < 10 else 1),
                    cell.right - 3,
                    cell.y,
                    ink_on(fill),
                    1,
                    size=10.5,
                )
                draw.spot(
                    cell, f"Weight {down}, {across}", f"Row {down}, column {across}: {value:.7g}"
                )
