"""Several continuations, streaming side by side."""

import math
import re

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import QLineEdit

from smolviz.errors import SmolvizError
from smolviz.model.catalog import title_of
from smolviz.sampling.statistics import find_loop
from smolviz.session.events import Change
from smolviz.session.runs import MOST_RUNS, summarise
from smolviz.ui.charts.plots import Line, LinePlot
from smolviz.ui.dialogs.export import ExportDialog
from smolviz.ui.figures import caption, figure
from smolviz.ui.panel import Panel, Stage
from smolviz.ui.widgets.basics import (
    Button,
    Caption,
    column,
    described,
    framed,
    label,
    qt_length,
    row,
)
from smolviz.ui.widgets.cells import Cells
from smolviz.ui.widgets.number_field import NumberField

_MOST_STEPS = 1000


def _temperatures(typed: str) -> list[float]:
    """'0, 0.8' and '0; 0,8' are two temperatures. '0,8' alone could be one or two."""
    words = [word for word in re.split(r",?[\s;]+|,$", typed.strip()) if word]
    if "." in typed:
        words = [part for word in words for part in word.split(",") if part]
    elif len(words) == 1 and "," in words[0]:
        raise SmolvizError(f"“{typed}” could be one temperature or several. Write 0.8, or 0, 1.")
    try:
        return [float(word.replace(",", ".")) for word in words]
    except ValueError as error:
        raise SmolvizError(
            f"Temperatures must be numbers such as 0, 0.8, not “{typed}”."
        ) from error


class RunsPanel(Panel):
    follows = Change.RUNS | Change.SETTINGS

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        look = self.look
        self._each, self._steps = 3, 48
        self._vocabulary = self.session.vocabulary
        self._texts: list[str] = []
        self._shown: object = None
        tip = "Temperatures to try, with commas between them. Left empty: 0 and the dial's."
        self._temperatures = described(QLineEdit(maxLength=400), "Temperatures", tip)
        self._temperatures.returnPressed.connect(self._start)
        tip = "Runs at each temperature, each with its own seed. Temperature 0 needs only one."
        self._each_field = NumberField("Runs each", tip, (1, MOST_RUNS), self._set_each)
        self._steps_field = NumberField(
            "Tokens per run", "How long each run is.", (1, _MOST_STEPS), self._set_steps
        )
        self._each_field.setFixedWidth(look.px(36))
        self._steps_field.setFixedWidth(look.px(48))
        self._go = Button(
            "Run", "Continue the current text several times over, or stop doing so.", self._toggle
        )
        self._go.setFixedWidth(look.px(76))
        controls = row(
            look,
            *(label("Temperatures", "small"), (self._temperatures, 1)),
            *(label("Runs each", "small"), self._each_field),
            *(label("Tokens", "small"), self._steps_field, self._go),
            gap=6,
        )
        tip = "Each card is one run. Click a card to make it the current text."
        self.cards = figure(stage, Cells(look, self._paint_card), "Runs", tip, self._captions)
        self.cards.placeholder = "Press Run to see the same text continued several ways."
        self.cards.chosen.connect(self._choose)
        self.cards.activated.connect(self.bench.runs.open)
        self.cards.tip_for = self._tip
        tip = (
            "Repetition: three-token phrases that a run had already used. "
            "Variety: different two-token phrases among all those at a temperature."
        )
        self._shares = figure(
            stage,
            LinePlot(look, "temperature", "%", whole_x=False),
            "Repetition and variety",
            tip,
            self._captions,
        )
        tip = "How unlikely the model itself found the tokens that were picked."
        self._bits = figure(
            stage,
            LinePlot(look, "temperature", "bits", whole_x=False),
            "Mean surprisal",
            tip,
            self._captions,
        )
        self._plots = framed(row(look, self._shares, self._bits))
        self._plots.setMinimumHeight(look.px(140))
        self._hint = Caption(look)
        self._export = Button(
            "Export runs…", "Save every run as a table.", self._ask_layout, "quiet"
        )
        foot = row(look, (self._hint, 1), self._export)
        self.setLayout(column(look, controls, (self.cards, 9), (self._plots, 4), foot, gap=4))

    def _set_each(self, count: int) -> None:
        self._each = count
        self._each_field.show_value(count)

    def _set_steps(self, count: int) -> None:
        self._steps = count
        self._steps_field.show_value(count)

    def _toggle(self) -> None:
        if self.bench.runs.running:
            self.bench.runs.cancel()
        else:
            self._start()

    def _start(self) -> None:
        typed = self._temperatures.text().strip() or self._temperatures.placeholderText()
        self.bench.runs.start(list(dict.fromkeys(_temperatures(typed))), self._each, self._steps)

    def _choose(self, index: int) -> None:
        self.cards.current = index
        if self.cards.pressed_at.x() >= 0:
            self.bench.runs.open(index)
        self.cards.reveal(index)
        self.cards.viewport().update()

    def _ask_layout(self) -> None:
        ExportDialog(self.stage, self, runs=True).open()

    def _captions(self) -> list[str]:
        runs = self.bench.runs
        if not runs.runs:
            return caption(self.session)
        start, settings = runs.start_text(), runs.runs[0].settings.describe().partition(", ")[2]
        return caption(
            self.session,
            start.text(),
            title_of(start.prompt.model.name),
            f"{len(runs.runs)} runs, {settings} and up",
        )

    def _tip(self, index: int) -> str:
        run = self.bench.runs.runs[index]
        return f"{run.settings.describe()}. Click to open it in the main view."

    def redraw(self) -> None:
        runs = self.bench.runs
        self._temperatures.setPlaceholderText(f"0, {self.session.settings.temperature:g}")
        self._each_field.show_value(self._each)
        self._steps_field.show_value(self._steps)
        self._go.say("Cancel" if runs.running else "Run")
        self._export.setEnabled(bool(runs.runs))
        made = sum(len(run.picks) for run in runs.runs)
        if (state := (runs.runs, made, runs.running, self.size())) != self._shown:
            self._shown = state
            self._show_runs(made)

    def _show_runs(self, made: int) -> None:
        look, runs = self.look, self.bench.runs
        columns = max(1, min(self.width() // look.px(230), len(runs.runs), 4))
        columns = 2 if (columns, len(runs.runs)) == (3, 4) else columns
        self._vocabulary = runs.start_text().prompt.model.vocabulary
        self._texts = [self._vocabulary.text(run.tokens).replace("\n", "↵") for run in runs.runs]
        longest = look.face(13).metrics.horizontalAdvance(max(self._texts, key=len, default=""))
        # Wrapping at words wastes the end of each line.
        lines = math.ceil(1.2 * longest / max(1, self.width() / columns - look.px(34)) + 0.3)
        self.cards.show_cells(len(runs.runs), look.px(40 + 17 * max(2, lines)), columns)
        self._hint.say(f"{made:,} tokens. Click a run to open it." if made else "")
        self._plots.setVisible(bool(runs.runs) and self.height() > look.px(300))
        summaries = [] if runs.running else summarise(runs.runs)
        if summaries or self._bits.lines:
            across = [each.temperature for each in summaries]
            repeats = Line(
                "repetition", across, [100 * each.repetition for each in summaries], look.pick, True
            )
            variety = Line(
                "variety", across, [100 * each.variety for each in summaries], look.accent
            )
            bits = Line(
                "mean surprisal", across, [each.surprisal_bits for each in summaries], look.second
            )
            self._shares.show_lines([repeats, variety] if summaries else [])
            self._bits.show_lines([bits] if summaries else [])

    def _paint_card(self, painter: QPainter, cell: QRectF, index: int) -> None:
        look, runs = self.look, self.bench.runs.runs
        if index >= min(len(runs), len(self._texts)):
            return
        run, card = runs[index], cell.adjusted(1, 1, -look.px(6), -look.px(6))
        painter.setPen(QPen(look.accent if index == self.cards.current else look.line, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(card, look.px(7), look.px(7))
        inside = card.adjusted(look.px(9), look.px(27), -look.px(9), -look.px(3))
        temperature, y = run.settings.temperature, card.top() + look.px(15)
        title = f"T {temperature:g}, " + (f"seed {run.settings.seed}" if temperature else "greedy")
        look.face(12, bold=True).draw(painter, title, inside.left(), y, look.muted)
        text = self._texts[index]
        layout = QTextLayout(text, look.face(13).font)
        if loop := find_loop(run.tokens):
            look.face(12).draw(
                painter, f"loops from token {loop.start + 1}", inside.right(), y, look.pick, 1
            )
            style = QTextCharFormat()
            style.setForeground(look.pick)
            style.setFontUnderline(True)
            repeat = QTextLayout.FormatRange()
            before = self._vocabulary.text(run.tokens[: loop.start])
            repeat.start, repeat.length, repeat.format = qt_length(before), 2 * len(text), style
            layout.setFormats([repeat])
        painter.setPen(look.ink)
        look.draw_wrapped(painter, layout, inside)
