"""The prediction by layer, at every position."""

from functools import partial

import numpy as np

from smolviz.analysis.inside.lens import Favourites
from smolviz.formatting import percent
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene


class PositionsPanel(StagePanel):
    """A row for each token, and a column for some of the layers."""

    name = "At every position"
    tip = "What each token of the text predicts, layer by layer."
    figure_name = "Predictions at every position"
    gives_the_answer = True

    def heading(self, scene: Scene) -> Heading:
        return (
            "Every token predicts the next",
            "Each cell is the favourite, had the model stopped at that layer. A stronger grey is "
            "surer, and a red outline is the token that really came next. Click a row to move "
            "there.",
            "The favourite at each layer. Stronger grey: surer. Red: it really came next.",
            "Stronger grey: surer. Red: it came next.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        theme, found = draw.theme, scene.inside.sweep.result
        if not isinstance(found, Favourites):
            return
        text, count = found.context, min(len(found.positions), box.fitting(17) - 1)
        middle = min(
            max(found.positions.start, scene.position - count // 2), found.positions.stop - count
        )
        title, *rows = box.rows(count + 1, 34)
        room = draw.label_room((scene.name(text[at]) for at in found.positions), 76)
        last, across = scene.shape.layers, max(2, int((box.width - room) // 80))
        # Most of the change comes late, so the columns are closer together there.
        spread = last * (1 - np.linspace(1, 0, across) ** 1.7)
        stops = (
            range(last + 1) if across > last else sorted(set(spread.round().astype(int).tolist()))
        )
        names, *columns = box.columns(room + 4, *[-1] * len(stops), gap=2)
        if count < len(text):
            draw.note(names.at(title), f"{count} of {len(text):,}", anchor=1)
        for done, column in zip(stops, columns, strict=True):
            draw.note(column.at(title), f"layer {done}" if done else "embedding", anchor=0.5)
        for position, row in enumerate(rows, middle):
            label = scene.name(text[position])
            if position == scene.position:
                draw.rect(names.at(row).inset(0.5, 1), theme.chip, theme.ink)
            draw.token(label, names.at(row).inset(3, 0))
            move = partial(scene.select, position)
            draw.spot(
                names.at(row), f"Position {position}", f"{label}, position {position:,}", move
            )
            for done, column in zip(stops, columns, strict=True) if position in found.found else ():
                (token, chance), cell = found.found[position][done], column.at(row).inset(0, 1)
                came_next = text[position + 1 : position + 2] == (token,)
                draw.rect(
                    cell,
                    draw.tint(theme.muted, 0.05 + 0.45 * chance),
                    theme.pick if came_next else None,
                    3,
                    1.5,
                )
                draw.token(scene.name(token), cell.inset(2, 0), None, 0.5, 11.5)
                when = f"layer {done}" if done else "the embedding"
                draw.spot(
                    cell,
                    f"Position {position}, layer {done}",
                    f"After {label}, at {when}: {scene.quote(token)}, {percent(chance)}",
                )
