"""One step of gradient descent on one sentence, a stage at a time."""

import math

from smolviz.analysis.train import OneStep
from smolviz.formatting import percent, signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.view_field import ViewField
from smolviz.ui.tabs.train.page import TrainingPanel
from smolviz.ui.widgets.buttons import Choices
from smolviz.ui.widgets.layouts import column, row

_STAGES = (
    ("1  Chances", "The chance given to each true next token, and the loss."),
    ("2  Gradient", "Which way each weight should move."),
    ("3  Update", "The weights, moved."),
    ("4  Again", "The same chances afterwards."),
)


def _sentences(step: OneStep, stage: int) -> tuple[str, str]:
    before, after = (f"{each:.2f}" for each in step.losses)
    return (
        (
            "At each place the model gives some chance to the token that really comes next. The "
            f"loss is the mean of minus the log of those chances: {before}.",
            f"The loss is the mean of minus the log of each true token's chance: {before}.",
        ),
        (
            f"Backpropagation gives each of the {step.weights:,} weights a gradient: how fast the "
            "loss would rise if that weight grew. These are the steepest in five of the matrices.",
            "Each weight's gradient is how fast the loss would rise if that weight grew.",
        ),
        (
            f"Every weight moves against its gradient: new = old − {step.rate:g} × gradient. "
            "This rate is chosen to make one step visible. The real training uses Adam, and yours.",
            f"Every weight moves against its gradient: new = old − {step.rate:g} × gradient.",
        ),
        (
            f"On the same sentence the loss has gone from {before} to {after}. Training is this, "
            "thousands of times, on other sentences. This step was taken on a copy of the model.",
            f"On the same sentence the loss has gone from {before} to {after}.",
        ),
    )[stage]


class OneStepPanel(TrainingPanel):
    """The sentence's chances, over a few of the weights."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, session = self.theme, self.session
        self._stages = Choices(_STAGES, lambda index: session.change_view(stage=index))
        self._sentence = ViewField(session, "sentence", "Sentence", "The sentence to learn from.")
        tip = "Point at a number to see its sum."
        self.picture = self.canvas("One step of training", tip, self._draw, (760, 290))
        top = row(theme, *self._stages.buttons, (self._sentence, 1), gap=2)
        self.setLayout(column(theme, top, self.about, (self.picture, 1), gap=2))

    def redraw(self) -> None:
        view, asked = self.session.view, self.looks.step
        self._stages.show_chosen(view.stage)
        if view.sentence or not self._sentence.hasFocus():
            self._sentence.refresh(self.looks.sentence)
        self.about.say(
            *(_sentences(asked.result, view.stage) if asked.result else [""]), colour=self.theme.ink
        )
        self.picture.refresh((asked.version, view.stage, self.train.shown is None))

    def _draw(self, draw: Drawing, box: Box) -> None:
        if not (step := self.looks.step.result):
            waiting = "Press Start first, so that there are weights to move." * (
                not self.train.shown
            )
            draw.note(box, self.looks.step.problem or waiting, anchor=0.5, size=13.5)
            return
        chances, weights = box.split_top(-min(150, max(102, box.height * 0.48)))
        self._draw_chances(draw, chances, step, self.session.view.stage == 3)
        if self.session.view.stage:
            self._draw_weights(draw, weights, step, self.session.view.stage > 1)

    def _draw_chances(self, draw: Drawing, box: Box, step: OneStep, again: bool) -> None:
        theme, count = draw.theme, min(len(step.before), max(1, int((box.width - 110) // 46)))
        names, first, *columns = box.columns(56, 44, *[-1] * count, gap=2)
        bars, rest = box.split_top(-54)
        tokens, old, new = rest.rows(3, 17)
        draw.token(step.labels[0], first.at(tokens), theme.muted, 0.5)
        draw.note(names.at(old), "before" if again else "chance")
        draw.note(names.at(new), "after" if again else "−log")
        if count < len(step.before):
            draw.note(
                names._replace(height=32, width=100), f"First {count} of {len(step.before)} places"
            )
        tallest = max(*step.before[:count], *step.after[:count]) or 1
        for at, place in enumerate(columns):
            before, after, label = step.before[at], step.after[at], step.labels[at + 1]
            draw.token(label, place.at(tokens), anchor=0.5)
            for chance, side, colour in ((before, -1, theme.faint), (after, 1, theme.accent))[
                : 1 + again
            ]:
                height = max(1, (bars.height - 4) * chance / tallest)
                draw.fill(
                    Box(place.x - 7 + 7.5 * side * again, bars.bottom - height, 14, height),
                    colour if again else theme.accent,
                )
            surprisal = -math.log(max(before, 1e-38))
            draw.text(percent(before), place.x, old.y, anchor=0.5, size=11)
            colour = (
                (theme.positive if after > before else theme.negative) if again else theme.muted
            )
            draw.text(
                percent(after) if again else signed(surprisal),
                place.x,
                new.y,
                colour,
                0.5,
                size=11,
                bold=again,
            )
            draw.spot(
                place,
                f"Place {at + 1}",
                f"After {step.labels[at]} came {label}.\n−ln({before:.4g}) = {surprisal:.3f}",
            )

    def _draw_weights(self, draw: Drawing, box: Box, step: OneStep, moved: bool) -> None:
        theme, (title, *rows) = draw.theme, box.rows(len(step.nudges) + 1, 25)
        names, olds, slopes, ways, news = box.columns(-3.2, -1.2, -1.2, -2, -1.2, gap=6)
        draw.line([(box.left, box.top), (box.right, box.top)], theme.line)
        draw.note(names.at(title), "A weight (row, column)")
        for words, place in (
            ("its value", olds),
            ("gradient", slopes),
            *[("new value", news)] * moved,
        ):
            draw.note(place.at(title), words, anchor=1)
        for (matrix, cell, before, gradient, after), line in zip(step.nudges, rows, strict=True):
            draw.note(names.at(line), f"{matrix} {cell}", matrix, colour=theme.ink, size=12)
            draw.text(signed(before, 4), olds.right, line.y, anchor=1)
            draw.text(
                signed(gradient, 4),
                slopes.right,
                line.y,
                theme.positive if gradient > 0 else theme.negative,
                1,
            )
            way = "lower it ↓" if gradient > 0 else "raise it ↑"
            draw.note(ways.at(line).inset(6, 0), f"so {way}", way, size=12)
            if moved:
                tip = (
                    f"{signed(before, 4)} − {step.rate:g} × {signed(gradient, 4)} = "
                    f"{signed(after, 4)}"
                )
                draw.number(
                    signed(after, 4), news.at(line), f"New value in {matrix}", tip, bold=True
                )
