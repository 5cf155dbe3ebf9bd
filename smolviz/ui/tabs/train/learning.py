"""The loss as it falls, the next token's chances, and what each checkpoint writes."""

import re
from functools import partial

import numpy as np

from smolviz.formatting import percent
from smolviz.model.text.vocabulary import printable
from smolviz.session.features.train.training import Training
from smolviz.training.diagnosis import diagnose
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.view_field import ViewField
from smolviz.ui.tabs.train.page import TrainingPanel
from smolviz.ui.widgets.layouts import column, framed, row
from smolviz.ui.widgets.text import label

_UNTRAINED = 6  # nats: about the log of the vocabulary's size
_BEFORE = (
    "Press Start. The weights begin as random numbers, and each step moves them a little so that "
    "the text's next token gets more chance. The loss is its surprise: lower is better.",
    "Press Start. Each step moves the weights a little, to lower the loss: the model's surprise.",
)


class LearningPanel(TrainingPanel):
    """Two charts, over a line of text for some of the checkpoints."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._plotted: object = None
        tip = (
            "The model's surprise at the text that it trains on, and at a tenth that it never sees."
        )
        self.plot = figure(
            context,
            LinePlot(theme, "step", "loss (nats)"),
            "Loss while training",
            tip,
            self.captions,
        )
        tip = "What this checkpoint expects after the prompt."
        self.bars = self.canvas("Next token while training", tip, self._draw_bars, (260, 170))
        tip = "The same prompt and rolls at each checkpoint. Click one to go back to it."
        self.texts = self.canvas("What each checkpoint writes", tip, self._draw_texts, (820, 150))
        self._prompt = ViewField(
            self.session, "train_prompt", "Words to continue", "What each checkpoint continues."
        )
        charts = Panes(context, "training charts", (self.plot, 7), (self.bars, 3), ruled=True)
        asking = row(theme, label("Each checkpoint continues", "small"), (self._prompt, 1))
        texts = framed(column(theme, asking, (self.texts, 1), gap=2))
        both = Panes(context, "training", (charts, 6), (texts, 5), vertical=True)
        self.setLayout(column(theme, self.about, (both, 1), gap=0))

    def redraw(self) -> None:
        theme, now, shown = self.theme, self.train.current, self.train.shown
        if self.session.view.train_prompt or not self._prompt.hasFocus():
            self._prompt.refresh(self.looks.prompt)
        if now and shown:
            points = now.points[: now.checkpoints.index(shown) + 1]
            name, why, is_trouble = diagnose(
                points, now.recipe, blew_up=now.blew_up and points == now.points
            )
            self.about.say(f"{name}. {why}", name, colour=theme.pick if is_trouble else theme.ink)
        else:
            self.about.say(*_BEFORE)
        state = (now.checkpoints, now.steps, now.recipe, shown) if now else ()
        if now and state != self._plotted:
            self._plotted = state
            self._plot(now)
        self.bars.refresh((shown, self.looks.previews.get(shown) if shown else None))
        self.texts.refresh((state, self.looks.prompt, len(self.looks.previews)))

    def _plot(self, training: Training) -> None:
        theme, points, shown = self.theme, training.points, self.train.shown
        steps = [each.step for each in points]
        lines = [
            Line("training text", steps, [each.loss for each in points], theme.accent),
            Line(
                "held-out text", steps, [each.held_out_loss for each in points], theme.second, True
            ),
        ]
        if training.recipe.start == "toy":
            lines.append(
                Line("Alice", steps, [each.old_text_loss or 0 for each in points], theme.ink)
            )
        is_earlier = shown and shown is not training.checkpoints[-1]
        marker = shown.point.step if shown and is_earlier else None
        # The axes stay still while the curves grow into them.
        self.plot.show_lines(lines, marker, (0, training.steps))
        self.plot.setYRange(0, np.concatenate([[_UNTRAINED], *(each.y for each in lines)]).max())

    def _draw_bars(self, draw: Drawing, box: Box) -> None:
        shown, previews = self.train.shown, self.looks.previews
        # The newest checkpoint's own bars are moments away.
        latest = max(previews, key=lambda each: each.point.step, default=None)
        at = shown if shown in previews else latest if self.train.thread else None
        if not (at and (candidates := previews[at].candidates[: box.fitting(17) - 1])):
            return
        title, *rows = box.rows(len(candidates) + 1, 26)
        draw.note(
            title, f"Next token, at step {at.point.step:,}", "Next token", colour=draw.theme.ink
        )
        names, chances, bars = box.columns(
            draw.label_room(name for name, _ in candidates), 46, -1, gap=5
        )
        for (name, chance), line in zip(candidates, rows, strict=True):
            draw.token(name, names.at(line))
            draw.text(percent(chance), chances.right, line.y, anchor=1)
            draw.bar(bars.at(line), chance, draw.theme.accent)

    def _draw_texts(self, draw: Drawing, box: Box) -> None:
        theme, now, shown, previews = (
            draw.theme,
            self.train.current,
            self.train.shown,
            self.looks.previews,
        )
        ready = [at for at, each in enumerate(now.checkpoints if now else ()) if each in previews]
        if not (now and ready):
            return
        room = min(len(ready), box.fitting(18))
        spread = [ready[round(at)] for at in np.linspace(0, len(ready) - 1, room)]
        if shown in previews and (own := now.checkpoints.index(shown)) not in spread:
            spread[int(np.abs(np.subtract(spread, own)).argmin())] = own
        steps, texts = box.columns(74, -1)
        for index, line in zip(spread, box.rows(room, 26), strict=True):
            checkpoint = now.checkpoints[index]
            if checkpoint is shown:
                draw.rect(line, theme.chip)
            draw.text(f"step {checkpoint.point.step:,}", steps.right, line.y, theme.muted, 1)
            start, written = (
                printable(each).replace("\n", "↵")
                for each in (self.looks.prompt, previews[checkpoint].continuation)
            )
            x = draw.text(start[-24:], texts.left, line.y, theme.muted, size=13)
            draw.text(_fitted(draw, written, texts.right - x - 4), x, line.y, size=13)
            draw.spot(
                line,
                f"Step {checkpoint.point.step}",
                start + written,
                partial(self.train.look_at, index),
            )


def _fitted(draw: Drawing, text: str, room: float) -> str:
    """It would go on anyway, so it is simply cut, but not inside a byte's name."""
    while text and (width := draw.width(text, 13)) > room:
        text = text[: min(len(text) - 1, int(len(text) * room / width))]
    return re.sub("⟨[^⟩]*$", "", text)
