"""One head: the query, the keys, their match, softmax, the values and their mix."""

from functools import partial

from smolviz.formatting import percent, signed
from smolviz.sampling.parts import Part
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.grid import cross_out
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.layer.matrix import draw_matrix
from smolviz.ui.tabs.inside.layer.page import LayerPanel
from smolviz.ui.tabs.inside.page import Heading
from smolviz.ui.tabs.inside.scene import Scene

_PUSHES = (
    "The tokens that this addition would score highest by itself, through the output table. "
    "Later layers may use it in other ways, so these are often noise, above all in early layers."
)


def draw_head_buttons(draw: Drawing, box: Box, scene: Scene) -> float:
    """As many as fit, around the chosen one. Returns their right edge."""
    theme, heads = draw.theme, scene.shape.heads
    x = draw.text("Head", box.left, box.y, theme.muted) + 5
    count = min(heads, max(3, int((box.right - x) // 22)))
    first = min(max(0, scene.head - count // 2), heads - count)
    for head in range(first, first + count):
        button, is_chosen = Box(x, box.y - 9, 20, 18), head == scene.head
        draw.rect(
            button, theme.accent if is_chosen else theme.card, None if is_chosen else theme.line, 4
        )
        draw.text(
            str(head + 1),
            button.x,
            button.y,
            theme.on_accent if is_chosen else None,
            0.5,
            size=11.5,
        )
        if Part(scene.layer, head) in scene.off:
            cross_out(draw, button.inset(-4, -4))
        tip = f"A layer does attention {heads} times over, side by side. Each is a head."
        draw.spot(
            button, f"Head {head + 1}", tip, partial(scene.inside.choose_head, scene.layer, head)
        )
        x += 22
    return x


def draw_pushes(draw: Drawing, box: Box, scene: Scene, subject: str, tokens: list[int]) -> None:
    if not tokens:
        draw.note(box, "Switched off: it adds nothing.", "Switched off", colour=draw.theme.pick)
        return
    x = draw.text(f"{subject} pushes toward", box.left, box.y, draw.theme.muted, size=11.5)
    for name in map(scene.name, tokens[:3]):
        if x + 8 + draw.width(name, mono=True) < box.right:
            x = draw.text(name, x + 8, box.y, mono=True)
    if box.right - x > 20:
        rest = box._replace(left=x + 8, width=box.right - x - 8)
        draw.note(rest, "(a rough guide, and often noise)", "(often noise)", size=10.5)
    listed = "  ".join(map(scene.name, tokens))
    draw.spot(box._replace(width=x - box.left), f"{subject} pushes toward", f"{listed}. {_PUSHES}")


def draw_head(draw: Drawing, box: Box, scene: Scene) -> None:
    theme, head = draw.theme, scene.diagram.head(scene.layer, scene.head)
    count = min(len(head.positions), max(2, box.fitting(15) - 3))
    asks, titles, *rows, foot = box.rows(count + 3, 30)
    shown = sorted(range(count), key=head.positions.__getitem__)
    room = scene.name_room(
        draw, [scene.position, *head.positions[:count]], 52 if count > scene.position else 76
    )
    widest = max(40, *(draw.width(signed(each), bold=True) for each in head.matches[:count]))
    names, keys, matches, shares, bars, values = box.columns(room, -3, widest, 48, -1.2, -3, gap=6)

    scene.draw_name(draw, names.at(asks), scene.position, theme.accent)
    draw.strip(
        keys.at(asks).thin(18),
        head.query,
        f"Query of {scene.own}",
        about="The state times the query matrix.",
    )
    left = shares.left + 4 if scene.stage == "match" else matches.left  # clear of the walk's frame
    said = asks._replace(left=left, width=box.right - left)
    draw.note(said, "its query: what this token is looking for", "its query", colour=theme.accent)
    if count <= scene.position:
        folded = names.at(titles)
        draw.note(
            folded, f"top {count} of {scene.position + 1:,}", f"top {count}", anchor=1, size=10.5
        )
        rest = percent(max(0, 1 - float(head.weights[:count].sum())))
        draw.spot(
            folded, "Folded keys", f"The tokens that this head reads most. The others share {rest}."
        )
    draw.note(keys.at(titles), "key: what each token offers", "key: what it offers", "key")
    draw.note(matches.at(titles), "match", anchor=1)
    draw.note(shares.at(titles), "softmax", anchor=1)
    draw.note(values.at(titles), "value: what it hands over", "value: handed over", "value")

    for index, row in zip(shown, rows, strict=True):
        position, share = head.positions[index], float(head.weights[index])
        label, is_top = scene.label(position), index == 0
        scene.draw_name(draw, names.at(row), position)
        where = f"{label} at {position}"
        draw.spot(names.at(row), where, f"{label}, position {position:,}")
        draw.strip(
            keys.at(row).thin(18),
            head.keys[index],
            f"Key of {where}",
            about="Its state times the key matrix.",
        )
        draw.number(
            signed(head.matches[index]),
            matches.at(row),
            f"Match with {where}",
            partial(sums.match, scene, head, index),
            bold=is_top,
        )
        draw.number(
            percent(share),
            shares.at(row),
            f"Weight of {where}",
            partial(sums.weight, scene, head, index),
            bold=is_top,
        )
        draw.bar(bars.at(row), share, theme.accent)
        about = "Its state times the value matrix. It is paler here the less of it is taken."
        draw.strip(
            values.at(row).thin(18),
            head.values[index],
            f"Value of {where}",
            0.25 + 0.75 * share / float(head.weights[0]),
            about,
        )

    scene.mark(
        draw, Box(keys.left, asks.top, matches.right + 2 - keys.left, foot.top - asks.top), "match"
    )
    scene.mark(
        draw, Box(shares.left, titles.top, box.right - shares.left, foot.bottom - titles.top), "mix"
    )
    mix = values.at(foot)
    draw.line([(mix.left, foot.top), (mix.right, foot.top)], theme.accent)
    about = (
        "This head is switched off."
        if Part(scene.layer, scene.head) in scene.off
        else sums.mix(head)
    )
    draw.strip(mix.thin(18), head.mix, "The mix", about=about)
    x = mix.left - 5 - draw.width("mix", 11.5, bold=True)
    draw.text("mix", x, foot.y, theme.accent, size=11.5, bold=True)
    if detail := scene.layer_detail:
        draw_pushes(
            draw,
            foot._replace(width=x - 6 - foot.left),
            scene,
            "The mix",
            detail.head_pushes[scene.head],
        )


class AttentionPanel(LayerPanel):
    """One head at full size."""

    name = "Attention"
    tip = "How one head decides which tokens to read, and what it takes from them."
    figure_name = "One attention head"
    switches = ("head",)

    def heading(self, scene: Scene) -> Heading:
        return (
            f"Layer {scene.layer + 1}, head {scene.head + 1}",
            f"Attention brings information into {scene.own} from the tokens so far. Its query is "
            "matched with every key, softmax makes shares of the matches, and the values are mixed "
            "in those shares.",
            "Match the query with each key, turn the matches into shares, and mix the values.",
            "Match the keys, then mix the values.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        head, matrix = box.columns(-7, -3, gap=20)
        top, rest = head.split_top(22)
        x = draw_head_buttons(draw, top._replace(width=top.width * 0.7), scene) + 10
        read = scene.diagram.head(scene.layer, scene.head)
        reads = f"{scene.own} reads {scene.quote_at(read.positions[0])} most"
        draw.note(
            top._replace(left=x, width=top.right - x),
            f"In this head, {reads}.",
            f"{reads}.",
            colour=draw.theme.ink,
            size=12,
        )
        draw_head(draw, rest, scene)
        draw_matrix(draw, matrix, scene)
