"""The names of the five stages, which open them, each over a line that is its key."""

from collections.abc import Sequence
from functools import partial

from smolviz.formatting import counted, rounded_count
from smolviz.session.session import Session
from smolviz.session.view import InsidePage
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.scene import Scene

# The pages of each stage. A click on the stage opens the first.
STAGE_PAGES: tuple[tuple[InsidePage, ...], ...] = (
    ("tokens",),
    ("embedding", "drift"),
    ("layers", "attention", "heads", "position", "neurons"),
    ("scores", "lens", "positions"),
)
_TIPS = (
    "The text is cut into pieces, each with an id.",
    "Each id selects a row of numbers, which starts that token's state.",
    "Every layer adds two things to each token's state.",
    "The last state gives every token in the vocabulary a score.",
    "Softmax makes chances of the scores, and a random roll picks one.",
)
_CURVES = (
    "A curve's width is the size of what attention brings in from that token, as a share of the "
    "state: weight times value, through the output matrix, summed over the heads. Weak curves are "
    "left out, and so is the first token, where heads with nothing to find rest."
)
_DOTS = "A dot's area is the size of what the feed-forward network adds, as a share of the state."


def draw_headings(
    draw: Drawing, session: Session, columns: Sequence[Box], scene: Scene | None, rows: int
) -> None:
    theme = draw.theme
    layers = counted(scene.shape.layers, "layer") if scene else "Layers"
    pick = "Softmax and pick" if columns[-1].width > 145 else "Softmax"
    names = "Tokens", "Embedding", layers, "Scores", pick
    for index, (name, box) in enumerate(zip(names, columns, strict=True)):
        pages, (line, _) = STAGE_PAGES[min(index, 3)], box.split_top(22)
        line = line._replace(width=draw.width(name, 13, bold=True) + 29)
        is_open = session.view.inside in pages
        draw.rect(
            line.inset(0, 0.5),
            theme.chip if is_open else None,
            theme.ink if is_open else theme.line,
            10,
        )
        draw.dots([(line.left + 11, line.y, 8)], theme.ink)
        draw.text(str(index + 1), line.left + 11, line.y, theme.card, 0.5, size=11, bold=True)
        draw.text(name, line.left + 22, line.y, size=13, bold=True)
        opening = partial(session.change_view, inside=pages[0])
        draw.spot(line, f"Stage {index + 1}", f"{_TIPS[index]} Click to open it below.", opening)
    if scene:
        _draw_keys(draw, scene, [box.split_top(23)[1] for box in columns], rows)


def _draw_keys(draw: Drawing, scene: Scene, boxes: Sequence[Box], rows: int) -> None:
    tokens, embedding, layers, scores, pick = boxes
    theme, page, count = draw.theme, scene.session.view.inside, len(scene.text)
    if rows < count:
        draw.note(
            tokens,
            f"{rows} of {count:,}; the rest are folded",
            f"{rows} of {count:,} shown",
            f"{rows} of {count:,}",
        )
        tip = (
            f"These are the tokens that attention brings most from into {scene.own}. The other "
            f"{count - rows:,} are folded, but count in every number. Open Tokens to choose any."
        )
        draw.spot(tokens, "Folded tokens", tip)
    elif not draw.is_figure:
        draw.note(tokens, "Click one to select it", "Click one")
    settings = scene.session.settings
    filters = " + filters" * bool(settings.active_filters())
    draw.note(pick, *(f"{word} {settings.temperature:g}{filters}" for word in ("Temperature", "T")))
    # Each wording of the two kinds of mark, the longest first.
    wordings = [
        (
            "attention brings information in from another token",
            "feed-forward adds to the token alone (larger dot: more)",
        ),
        ("attention brings information in", "feed-forward works on it alone"),
        ("attention brings in", "feed-forward adds"),
        ("attention", "feed-forward"),
    ]
    if page == "weights":
        counts, table = scene.weights.counts, scene.weights.tables["output"].size
        own = counts["embeddings"] - table * (not scene.weights.tied)
        draw.note(embedding, f"{rounded_count(own)} weights", rounded_count(own))
        again = "the same table again" if scene.weights.tied else f"{rounded_count(table)} weights"
        draw.note(scores, again, again.removesuffix(" again"))
        sizes = [(part, rounded_count(counts[part])) for part in ("attention", "feed-forward")]
        first, second = (f"{part} {size}" for part, size in sizes)
        wordings = [(f"{first} weights", f"{second} weights"), (first, second), *wordings[-1:]]
    else:
        _draw_signs(draw, embedding, scene)
        draw.note(scores, "state × output table", "× output table")
    if page == "cost":
        kept = "keys and values kept" if layers.width > 250 else "kept"
        x = draw.text(kept, layers.left + 14, layers.y, theme.muted, size=11.5) + 14
        draw.text("computed now", x + 14, layers.y, theme.muted, size=11.5)
        for left, fill in ((layers.left, theme.accent), (x, theme.card)):
            draw.rect(Box(left, layers.y - 4, 8, 8), fill, theme.accent, 1)
        return
    fitting = (pair for pair in wordings if draw.width("".join(pair), 11.5) + 46 < layers.width)
    curves, dots = next(fitting, wordings[-1])
    draw.curve((layers.left + 2, layers.y - 5), (layers.left + 11, layers.y + 5), theme.accent, 2)
    x = draw.text(curves, layers.left + 16, layers.y, theme.accent, size=11.5) + 12
    draw.dots([(x + 4, layers.y, 3.5)], theme.second)
    end = draw.text(dots, x + 12, layers.y, theme.second, size=11.5)
    draw.spot(layers._replace(width=x - layers.left), "Key to the curves", _CURVES)
    draw.spot(layers._replace(left=x, width=end - x), "Key to the dots", _DOTS)


def _draw_signs(draw: Drawing, box: Box, scene: Scene) -> None:
    hidden = scene.shape.hidden
    theme, words = draw.theme, f"{hidden:,} numbers"
    words = words if draw.width(words, 11.5) + 42 < box.width else f"{hidden:,}"
    words = "+ position" if "positions" in scene.weights.tables else words
    x = draw.text(words, box.left, box.y, theme.muted, size=11.5) + 4
    for sign, colour in (("+", theme.positive), ("−", theme.negative)):
        draw.fill(Box(x, box.y - 5, 6, 10), colour)
        x = draw.text(sign, x + 8, box.y, colour, size=11.5, bold=True) + 3
    tip = (
        f"A state is {hidden:,} numbers. A strip has a stripe for each of its first ones: green "
        "above 0, purple below, and stronger for larger. Each strip has its own scale."
    )
    draw.spot(box, "Key to the strips", tip)
