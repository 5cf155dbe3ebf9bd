"""Each run as a card."""

import math
from collections.abc import Callable

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPen, QTextCharFormat, QTextLayout

from smolviz.analysis.runs import Run
from smolviz.sampling.statistics import find_loop
from smolviz.session.events import Change
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.layouts import column
from smolviz.ui.widgets.table_view import TableView
from smolviz.ui.widgets.text import qt_length


class RunCards(Panel):
    """The runs on show, streaming side by side, with any loop marked."""

    follows = Change.RUNS | Change.VIEW | Change.TEXT

    def __init__(self, context: PanelContext, captions: Callable[[], list[str]]) -> None:
        super().__init__(context)
        self._vocabulary = self.session.vocabulary
        self._runs: list[Run] = []
        self._texts: list[str] = []
        self._stopped = True
        self._shown: object = None
        tip = "Each card is one run. Click a card to make it the current text."
        self.cards = figure(context, TableView(self.theme, self), "Runs", tip, captions)
        self.cards.chosen.connect(self._choose)
        self.cards.opened.connect(lambda item, _: self._open(item))
        self.setLayout(column(self.theme, self.cards))

    def _choose(self, item: int, column: int) -> None:
        if column >= 0:  # The keys only walk, and Enter opens.
            self.cards.current = item
            self._open(item)

    def _open(self, item: int) -> None:
        if (shown := self.bench.runs.shown) and shown.runs is self._runs:
            self.bench.runs.open(item)

    def redraw(self) -> None:
        theme, shown, running = self.theme, self.bench.runs.shown, self.bench.runs.running
        if not shown:
            text = quoted_end(self.session.history.transcript().text())
            self.cards.placeholder = f"Press Run to see {text} continued several ways."
            self.cards.viewport().update()
        if (state := (shown, shown and shown.token_count, running, self.width())) == self._shown:
            return
        self._shown, self._stopped = state, shown is not running
        self._runs = runs = shown.runs if shown else []
        across = max(1, min(self.width() // theme.px(205), len(runs), 4))
        across = 2 if (across, len(runs)) == (3, 4) else across
        if shown:
            self._vocabulary = shown.start.prompt.model.vocabulary
        self._texts = [self._vocabulary.text(run.tokens).replace("\n", "↵") for run in runs]
        face, room = theme.face(13), self.width() / across - theme.px(38)
        widths = map(face.metrics.horizontalAdvance, self._texts)
        longest, text = max(zip(widths, self._texts, strict=True), default=(0, ""))
        # A shorter text may wrap less neatly, and one with no spaces wraps anywhere.
        lines = max(len(face.wrapped(text, room)), math.ceil(1.12 * longest / max(1, room)))
        self.cards.show_cards(len(runs), theme.px(38 + 17 * max(2, lines)), across)

    def _title(self, run: Run) -> str:
        temperature = run.settings.temperature
        title = f"T {temperature:g}, " + (f"seed {run.settings.seed}" if temperature else "greedy")
        return title + ", cut short" * (self._stopped and not run.finished)

    def cell_text(self, item: int, column: int) -> str:
        loop = find_loop((run := self._runs[item]).tokens)
        note = f", loops from token {loop.start + 1}" if loop else ""
        return f"{self._title(run)}{note}: {self._texts[item]}"

    def cell_tip(self, item: int) -> str:
        return f"{self._runs[item].settings.describe()}. Click to open it in the main view."

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, run = self.theme, self._runs[item]
        card = rect.adjusted(1, 1, -theme.px(6), -theme.px(6))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.accent if item == self.cards.current else theme.line, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(card, theme.px(7), theme.px(7))
        inside = card.adjusted(theme.px(9), theme.px(27), -theme.px(9), -theme.px(3))
        title, y = self._title(run), card.top() + theme.px(15)
        theme.face(12, bold=True).draw(painter, title, inside.left(), y, theme.muted)
        text = self._texts[item]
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
