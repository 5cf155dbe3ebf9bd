"""A row for each step of the current text."""

from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.formatting import percent
from smolviz.session.events import Change
from smolviz.session.history.tree import Step, newest_end
from smolviz.ui.panels.figures import give_menu
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.basics import column, described
from smolviz.ui.widgets.cells import Cells

_NUMBER_ROOM = 36
_COLUMNS = {"chance": 94, "rank": 54, "temp": 10}  # how far from the right each ends


@shielded
class _Headings(QWidget):
    def __init__(self, theme: Theme, rows: Cells) -> None:
        super().__init__()
        self._theme = theme
        self._rows = rows
        self.setFixedHeight(theme.px(20))
        rows.verticalScrollBar().rangeChanged.connect(self._follow_scroll_bar)
        self._scrolls = False

    def _follow_scroll_bar(self, _low: int, high: int) -> None:
        if self._scrolls != bool(high):
            self._scrolls = bool(high)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, face, y = self._theme, self._theme.face(12), self.height() / 2
        with QPainter(self) as painter:
            face.draw(painter, "#", theme.px(8), y, theme.muted)
            face.draw(painter, "token", theme.px(_NUMBER_ROOM), y, theme.muted)
            for name, right in _COLUMNS.items():
                face.draw(
                    painter,
                    name,
                    self._rows.viewport().width() - theme.px(right),
                    y,
                    theme.muted,
                    1,
                )


class StepsPanel(Panel):
    follows = Change.TEXT | Change.SELECTION

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        tip = "Click a step to see its pick. Double-click to continue from it."
        self.rows = described(Cells(self.theme, self._paint), "History", tip)
        self.rows.placeholder = "Each token that is picked gets a row here."
        self.rows.tip_for = self._tip
        self.rows.chosen.connect(self._choose)
        self.rows.activated.connect(self._continue_from)
        give_menu(self.rows, self._fill_menu)
        self._shown: list[object] = []
        self.setLayout(column(self.theme, _Headings(self.theme, self.rows), self.rows, gap=0))

    def _step(self, index: int | None) -> Step | None:
        steps = self.session.history.steps
        return steps[index] if index is not None and index < len(steps) else None

    def _on_fork_sign(self, step: Step) -> bool:
        return len(step.parent.children) > 1 and 0 <= self.rows.pressed_at.x() < self.theme.px(
            _NUMBER_ROOM
        )

    def _choose(self, index: int) -> None:
        if not (step := self._step(index)):
            return
        self.bench.player.pause()
        if self._on_fork_sign(step):
            ways = step.parent.children
            self.session.go_to(newest_end(ways[(ways.index(step) + 1) % len(ways)]))
        self.session.select(len(self.session.history.prompt.tokens) + index)

    def _continue_from(self, index: int) -> None:
        if (step := self._step(index)) and self._on_fork_sign(step):
            self._choose(index)
        elif step:
            self.session.go_to(step)

    def _fill_menu(self, menu: QMenu, point: QPoint) -> None:
        session = self.session
        if step := self._step(self.rows.index_at(point)):
            menu.addAction("Continue from here", partial(session.go_to, step))
            for other in step.parent.children[-20:]:
                if other is not step:
                    name = session.vocabulary.label(other.pick.token).replace("&", "&&")
                    menu.addAction(
                        f"Switch to the branch with {name}",
                        partial(session.go_to, newest_end(other)),
                    )
            menu.addAction("Delete this step and all after it", partial(session.delete, step))

    def _tip(self, index: int) -> str:
        if not (step := self._step(index)):
            return ""
        pick, ways = step.pick, len(step.parent.children)
        lines = [
            f"Step {index + 1}: {self.session.vocabulary.label(pick.token)}",
            "Forced by you" if pick.roll is None else f"Roll {pick.roll:.4f}",
            f"Chance {percent(pick.probability)}, the model's own "
            f"{percent(pick.score.probability)}",
            pick.settings.describe(),
        ]
        return "\n".join(
            lines + [f"The text forks {ways} ways here. Click ⇄ to switch."] * (ways > 1)
        )

    def redraw(self) -> None:
        history = self.session.history
        moved = [history.node, self.session.selected] != self._shown
        self._shown = [history.node, self.session.selected]
        self.rows.current = self.session.focus - len(history.prompt.tokens)
        self.rows.show_cells(len(history.steps), self.theme.px(30), repaint=False)
        if moved and self.rows.current >= 0:
            self.rows.reveal(self.rows.current)
        self.rows.repaint_changed(self._appearance)

    def _appearance(self, index: int) -> object:
        step = self.session.history.steps[index]
        return step, index == self.rows.current, len(step.parent.children)

    def _paint(self, painter: QPainter, rect: QRectF, index: int) -> None:
        if not (step := self._step(index)):
            return
        theme, pick, y = self.theme, step.pick, rect.center().y()
        if index == self.rows.current:
            painter.setPen(QPen(theme.pick, 1))
            painter.setBrush(theme.pick_soft)
            painter.drawRoundedRect(rect.adjusted(0.5, 1.5, -1.5, -1.5), theme.px(6), theme.px(6))
            painter.setBrush(Qt.BrushStyle.NoBrush)
        if len(step.parent.children) > 1:
            theme.face(15, mono=True).draw(painter, "⇄", theme.px(8), y, theme.accent)
        else:
            theme.face(12 if index < 999 else 10).draw(
                painter, str(index + 1), theme.px(8), y, theme.muted
            )
        left, room = theme.px(_NUMBER_ROOM), rect.width() - theme.px(_NUMBER_ROOM + 138)
        label = self.session.vocabulary.label(pick.token)
        theme.face(13.5, mono=True).draw(painter, label, left, y, theme.ink, 0, max(1, room))
        temperature = "forced" if pick.forced else f"{pick.settings.temperature:.2f}"
        cells = percent(pick.probability), str(pick.score.rank), temperature
        for text, right in zip(cells, _COLUMNS.values(), strict=True):
            colour = theme.accent if text == "forced" else theme.ink
            theme.face(12.5).draw(painter, text, rect.right() - theme.px(right), y, colour, 1)
