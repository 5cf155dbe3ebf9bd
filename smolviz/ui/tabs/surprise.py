"""How well the model expected each token, and the loss that follows from it."""

import json

from smolviz.formatting import exponential
from smolviz.model.files.catalog import CATALOG
from smolviz.paths import RESOURCES
from smolviz.sampling.statistics import loss
from smolviz.session.events import Change
from smolviz.session.view import Colouring
from smolviz.ui.charts.plots import Line, LinePlot
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.last_pick import LastPickPanel
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.widgets.basics import Caption, chooser, column, framed, label, row, rule

_COLOURINGS: tuple[Colouring, ...] = ("surprisal", "entropy")


class SurprisePanel(Panel):
    follows = Change.SCORES | Change.SELECTION | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, session = self.theme, self.session
        self.title = Caption(theme, size=15, bold=True)
        about = (
            "Loss is the average surprise, and training lowers it. Paste any text as the prompt "
            "to score it."
        )
        self._colour = chooser(
            "Colour the chips by",
            "Surprisal: how unlikely the token was. Entropy: how unsure the model was before it.",
            [f"Colour by {name}" for name in _COLOURINGS],
            lambda index: session.change_view(colour=_COLOURINGS[index]),
        )
        tip = (
            "Surprisal is how unlikely each token was; entropy is how unsure the model was. "
            "Click a point."
        )
        self.plot = figure(
            context,
            LinePlot(theme, "position", "bits"),
            "Surprise along the text",
            tip,
            self._captions,
        )
        self.plot.clicked.connect(self._select)
        self._curve = json.loads((RESOURCES / "toy" / "loss.json").read_bytes())
        tip = "The toy's loss while it was trained. The upright line marks the loaded checkpoint."
        self._training = figure(
            context, LinePlot(theme, "training step", "loss"), "The toy's training", tip
        )
        self._stage_shown = ""
        expected = LastPickPanel(context, "Click a chip to see what the model expected there.")
        self._expected = framed(row(theme, rule(vertical=True), (expected, 1), gap=12))
        body = row(theme, (self.plot, 11), (self._expected, 9), (self._training, 10), gap=10)
        head = row(theme, (self.title, 1), self._colour)
        self.setLayout(column(theme, head, label(about, "muted", wrap=True), (body, 1), gap=3))

    def _captions(self) -> list[str]:
        return caption(self.session, settings=self.title.text)

    def _select(self, position: float, _bits: float) -> None:
        if self.session.history.context:
            self.session.select(min(max(0, round(position)), len(self.session.history.context) - 1))

    def redraw(self) -> None:
        theme, session, history = self.theme, self.session, self.session.history
        self._colour.setCurrentIndex(session.view.colour == "entropy")
        scores = list(history.prompt.scores)
        positions = [
            *range(1, len(scores) + 1),
            *range(len(history.prompt.tokens), len(history.context)),
        ]
        scores += [step.pick.score for step in history.steps]
        bits = [score.surprisal_bits for score in scores]
        if len(history.context) < 2:
            self.title.say("A text needs two tokens to be scored")
        elif len(bits) < len(history.context) - 1:
            doing = "Scoring" if session.predictor else "Without its model, scored only"
            self.title.say(f"{doing}: {len(bits):,} of {len(history.context) - 1:,} tokens")
        else:
            self.title.say(f"Loss {loss(bits):.3f} nats, perplexity {exponential(loss(bits))}")
        entropy = Line(
            "entropy", positions, [score.entropy_bits for score in scores], theme.second, True
        )
        self.plot.show_lines(
            [Line("surprisal", positions, bits, theme.accent), entropy], session.selected
        )
        entry = CATALOG.get(history.prompt.model.name)
        checkpoint = entry.toy_folder if entry else ""
        shows_training = bool(checkpoint) and session.selected is None
        self._training.setVisible(shows_training)
        self._expected.setVisible(not shows_training and self.width() >= theme.px(430))
        if checkpoint and checkpoint != self._stage_shown:
            self._stage_shown, curve = checkpoint, self._curve
            lines = [
                Line("seen text", curve["step"], curve["training"], theme.accent),
                Line("unseen text", curve["step"], curve["held_out"], theme.second, True),
            ]
            self._training.show_lines(lines, curve["checkpoints"][checkpoint])
