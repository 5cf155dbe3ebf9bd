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


def _arrange(groups: list[list[Run]], most: int) -> tuple[int, list[Run | None]]:
    """The cards to a row, and the cards. Equal groups are columns, so that a row is one seed."""
    if 1 < len(groups) <= most and len(set(map(len, groups))) == 1:
        return len(groups), [run for seed in zip(*groups, strict=True) for run in seed]
    longest = max(map(len, groups), default=1)
    across = max(1, min(most, longest))
    across = 2 if (across, longest) == (3, 4) else across
    return across, [run for each in groups for run in (*each, *[None] * (-len(each) % across))]


class RunCards(Panel):
    """The runs on show, streaming side by side, with any loop marked."""

    follows = Change.RUNS | Change.VIEW | Change.TEXT

    def __init__(self, context: PanelContext, captions: Callable[[], list[str]]) -> None:
        super().__init__(context)
        self._vocabulary = self.session.vocabulary
        self._runs: list[Run | None] = []  # by card; None leaves a gap between groups
        self._names: dict[Run, str] = {}
        self._texts: list[str] = []
        self._stopped = True
        self._shown: object = None
        tip = (
            "Each card is one run. T is its temperature, and a loop is red. Click a card to take "
            "up its text and its settings."
        )
        self.cards = figure(context, TableView(self.theme, self), "Runs", tip, captions)
        self.cards.chosen.connect(self._choose)
        self.cards.opened.connect(lambda item, _: self._open(item))
        self.setLayout(column(self.theme, self.cards))

    def _choose(self, item: int, column: int) -> None:
        if column >= 0:  # The keys only walk, and Enter opens.
            self.cards.current = item
            self._open(item)

    def _open(self, item: int) -> None:
        if (shown := self.bench.runs.shown) and (run := self._runs[item]) and run in shown.runs:
            self.bench.runs.open(shown.runs.index(run))

    def redraw(self) -> None:
        theme, shown, running = self.theme, self.bench.runs.shown, self.bench.runs.running
        if not shown:
            text = quoted_end(self.bench.runs.start_text.ending())
            self.cards.placeholder = f"Press Run to see {text} continued several ways."
            self.cards.viewport().update()
        if (state := (shown, shown and shown.token_count, running, self.width())) == self._shown:
            return
        self._shown, self._stopped = state, shown is not running
        groups = shown.groups if shown else []
        self._names = {run: each.name for each in groups for run in each.runs}
        across, runs = _arrange(
            [each.runs for each in groups], min(self.width() // theme.px(205), 4)
        )
        self._runs = runs
        if shown:
            self._vocabulary = shown.start.prompt.model.vocabulary
        self._texts = [
            self._vocabulary.text(run.tokens if run else ()).replace("\n", "↵") for run in runs
        ]
        face, room = theme.face(13), self.width() / across - theme.px(38)
        widths = map(face.metrics.horizontalAdvance, self._texts)
        longest, text = max(zip(widths, self._texts, strict=True), default=(0, ""))
        # A shorter text may wrap less neatly, and one with no spaces wraps anywhere.
        lines = max(len(face.wrapped(text, room)), math.ceil(1.12 * longest / max(1, room)))
        self.cards.show_cards(len(runs), theme.px(38 + 17 * max(2, lines)), across)

    def _title(self, run: Run) -> str:
        name, settings = self._names[run].replace("temperature", "T"), run.settings
        is_greedy = not (settings.temperature or settings.xtc_probability)
        title = f"{name.replace('repetition penalty', 'penalty').replace(' penalty', '')}, " + (
            "greedy" if is_greedy else f"seed {settings.seed}"
        )
        return title + ", cut short" * (self._stopped and not run.finished)

    def cell_text(self, item: int, column: int) -> str:
        if not (run := self._runs[item]):
            return ""
        loop = find_loop(run.tokens)
        note = f", loops from token {loop.start + 1}" if loop else ""
        return f"{self._title(run)}{note}: {self._texts[item]}"

    def cell_tip(self, item: int) -> str:
        run = self._runs[item]
        return f"{run.settings.describe()}. Click to take up its text and settings." if run else ""

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        if not (run := self._runs[item]):
            return
        theme = self.theme
        card = rect.adjusted(1, 1, -theme.px(6), -theme.px(6))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.accent if item == self.cards.current else theme.line, 1))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(card, theme.px(7), theme.px(7))
        inside = card.adjusted(theme.px(9), theme.px(27), -theme.px(9), -theme.px(3))
        title, y = self._title(run), card.top() + theme.px(15)
        theme.face(12, bold=True).draw(
            painter, title, inside.left(), y, theme.muted, 0, inside.width()
        )
        text = self._texts[item]
        layout = QTextLayout(text, theme.face(13).font)
        if loop := find_loop(run.tokens):
            note = f"loops from token {loop.start + 1}"
            room = inside.width() - theme.face(12, bold=True).width(title) - theme.px(8)
            note = next(
                each
                for each in (note, "loops", "")
                if not each or theme.face(12).width(each) <= room
            )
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
