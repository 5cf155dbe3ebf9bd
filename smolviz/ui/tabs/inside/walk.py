"""The slow mode's sentence for each stage."""

from smolviz.formatting import counted, percent, signed
from smolviz.sampling.rolls import roll_for
from smolviz.session.events import Change
from smolviz.session.features.walk import STAGES
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import row
from smolviz.ui.widgets.text import Caption


def _sentence(scene: Scene, stage: str) -> str:
    own, shape, diagram = scene.own, scene.shape, scene.diagram
    head, followed = diagram.head(scene.layer, scene.head), scene.quote(scene.followed)
    read, pick = scene.quote_at(head.positions[0]), scene.next_token[0]
    logit, chances = diagram.lens[-1, scene.followed], scene.distribution.probabilities
    first, last = (diagram.rank(scene.followed, done) for done in (0, shape.layers))
    roll = roll_for(scene.session.settings.seed, len(scene.session.history.steps))
    start, end = scene.distribution.ruler.span(pick)
    return {
        "tokens": f"The text is cut into {counted(len(diagram.context), 'token')}, and the last "
        f"one, {own}, enters the model as its id, {diagram.context[-1]}.",
        "embedding": f"That id selects a row of {shape.hidden:,} numbers from a table, and the row "
        f"becomes the state of {own}.",
        "layers": f"The state passes through {counted(shape.layers, 'layer')}, and each adds two "
        f"things to it, as layer {scene.layer + 1} does here.",
        "match": f"Attention first decides where to look: it matches the query of {own} with each "
        f"token's key, and in this head {read} matches best.",
        "mix": f"It then takes {percent(float(head.weights[0]))} of the value of {read}, and the "
        f"rest from the others, so information from those tokens reaches {own}.",
        "feed-forward": "The feed-forward network sees no other token: it tests the state against "
        f"{shape.feed_forward:,} learned patterns (neurons), and each that fires adds its own "
        "numbers.",
        "rank": f"Layer by layer these additions shape the prediction: {followed} goes from rank "
        f"{first:,} at the embedding to rank {last:,} at the end.",
        "scores": "The last state times each row of the output table gives that token's score, "
        f"its logit: {signed(logit)} for {followed}.",
        "softmax": "The scores are divided by the temperature, and softmax makes them chances that "
        f"add up to 100%: {percent(float(chances[scene.followed]))} for {followed}.",
        "pick": f"The chances are laid end to end from 0 to 1, and a random roll, {roll:.3f}, "
        f"lands on {scene.quote(pick)} ({start:.3f} to {end:.3f}), which the next press adds.",
    }[stage]


class WalkPanel(Panel):
    """It takes the place of the pages' buttons during a walk."""

    follows = Change.PLAYER | Change.INSIDE | Change.SETTINGS | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._sentence = Caption(theme, size=14, bold=True, lines=2)
        self._count = Caption(theme, anchor=1)
        self._count.setFixedWidth(theme.px(54))
        end = Button(
            "End the walk", "Step adds whole tokens again. (Esc)", self.bench.walk.end, "quiet"
        )
        self.setLayout(row(theme, (self._sentence, 1), self._count, end, gap=4))

    def redraw(self) -> None:
        walk, scene = self.bench.walk, Scene.of(self.bench)
        self._count.say(f"{walk.number} of {len(STAGES)}")
        self._sentence.say(_sentence(scene, walk.stage) if scene and walk.stage else "")
