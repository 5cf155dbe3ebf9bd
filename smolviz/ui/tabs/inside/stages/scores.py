"""From the last state to one logit, and from the logits to the pick."""

import math
from functools import partial

from smolviz.formatting import exponential, signed
from smolviz.sampling.records import Candidate
from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.candidates import draw_chance, draw_name
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.dial import Dial
from smolviz.ui.widgets.layouts import Part, row

_MOST_CANDIDATES = 9


class ScoresPanel(StagePanel):
    """One logit's sum, the table of softmax, and the dial."""

    follows = StagePanel.follows | Change.SETTINGS | Change.NOTICE
    name = "Scores and softmax"
    tip = "How the last state becomes a chance for every token."
    figure_name = "Scores and softmax"
    roomy = 900, 230
    gives_the_answer = True

    def body(self) -> Part:
        session = self.session
        self._dial = Dial(
            self.theme, session.notices, lambda value: session.change_settings(temperature=value)
        )
        self._dial.setFixedWidth(self.theme.px(134))
        return row(self.theme, (self.canvas, 1), self._dial, gap=10), 1

    def redraw(self) -> None:
        super().redraw()
        self._dial.show_value(self.session.settings.temperature)

    def state(self) -> object:
        return super().state(), self.session.settings

    def heading(self, scene: Scene) -> Heading:
        return (
            f"What follows {scene.own}",
            f"The last state times each of the output table's {scene.shape.vocabulary:,} rows "
            "gives "
            "that token's score, its logit. Softmax divides by the temperature, takes exp, and "
            "scales the total to 100%.",
            "State × row = logit. Softmax then makes the logits chances. Click a token for its "
            "sum.",
            "State × row = logit. Softmax makes chances.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        product, table = box.columns(-1, max(380, box.width * 0.6), gap=16)
        self._draw_product(draw, product, scene)
        scene.mark(draw, product.inset(2, 0), "scores")
        candidates = scene.candidates(min(_MOST_CANDIDATES, table.fitting(16) - 1))
        title, *rows = table.rows(len(candidates) + 1, 26)
        names, *cells, chances, bars = table.columns(88, 46, 54, 62, 50, -1, gap=5)
        temperature, left = self.session.settings.temperature, cells[1].left
        scene.mark(
            draw,
            Box(left, title.top, chances.right + 2 - left, rows[-1].bottom - title.top),
            "softmax",
        )
        for words, column in zip(
            ("logit", f"÷ {temperature:g}", "exp", "chance"), (*cells, chances), strict=True
        ):
            draw.note(column.at(title), words, "÷ T", anchor=1)
        for each, line in zip(candidates, rows, strict=True):
            name = "others" if each.token is None else scene.name(each.token)
            draw_name(draw, names.at(line), scene, each, len(candidates) - 1)
            if each.token is not None:
                tip = partial(sums.logit, scene, each.token)
                draw.number(signed(each.logit), cells[0].at(line), f"Logit of {name}", tip)
            for words, column in zip(_working(scene, each), cells[1:], strict=True):
                tip = partial(sums.chance, scene, each)
                draw.number(words, column.at(line), f"{name}: {words}", tip, draw.theme.muted)
            draw_chance(draw, chances.at(line), bars.at(line), scene, each)
            if each.token == scene.next_token[0]:
                scene.mark(draw, line, "pick")

    def _draw_product(self, draw: Drawing, box: Box, scene: Scene) -> None:
        token, name = scene.followed, scene.quote(scene.followed)
        state, own = scene.diagram.normalised, scene.weights.tables["output"][token]
        lines = box.rows(7, 27)
        parts = (
            (f"The last state of {scene.own}, after the norm", "The last state"),
            (f"× the output table's row for {name}", f"× the row for {name}", "× its row"),
            (f"= {len(state):,} products, which add up to", f"= {len(state):,} products"),
        )
        for index, (vector, wordings) in enumerate(
            zip((state, own, state * own), parts, strict=True)
        ):
            draw.note(lines[2 * index], *wordings)
            draw.strip(lines[2 * index + 1].thin(20), vector, wordings[0].lstrip("×= "))
        total = signed(scene.diagram.lens[-1, token])
        draw.note(
            lines[-1],
            f"{total}, the logit of {name}",
            f"Sum: {total}",
            colour=draw.theme.ink,
            size=13.5,
        )
        draw.spot(lines[-1], "The sum", partial(sums.logit, scene, token))


def _working(scene: Scene, row: Candidate) -> tuple[str, str]:
    distribution, temperature = scene.distribution, scene.session.settings.temperature
    if not temperature:
        return "–", "–"
    if row.token is None:
        return "", exponential(
            distribution.log_total + math.log(row.probability)
        ) if row.probability else ""
    scaled = float(distribution.scores[row.token]) / temperature
    return signed(scaled) if abs(scaled) < 1000 else f"{scaled:.2g}", exponential(scaled)
