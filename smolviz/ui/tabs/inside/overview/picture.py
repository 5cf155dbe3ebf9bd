"""The overview under its headings: a line for each token, the scores, and the loop back."""

from functools import partial
from itertools import pairwise

from smolviz.analysis.inside.diagram import MOST_ROWS, added_shares
from smolviz.formatting import percent, signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.overview.marker import Route
from smolviz.ui.tabs.inside.scene import Scene

_WEAKEST_CURVE = 0.06
_MOST_CANDIDATES = 7
_PAGES_OF_A_LAYER = ("layers", "attention", "heads", "position", "neurons", "weights", "cost")


def stage_columns(box: Box, token_room: float, candidate_room: float) -> list[Box]:
    is_wide = box.width > 840
    tokens = max(80, token_room + (62 if is_wide else 22))
    scores = max(candidate_room, 60) + 62
    return box.columns(tokens, 118 if is_wide else 102, -1, scores, 148 if is_wide else 98, gap=6)


class Picture:
    """Works out where everything goes, and then paints it."""

    def __init__(self, draw: Drawing, scene: Scene, box: Box) -> None:
        self.route: Route = []
        self._draw, self._theme, self._scene, self._box = draw, draw.theme, scene, box
        self._numbers, rest = box.split_top(13)
        lines, self._foot = rest.split_top(-22)
        room, text = min(MOST_ROWS, lines.fitting(17)), scene.text
        wanted = [
            scene.position,
            len(text) - 1,
            *scene.diagram.rows,
            *range(scene.position, len(text))[:room],
        ]
        shown = scene.tokens_shown(wanted, room)
        self.rows = dict(zip(shown, lines.rows(len(shown), 44), strict=True))
        count = min(_MOST_CANDIDATES, self._numbers._replace(height=lines.height + 13).fitting(17))
        self._candidates = [] if scene.is_hidden else scene.candidates(count)
        self._candidate_rows = box._replace(height=lines.height + 13).rows(count, 32)
        names = [scene.name(row.token) for row in self._candidates if row.token is not None]
        # The columns keep their places from step to step, unless a long token needs more.
        least = 80 if box.width > 1000 else 58
        self._chip = draw.label_room(map(scene.label, shown), least) + 10
        self.columns = stage_columns(box, self._chip - 10, draw.label_room(names, least))
        self._layers = self.columns[2].inset(6, 0)._replace(width=self.columns[2].width - 26)
        self._pitch = self._layers.width / scene.shape.layers
        self._own = self.rows[scene.position].y

    def paint(self) -> None:
        self._paint_layers()
        for position, row in self.rows.items():
            self._paint_token(position, row)
        self._paint_folds()
        if self._scene.session.view.inside == "cost":
            self._paint_cache()
        else:
            self._paint_curves()
            self._paint_dots()
        self._paint_scores()
        if not self._scene.is_hidden:
            self._paint_ranks()

    def _x(self, layer: float) -> float:
        """Where a layer starts. Attention has its first half, and the feed-forward its second."""
        return self._layers.left + layer * self._pitch

    def _marked_layers(self, room: float) -> list[int]:
        """From 1: the chosen layer, and as many others as can be labelled."""
        last = self._scene.shape.layers
        marked = [self._scene.layer + 1]
        for layer in (last, 1, *range(5, last, 5), *range(1, last)):
            if all(abs(layer - other) * self._pitch >= room for other in marked):
                marked.append(layer)
        return sorted(marked)

    def _paint_layers(self) -> None:
        draw, theme, scene = self._draw, self._theme, self._scene
        whole = self._box._replace(height=self._foot.top - self._box.top, width=self._pitch)
        if scene.session.view.inside in _PAGES_OF_A_LAYER:
            chosen = Box.around(
                self._x(scene.layer + 0.5), whole.y, max(self._pitch + 4, 20), whole.height
            )
            draw.rect(chosen, theme.chip, theme.muted, 6)
        for layer in self._marked_layers(max(24, min(3 * self._pitch, 70))):
            is_chosen = layer == scene.layer + 1
            colour, y = theme.ink if is_chosen else theme.muted, self._numbers.y + 1
            draw.text(str(layer), self._x(layer - 0.5), y, colour, 0.5, size=10.5, bold=is_chosen)
        for layer in range(scene.shape.layers):
            box = whole._replace(left=self._x(layer))
            draw.spot(
                box,
                f"Layer {layer + 1}",
                partial(self._about_layer, layer),
                partial(self._open, layer),
            )

    def _open(self, layer: int) -> None:
        self._scene.inside.choose_layer(layer)
        if self._scene.session.view.inside not in _PAGES_OF_A_LAYER:
            self._scene.session.change_view(inside="layers")

    def _about_layer(self, layer: int) -> str:
        scene = self._scene
        attention, feed_forward = (each[layer] for each in added_shares(scene.trace))
        lines = [
            f"Layer {layer + 1}, for {scene.own}",
            f"Attention adds {attention:.0%} of the state's length.",
        ]
        if scene.diagram.brought.sources:
            source, size = (
                scene.diagram.strongest_source(layer),
                scene.diagram.brought.sizes[layer].max(),
            )
            lines.append(f"The widest curve, from {scene.quote_at(source)}, is {size:.0%} of it.")
        lines.append(f"The feed-forward network adds {feed_forward:.0%}.")
        return "\n".join([*lines, *[sums.rank(scene, layer + 1)] * (not scene.is_hidden)])

    def _paint_token(self, position: int, row: Box) -> None:
        draw, theme, scene = self._draw, self._theme, self._scene
        tokens, embedding = (each.at(row) for each in self.columns[:2])
        chip, label, token = (
            tokens._replace(width=self._chip).inset(0.5, 0),
            scene.label(position),
            scene.text[position],
        )
        is_own, is_later = position == scene.position, position > scene.position
        fill, outline = (
            (theme.card, theme.ink)
            if is_own
            else (None, theme.line)
            if is_later
            else (theme.chip, None)
        )
        draw.rect(
            Box.around(chip.x, chip.y, chip.width, min(28, row.height - 2)),
            fill,
            outline,
            5,
            1 + is_own / 2,
        )
        draw.token(label, chip.inset(4, 0), theme.muted if is_later else None, 0.5)
        about = f"It comes later, so {scene.own} cannot see it.\n" * is_later
        tip = f"{label}\nId {token}, position {position:,}\n{about}Click to follow this token."
        draw.spot(chip, f"Token {position}", tip, partial(scene.select, position))
        if is_later:
            return
        if tokens.width - self._chip > 48:
            draw.text(str(token), chip.right + 4, row.y, theme.muted, size=10.5)
        draw.arrow([(tokens.right - 8, row.y), (tokens.right + 3, row.y)], theme.faint)
        strip = embedding._replace(width=embedding.width - 4).thin(20)
        draw.strip(
            strip, scene.weights.embedding(token, position), f"Embedding of {label} at {position}"
        )
        line = [(strip.right + 1, row.y), (self._x(scene.shape.layers) + 4, row.y)]
        draw.line(line, *((theme.ink, 2) if is_own else (theme.line, 1.2)))

    def _paint_folds(self) -> None:
        """Three dots in the margin stand for the tokens between two rows."""
        x = self.columns[0].right - 2
        for before, position in pairwise([-1, *self.rows]):
            if position - before > 1:
                y = self.rows[position].top
                self._draw.dots([(x + by, y, 1.1) for by in (-8, -4, 0)], self._theme.muted)
                self._draw.spot(
                    Box.around(x - 4, y, 16, 8),
                    f"Fold at {position}",
                    f"Folded here: {position - before - 1:,}",
                )

    def _paint_curves(self) -> None:
        sources, sizes, _ = self._scene.diagram.brought
        for layer, index in zip(*(sizes >= _WEAKEST_CURVE).nonzero(), strict=True):
            if row := self.rows.get(sources[index]):
                size, x = float(sizes[layer, index]), self._x(layer)
                ends = (x, row.y), (x + min(self._pitch * 0.5, 16), self._own)
                colour = self._draw.tint(self._theme.accent, 0.35 + 2.5 * size)
                self._draw.curve(*ends, colour, min(18 * size, 7, self._pitch / 2))

    def _paint_dots(self) -> None:
        scene, largest = self._scene, min(6, self._pitch / 2)
        for position, row in self.rows.items():
            if trace := scene.diagram.traces.get(position):
                radii = (added_shares(trace)[1].clip(0, 1) ** 0.5 * largest).tolist()
                dots = [
                    (self._x(layer + 0.75), row.y, radius) for layer, radius in enumerate(radii)
                ]
                self._draw.dots(
                    dots,
                    self._draw.tint(self._theme.second, 1 if position == scene.position else 0.4),
                )

    def _paint_cache(self) -> None:
        scene, theme, side = self._scene, self._theme, min(8, self._pitch - 2)
        first_new = scene.position + 1 - scene.diagram.cached.computed
        for position, row in self.rows.items():
            for layer in range(scene.shape.layers) if position <= scene.position else ():
                square = Box.around(self._x(layer + 0.5), row.y, side, side)
                self._draw.fill(square, theme.accent)
                if position >= first_new:
                    self._draw.fill(square.inset(1, 1), theme.card)

    def _paint_ranks(self) -> None:
        draw, theme, scene = self._draw, self._theme, self._scene
        line, name = self._foot._replace(height=17), scene.quote(scene.followed)
        places = {0: self._layers.left - 26} | {
            at: self._x(at - 0.5) for at in self._marked_layers(max(42, min(3 * self._pitch, 70)))
        }
        if min(places[at] for at in places if at) - places[0] < 42:
            places[0] = self._layers.left - 40
        for done, x in places.items():
            is_chosen, rank = done == scene.layer + 1, scene.diagram.rank(scene.followed, done)
            draw.text(
                f"{rank:,}",
                x,
                line.y,
                theme.ink if is_chosen else theme.muted,
                0.5,
                size=11,
                bold=is_chosen,
            )
            draw.spot(
                Box.around(x, line.y, 38, 16), f"Rank after {done}", partial(sums.rank, scene, done)
            )
        left = self._chip / 2 + 10
        words = line._replace(left=left, width=places[0] - 24 - left)
        draw.note(
            words,
            f"rank of {name} so far",
            f"rank of {name}",
            name,
            "rank",
            colour=theme.ink,
            anchor=1,
        )
        draw.spot(
            words,
            "Followed token",
            f"Where {name} would come, had the model stopped there. Click another score to follow "
            "that.",
        )

    def _paint_scores(self) -> None:
        draw, theme, scene = self._draw, self._theme, self._scene
        strip, names, logits = self.columns[3].columns(12, -1, 38, gap=3)
        chances, bars = self.columns[4].columns(48, -1, 8, gap=5)[:2]
        first, last = self._candidate_rows[0], self._candidate_rows[-1]
        strip = Box(strip.left, first.top + 3, strip.width, last.bottom - first.top - 6)
        turn = strip.left - 14
        way_out = [
            (self._x(scene.shape.layers), self._own),
            (turn, self._own),
            (turn, strip.y),
            (strip.left - 2, strip.y),
        ]
        draw.arrow(way_out, theme.ink, 2)
        draw.strip(strip, scene.diagram.normalised, f"The last state of {scene.own}")
        start = self.columns[2].left - 9, self._own
        layer = [
            ((self._x(scene.layer + by), self._own), name)
            for by, name in ((0, "layers"), (0.3, "match"), (0.5, "mix"), (0.75, "feed-forward"))
        ]
        self.route = [
            ((self._chip - 5, self._own), "tokens"),
            (start, "embedding"),
            *layer,
            *zip(way_out, ("rank", "", "", "scores"), strict=True),
        ]
        if scene.is_hidden:
            draw.note(
                names._replace(width=bars.right - names.left),
                "Guess first, then press Reveal.",
                anchor=0.5,
            )
            return
        longest = max(row.probability for row in self._candidates)
        for row, box in zip(self._candidates, self._candidate_rows, strict=False):
            is_pick, name = row.token == scene.next_token[0], "others"
            room = (
                names.at(box)
                if row.token is not None
                else names.at(box)._replace(width=logits.right - names.left)
            )
            scene.draw_candidate(draw, room, row, len(self._candidates) - 1)
            if row.token is not None:
                name = scene.name(row.token)
                draw.number(
                    signed(row.logit, 1),
                    logits.at(box),
                    f"Logit of {name}",
                    partial(sums.logit, scene, row.token),
                    theme.muted,
                )
            draw.number(
                percent(row.probability),
                chances.at(box),
                f"Chance of {name}",
                partial(sums.chance, scene, row),
                theme.pick if is_pick else None,
                is_pick,
            )
            share = row.probability / longest
            draw.bar(
                bars.at(box),
                share,
                theme.pick if is_pick else theme.faint if row.token is None else theme.muted,
            )
            if is_pick:
                self._paint_loop(bars.left, bars.left + bars.width * share, box.y)

    def _paint_loop(self, bar_left: float, bar_right: float, y: float) -> None:
        draw, scene = self._draw, self._scene
        right, bottom, x = self._box.right - 2, self._box.bottom - 2, self._chip / 2
        lowest = max(row.y + min(14, row.height / 2) for row in self.rows.values())
        loop = [(bar_right + 3, y), (right, y), (right, bottom), (x, bottom), (x, lowest + 3)]
        draw.arrow(loop, self._theme.pick)
        wordings = ["The pick joins the text, and it all runs again", "The pick joins the text"]
        if not scene.next_token[1]:
            name = scene.quote(scene.next_token[0])
            wordings = [f"In the text, {name} came next", "Red came next"]
        left = self.columns[3].left
        draw.note(
            Box(left, self._foot.top + 2, right - 6 - left, 16),
            *wordings,
            colour=self._theme.pick,
            anchor=1,
        )
        ends = [((bar_left, y), "softmax"), (loop[0], "pick")]
        self.route = [*((point, "") for point in loop), *self.route, *ends]
