"""A candidate's name and chance, the same way in the overview and on the page of scores."""

from functools import partial

from smolviz.formatting import percent
from smolviz.sampling.records import Candidate
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.scene import Scene


def draw_name(draw: Drawing, box: Box, scene: Scene, row: Candidate, listed: int) -> None:
    """`listed` rows come before the one for all the rest."""
    if row.token is None:
        draw.note(box, f"{scene.shape.vocabulary - listed:,} others", "others", anchor=1, size=12)
        return
    name = scene.name(row.token)
    if row.token == scene.followed:
        width = min(box.width, draw.width(name, mono=True)) + 6
        draw.rect(Box(box.right + 3 - width, box.top, width, box.height).thin(20), draw.theme.chip)
    draw.token(name, box, draw.theme.pick if row.token == scene.next_token[0] else None)
    tip = f"{name}\nId {row.token}, rank {row.rank:,}\nClick to follow its rank through the layers."
    draw.spot(box, f"Follow {name}", tip, partial(scene.inside.follow, row.token))


def draw_chance(draw: Drawing, box: Box, bar: Box, scene: Scene, row: Candidate) -> None:
    theme, is_pick = draw.theme, row.token == scene.next_token[0]
    name = f"Chance of {'others' if row.token is None else scene.name(row.token)}"
    tip, colour = partial(sums.chance, scene, row), theme.pick if is_pick else None
    draw.number(percent(row.probability), box, name, tip, colour, bold=is_pick)
    draw.bar(
        bar,
        row.probability,
        colour or (theme.faint if row.token is None else theme.muted),
    )
    if scene.whole and row.token is not None:
        was = float(scene.whole.probabilities[row.token])
        draw.fill(
            Box.around(bar.left + bar.width * was, bar.y, 1.5, min(bar.height - 1, 22)), theme.ink
        )
        start = bar.left + bar.width * max(was, row.probability) + 4
        draw.note(
            bar._replace(left=start, width=bar.right + 8 - start), f"was {percent(was)}", size=10.5
        )
        draw.spot(bar, f"{name} before", f"With every part on, it was {percent(was)}.")
    elif row.removed_by:
        draw.note(bar.inset(4, 0), f"cut by {row.removed_by}", "cut")
