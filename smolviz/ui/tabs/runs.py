"""Several continuations, streaming side by side."""

import math
from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QTextCharFormat, QTextLayout
from PySide6.QtWidgets import QLineEdit, QMenu

from smolviz.formatting import counted
from smolviz.model.files.catalog import title_of
from smolviz.parsing import parse_numbers
from smolviz.sampling.settings import RANGES
from smolviz.sampling.statistics import find_loop
from smolviz.session.events import Change
from smolviz.session.history.experiment import (
    MOST_RUN_LENGTH,
    MOST_RUNS,
    Experiment,
    Run,
    summarise,
)
from smolviz.session.view import LONGEST_FIELD
from smolviz.text import quoted_end
from smolviz.ui.charts.plots import Line, LinePlot
from smolviz.ui.dialogs.export import ExportDialog
from smolviz.ui.dialogs.question import Question
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel, PanelContext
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

_SUBJECT = "runs"


class RunsPanel(Panel):
    follows = Change.RUNS | Change.SETTINGS | Change.VIEW | Change.TEXT | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, notices = self.theme, self.session.notices
        self._vocabulary = self.session.vocabulary
        self._runs: list[Run] = []
        self._texts: list[str] = []
        self._shown: object = None
        self._stopped = True
        tip = "Temperatures to try, with commas between them. Left empty: 0 and the dial's."
        self._temperatures = described(QLineEdit(maxLength=LONGEST_FIELD), "Temperatures", tip)
        self._temperatures.textEdited.connect(lambda text: self._plan(temperatures=text))
        self._temperatures.returnPressed.connect(self._start)
        tip = "Runs at each temperature, each with its own seed. Temperature 0 needs only one."
        self._each_field = NumberField(
            notices, "Runs each", tip, (1, MOST_RUNS), lambda count: self._plan(runs_each=count)
        )
        tip, limits = "How long each run is.", (1, MOST_RUN_LENGTH)
        self._steps_field = NumberField(
            notices, "Tokens per run", tip, limits, lambda count: self._plan(run_length=count)
        )
        self._each_field.setFixedWidth(theme.px(36))
        self._steps_field.setFixedWidth(theme.px(48))
        self._go = Button(
            "Run", "Continue the current text several times over, or stop doing so.", self._toggle
        )
        self._go.setFixedWidth(theme.px(76))
        controls = row(
            theme,
            *(label("Temperatures", "small"), (self._temperatures, 1)),
            *(label("Runs each", "small"), self._each_field),
            *(label("Tokens", "small"), self._steps_field, self._go),
            gap=6,
        )
        tip = "Each card is one run. Click a card to make it the current text."
        self.cards = figure(context, Cells(theme, self._paint_card), "Runs", tip, self._captions)
        self.cards.placeholder = "Press Run to see the same text continued several ways."
        self.cards.chosen.connect(self._choose)
        self.cards.activated.connect(self.bench.runs.open)
        self.cards.tip_for = self._tip
        tip = (
            "Repetition: three-token phrases that a run had already used. "
            "Variety: different two-token phrases among all those at a temperature."
        )
        self._shares = figure(
            context,
            LinePlot(theme, "temperature", "%", whole_x=False),
            "Repetition and variety",
            tip,
            self._captions,
        )
        tip = "How unlikely the model itself found the tokens that were picked."
        self._bits = figure(
            context,
            LinePlot(theme, "temperature", "bits", whole_x=False),
            "Mean surprisal",
            tip,
            self._captions,
        )
        self._plots = framed(row(theme, self._shares, self._bits))
        self._plots.setMinimumHeight(theme.px(126))
        self._hint = Caption(theme)
        self._export = Button(
            "Export runs…", "Save every run as a table.", self._ask_layout, "quiet"
        )
        self._about = label(style="muted", wrap=True)
        tip = "Every press of Run is kept, until you delete it."
        self._earlier = Button("", tip, style="quiet")
        menu = QMenu(self._earlier)
        menu.aboutToShow.connect(partial(self._list_earlier, menu))
        self._earlier.setMenu(menu)
        self._delete = Button("Delete…", "Delete the runs shown here.", self._confirm, "quiet")
        foot = row(theme, self._earlier, (self._hint, 1), self._delete, self._export)
        self.setLayout(
            column(theme, controls, self._about, (self.cards, 9), (self._plots, 4), foot, gap=4)
        )

    def _plan(self, **values: object) -> None:
        self.session.notices.clear(_SUBJECT)
        self.session.change_view(**values)

    def _confirm(self) -> None:
        text = f"{self._about.text()}\n\nThis cannot be undone."
        answers = {"Delete": self.bench.runs.delete}
        Question(self.theme, self, "Delete these runs?", text, answers).open()

    def _toggle(self) -> None:
        if self.bench.runs.running:
            self.bench.runs.cancel()
        else:
            self._start()

    def _start(self) -> None:
        if not (self._each_field.commit() and self._steps_field.commit()):
            return
        view = self.session.view
        typed = view.temperatures.strip() or self._temperatures.placeholderText()
        with self.session.notices.attempt(_SUBJECT, "refusal"):
            listed = parse_numbers(typed, "Each temperature", RANGES["temperature"])
            self.bench.runs.start(list(dict.fromkeys(listed)), view.runs_each, view.run_length)

    def _choose(self, index: int) -> None:
        self.cards.current = index
        if self.cards.pressed_at.x() >= 0:
            self.bench.runs.open(index)
        self.cards.reveal(index)
        self.cards.viewport().update()

    def _ask_layout(self) -> None:
        ExportDialog(self.context, self, runs=True).open()

    def _captions(self) -> list[str]:
        if not (shown := self.bench.runs.shown):
            return caption(self.session)
        count = counted(len(shown.runs), "run")
        about = f"{count}, {self._state(shown).lower()}, {shown.describe_settings()}"
        model = title_of(shown.start.prompt.model.name)
        return caption(self.session, shown.start.text(), model, about)

    def _tip(self, index: int) -> str:
        return f"{self._runs[index].settings.describe()}. Click to open it in the main view."

    def _state(self, experiment: Experiment) -> str:
        if experiment is self.bench.runs.running:
            return "Running"
        if experiment.finished:
            return "Finished"
        return "Cancelled" if experiment.cancelled else "Unfinished"

    def _describe(self, experiment: Experiment) -> str:
        start = experiment.start
        return (
            f"{self._state(experiment)}: {quoted_end(start.text(), 30)}, "
            f"{title_of(start.prompt.model.name)}, {experiment.describe_settings()}"
        )

    def _say_hint(self, experiment: Experiment | None) -> None:
        if not experiment:
            self._hint.say("")
        elif changes := self.bench.runs.changes_since(experiment):
            texts = (
                f"You have changed the {' and '.join(changes)} since.",
                "Not for what is set now.",
            )
            self._hint.say_first_that_fits(*texts, colour=self.theme.second)
        else:
            made = counted(experiment.token_count, "token")
            self._hint.say_first_that_fits(f"{made}. Click a run to open it.", made)

    def redraw(self) -> None:
        runs, view, shown = self.bench.runs, self.session.view, self.bench.runs.shown
        self._temperatures.setPlaceholderText(f"0, {self.session.settings.temperature:g}")
        if view.temperatures != self._temperatures.text():
            self._temperatures.setText(view.temperatures)
        self._each_field.show_value(view.runs_each)
        self._steps_field.show_value(view.run_length)
        self._go.say("Cancel" if runs.running else "Run")
        self._export.setEnabled(bool(shown))
        for control in (self._about, self._delete):
            control.setVisible(bool(shown))
        self._about.setText(self._describe(shown) if shown else "")
        self._earlier.setVisible(len(runs.experiments) > 1)
        if shown:
            number = runs.experiments.index(shown) + 1
            self._earlier.say(f"Runs {number} of {len(runs.experiments)} ▾")
        self._say_hint(shown)
        made = shown.token_count if shown else 0
        if (state := (shown, made, runs.running, self.size())) != self._shown:
            self._shown = state
            self._show_runs(shown)

    def _list_earlier(self, menu: QMenu) -> None:
        menu.clear()
        for number, each in enumerate(self.bench.runs.experiments, 1):
            text = f"{number}: {each.describe_settings()}, {quoted_end(each.start.text(), 30)}"
            show = partial(self.session.change_view, experiment=number)
            menu.addAction(text.replace("&", "&&").replace("\t", "⇥"), show)

    def _show_runs(self, shown: Experiment | None) -> None:
        theme, runs = self.theme, shown.runs if shown else []
        columns = max(1, min(self.width() // theme.px(230), len(runs), 4))
        columns = 2 if (columns, len(runs)) == (3, 4) else columns
        self._runs, self._stopped = runs, shown is not self.bench.runs.running
        if shown:
            self._vocabulary = shown.start.prompt.model.vocabulary
        self._texts = [self._vocabulary.text(run.tokens).replace("\n", "↵") for run in runs]
        longest = theme.face(13).metrics.horizontalAdvance(max(self._texts, key=len, default=""))
        # Wrapping at words wastes the end of each line.
        lines = math.ceil(1.2 * longest / max(1, self.width() / columns - theme.px(34)) + 0.3)
        self.cards.show_cells(len(runs), theme.px(40 + 17 * max(2, lines)), columns)
        self._plots.setVisible(bool(runs) and self.height() > theme.px(300))
        summaries = summarise(runs) if self._stopped else []
        if summaries or self._bits.lines:
            across = [each.temperature for each in summaries]
            repeats = Line(
                "repetition",
                across,
                [100 * each.repetition for each in summaries],
                theme.pick,
                True,
            )
            variety = Line(
                "variety", across, [100 * each.variety for each in summaries], theme.accent
            )
            bits = Line(
                "mean surprisal", across, [each.surprisal_bits for each in summaries], theme.second
            )
            self._shares.show_lines([repeats, variety] if summaries else [])
            self._bits.show_lines([bits] if summaries else [])

    def _paint_card(self, painter: QPainter, cell: QRectF, index: int) -> None:
        theme, run = self.theme, self._runs[index]
        card = cell.adjusted(1, 1, -theme.px(6), -theme.px(6))
        painter.setPen(QPen(theme.accent if index == self.cards.current else theme.line, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(card, theme.px(7), theme.px(7))
        inside = card.adjusted(theme.px(9), theme.px(27), -theme.px(9), -theme.px(3))
        temperature, y = run.settings.temperature, card.top() + theme.px(15)
        title = f"T {temperature:g}, " + (f"seed {run.settings.seed}" if temperature else "greedy")
        title += ", cut short" * (self._stopped and not run.finished)
        theme.face(12, bold=True).draw(painter, title, inside.left(), y, theme.muted)
        text = self._texts[index]
        layout = QTextLayout(text, theme.face(13).font)
        if loop := find_loop(run.tokens):
            note = f"loops from token {loop.start + 1}"
            room = inside.width() - theme.face(12, bold=True).width(title) - theme.px(8)
            note = note if theme.face(12).width(note) <= room else "loops"
            theme.face(12).draw(painter, note, inside.right(), y, theme.pick, 1)
            style = QTextCharFormat()
            style.setForeground(theme.pick)
            style.setFontUnderline(True)
            repeat = QTextLayout.FormatRange()
            before = self._vocabulary.text(run.tokens[: loop.start])
            repeat.start, repeat.length, repeat.format = qt_length(before), 2 * len(text), style
            layout.setFormats([repeat])
        painter.setPen(theme.ink)
        theme.draw_wrapped(painter, layout, inside)
