"""The right of the overview: the scores, their chances, the pick, and the loop back."""

from functools import partial

from smolviz.formatting import signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing, Point
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.candidates import draw_chance, draw_name
from smolviz.ui.tabs.inside.overview.layout import Layout
from smolviz.ui.tabs.inside.overview.marker import Route
from smolviz.ui.tabs.inside.scene import Scene

_WITHIN_A_LAYER = {"layers": 0, "match": 0.3, "mix": 0.5, "feed-forward": 0.75}


def _chance_columns(layout: Layout) -> list[Box]:
    return layout.columns[4].columns(48, -1, 8, gap=5)[:2]


def draw_scores(draw: Drawing, scene: Scene, layout: Layout) -> None:
    strip, names, logits = layout.columns[3].at(layout.body).columns(12, -1, 44, gap=3)
    chances, bars = _chance_columns(layout)
    draw.strip(strip.inset(0, 3), scene.diagram.normalised, f"The last state of {scene.own}")
    if scene.is_hidden:
        rest = names._replace(width=bars.right - names.left)
        draw.note(rest, "Guess first, then press Reveal.", anchor=0.5)
        return
    listed = len(layout.candidates) - 1
    for row, line in zip(layout.candidates, layout.candidate_rows, strict=False):
        room = names._replace(width=logits.right - names.left) if row.token is None else names
        draw_name(draw, room.at(line), scene, row, listed)
        draw_chance(draw, chances.at(line), bars.at(line), scene, row)
        if row.token is not None:
            name, tip = f"Logit of {scene.name(row.token)}", partial(sums.logit, scene, row.token)
            draw.number(signed(row.logit, 1), logits.at(line), name, tip, draw.theme.muted)


def draw_route(draw: Drawing, scene: Scene, layout: Layout) -> Route:
    """The arrows out of the last layer and back to the text. Returns a token's whole way."""
    y, entry = layout.own_y, (layout.columns[3].left - 2, layout.body.y)
    way_out = [
        (layout.x(scene.shape.layers), y),
        (entry[0] - 12, y),
        (entry[0] - 12, entry[1]),
        entry,
    ]
    draw.arrow(way_out, draw.theme.ink, 2)
    route = [
        ((layout.chip_width - 5, y), "tokens"),
        ((layout.columns[2].left - 9, y), "embedding"),
        *(((layout.x(scene.layer + by), y), stage) for stage, by in _WITHIN_A_LAYER.items()),
        *zip(way_out, ("rank", "", "", "scores"), strict=True),
    ]
    if scene.is_hidden:
        return route
    index = [row.token for row in layout.candidates].index(scene.next_token[0])
    share = layout.candidates[index].probability
    bar = _chance_columns(layout)[1].at(layout.candidate_rows[index])
    start = bar.right + 6 if scene.whole else bar.left + bar.width * share + 3  # clear of any note
    loop = _draw_loop(draw, scene, layout, (start, bar.y))
    return [
        *((point, "") for point in loop),
        *route,
        ((bar.left, bar.y), "softmax"),
        (loop[0], "pick"),
    ]


def _draw_loop(draw: Drawing, scene: Scene, layout: Layout, start: Point) -> list[Point]:
    right, bottom, x = layout.box.right - 2, layout.box.bottom - 2, layout.chip_width / 2
    lowest = max(row.y + min(14, row.height / 2) for row in layout.rows.values())
    loop = [start, (right, start[1]), (right, bottom), (x, bottom), (x, lowest + 3)]
    token, is_coming = scene.next_token
    wordings = [
        "Step adds the red pick to the text, and it all runs again",
        "Step adds the red pick, and it all runs again",
        "Step adds the red pick",
    ]
    if is_coming:
        draw.arrow(loop, draw.theme.pick)
    else:
        wordings = [f"In the text, {scene.quote(token)} came next", "Red came next"]
    left = layout.columns[3].left
    words = Box(left, layout.foot.top + 2, right - 6 - left, 16)
    draw.note(words, *wordings, colour=draw.theme.pick, anchor=1)
    return loop
