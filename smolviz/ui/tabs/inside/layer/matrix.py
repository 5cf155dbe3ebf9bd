"""One head's shares for several tokens at once: the causal triangle."""

from smolviz.formatting import percent
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.theme.colours import ink_on


def draw_matrix(draw: Drawing, box: Box, scene: Scene) -> None:
    """Each row adds up to 100%, with a last column for any tokens that are folded."""
    theme, traced, length = draw.theme, scene.diagram.rows, scene.position + 1
    title, rest = box.split_top(15)
    numbers, grid = rest.split_top(-15)[0].split_top(13)
    labels = draw.label_room(map(scene.label, traced), 40) + 7 * len(str(length)) + 10
    across = int((grid.width - labels) // (27 if length > 1000 else 23))
    room = min(len(traced), grid.fitting(16), across)
    is_folded = room < length
    read = [at for at in scene.diagram.head(scene.layer, scene.head).positions[:3] if at in traced]
    count = max(2, min(room, across - 1)) if is_folded else room
    shown = scene.tokens_shown([scene.position, 0, *read, *traced], count)
    wide = min(34, (grid.width - labels) / (len(shown) + is_folded))
    rows, left = grid.rows(len(shown), 30), grid.right - wide * (len(shown) + is_folded) - 1
    headings = [*map(str, shown), *["rest"] * is_folded]
    columns = [Box(left + index * wide, 0, wide, 0) for index in range(len(headings))]

    some = f"{len(shown)} of the {length:,} tokens" if is_folded else "Every token at once"
    draw.note(title, f"{some}, in %", some, anchor=1)
    for heading, column in zip(headings, columns, strict=True):
        draw.text(heading, column.x, numbers.y, theme.muted, 0.5, size=10)
    for reader, row in zip(shown, rows, strict=True):
        start = draw.text(str(reader), left - 4, row.y, theme.muted, 1, size=10)
        name = row._replace(width=start - draw.width(str(length), 10) - 4 - row.left)
        draw.token(scene.label(reader), name, size=11)
        _draw_row(
            draw, [column.at(row).inset(0.75, 0.75) for column in columns], scene, reader, shown
        )
    draw.rect(Box(left, rows[-1].top, wide * len(columns), rows[-1].height), None, theme.ink)
    foot = Box(box.left, rows[-1].bottom + 1, box.width, 15)
    grey = "Grey: no token sees a later one"
    draw.note(foot, f"A row reads the columns. {grey}", grey, "Grey: cannot see", anchor=1)


def _draw_row(draw: Drawing, cells: list[Box], scene: Scene, reader: int, shown: list[int]) -> None:
    if not (trace := scene.diagram.traces.get(reader)):
        return
    own, weights = scene.quote_at(reader), trace.attention[scene.layer, scene.head]
    others = max(0.0, 1 - float(weights[[at for at in shown if at <= reader]].sum()))
    for cell, source in zip(cells, [*shown, None], strict=False):
        name = "the folded tokens" if source is None else scene.quote_at(source)
        if source is not None and source > reader:
            draw.fill(cell, draw.theme.line)
            tip = f"{own} cannot see {name}, which comes later."
        else:
            share = others if source is None else float(weights[source])
            draw.fill(cell, fill := draw.tint(draw.theme.accent, 0.06 + 0.94 * share))
            draw.text(f"{100 * share:.0f}", cell.x, cell.y, ink_on(fill), 0.5, size=10.5)
            tip = f"{own} gives {percent(round(share, 6))} of its attention to {name}."
        draw.spot(cell, f"Row {reader}, column {source}", tip)
