"""How well the model expected each token, and the loss that follows from it."""

import json
import math
import statistics
from itertools import chain

import numpy as np

from smolviz.formatting import counted, exponential
from smolviz.model.files.catalog import CATALOG
from smolviz.paths import RESOURCES
from smolviz.sampling.statistics import loss
from smolviz.session.events import Change
from smolviz.session.view import Colouring
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.last_pick import LastPickPanel
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.tokens import TokensPanel
from smolviz.ui.widgets.buttons import chooser
from smolviz.ui.widgets.layouts import card, column, framed, row
from smolviz.ui.widgets.text import Caption

_COLOURINGS: tuple[Colouring, ...] = ("surprisal", "entropy")
_ABOUT = (
    "Loss is the average surprise, and training lowers it. Paste any text as the prompt to score "
    "it."
)


class SurpriseTab(TabPanel):
    """Coloured chips over their scores, beside what was expected or the toy's training."""

    title = "Surprise"
    tip = "How well the model expected each token."
    has_prompt = True
    follows = Change.SCORES | Change.SELECTION | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, session = self.theme, self.session
        self._loss = Caption(theme, size=15, bold=True)
        self._about = Caption(theme, lines=2)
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
            context, LinePlot(theme, "training step", "loss in bits"), "The toy's training", tip
        )
        self._stage_shown = ""
        self._expected = LastPickPanel(
            context, "Click a chip to see what the model expected there."
        )
        along = framed(
            column(
                theme, row(theme, (self._loss, 1), self._colour), self._about, (self.plot, 1), gap=2
            )
        )
        panes = (along, 13), (self._expected, 8), (self._training, 8)
        self._charts = Panes(context, "surprise charts", *panes, ruled=True)
        tokens = TokensPanel(context, with_prompt=True, rows=2)
        lower = card(theme, self._charts)
        both = Panes(context, "surprise", tokens, (lower, 1), vertical=True)
        self.setLayout(column(theme, both))

    def _captions(self) -> list[str]:
        return caption(self.session, about=self._loss.accessibleName())

    def _select(self, position: float, _bits: float) -> None:
        if self.session.history.context:
            self.session.select(min(max(0, round(position)), len(self.session.history.context) - 1))

    def _say_replies(self, bits: dict[int, float]) -> bool:
        """A chat model is trained on its replies, so the rest would spoil the figure."""
        history, spans = self.session.history, self.bench.scoring.replies
        if spans is None or not history.prompt.chat:
            return False
        own = {*chain(*spans), *range(len(history.prompt.tokens), len(history.context))}
        replies, rest = (
            [each for at, each in bits.items() if (at in own) == is_own] for is_own in (True, False)
        )
        if replies:
            mean = f"Replies' loss {statistics.fmean(replies):.2f} bits"
            self._loss.say(f"{mean}, perplexity {exponential(loss(replies))}", mean)
        else:
            self._loss.say("No reply to score yet")
        apart = f"{statistics.fmean(rest or [0]):.2f} bits over {counted(len(rest), 'token')}"
        self._about.say(
            f"The replies have {counted(len(replies), 'token')}. The template and your messages "
            f"are scored apart: {apart}.",
            f"The template and your messages: {apart}.",
        )
        return True

    def redraw(self) -> None:
        theme, session, history = self.theme, self.session, self.session.history
        self._colour.setCurrentIndex(session.view.colour == "entropy")
        found = {
            at: score for at in range(1, len(history.context)) if (score := session.score_at(at))
        }
        positions, scores = list(found), list(found.values())
        bits = [score.surprisal_bits for score in scores]
        self._about.say(_ABOUT)
        if len(history.context) < 2:
            self._loss.say("A text needs two tokens to be scored")
        elif len(bits) < len(history.context) - 1:
            doing = "Scoring" if session.predictor else "Without its model, scored only"
            self._loss.say(f"{doing}: {len(bits):,} of {len(history.context) - 1:,} tokens")
        elif not self._say_replies(dict(zip(positions, bits, strict=True))):
            mean, nats = f"Loss {statistics.fmean(bits):.2f} bits", loss(bits)
            perplexity = f"perplexity {exponential(nats)}"
            self._loss.say(f"{mean} ({nats:.3f} nats), {perplexity}", f"{mean}, {perplexity}", mean)
        entropy = Line(
            "entropy", positions, [score.entropy_bits for score in scores], theme.second, True
        )
        self.plot.show_lines(
            [Line("surprisal", positions, bits, theme.accent), entropy], session.selected
        )
        entry = CATALOG.get(history.prompt.model.name)
        checkpoint = entry.toy_folder if entry else ""
        shows_training = bool(checkpoint) and session.selected is None
        self._charts.want(self._training, shows_training)
        self._charts.want(self._expected, not shows_training)
        if checkpoint and checkpoint != self._stage_shown:
            self._stage_shown, curve = checkpoint, self._curve
            seen, unseen = np.array([curve["training"], curve["held_out"]]) / math.log(
                2
            )  # from nats
            lines = [
                Line("seen text", curve["step"], seen, theme.accent),
                Line("unseen text", curve["step"], unseen, theme.second, True),
            ]
            self._training.show_lines(lines, curve["checkpoints"][checkpoint])


TAB = SurpriseTab
