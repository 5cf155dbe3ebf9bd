"""A row for each step of the current text."""

from functools import partial

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QMenu

from smolviz.formatting import percent
from smolviz.session.events import Change
from smolviz.session.history.tree import Step, newest_end
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import give_menu
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.token_menu import offer_why
from smolviz.ui.widgets.layouts import column
from smolviz.ui.widgets.table_view import Heading, TableView
from smolviz.ui.widgets.text import described

_NUMBER = Heading("#", 36)
_TOKEN = Heading("token")
_RANK = Heading("model's rank", 84, "Its rank by the model's own chances.", right=True)
_OWN = Heading("model's own", 82, "The model's own chance for it, before any setting.", right=True)
_CHANCE = Heading("chance", 54, "Its chance under the settings of that step.", right=True)
_TEMPERATURE = Heading("temp", 48, "The temperature at that step.", right=True)


class StepsPanel(Panel):
    """The steps as a table. A wider pane adds the model's own numbers."""

    follows = Change.TEXT | Change.SELECTION

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        tip = "Click a step to see its pick. Double-click to continue from it."
        empty = "Each token that is picked gets a row here."
        self.rows = described(TableView(self.theme, self, empty), "History", tip)
        self.rows.chosen.connect(self._choose)
        self.rows.opened.connect(self._continue_from)
        give_menu(self.rows, self._fill_menu)
        self._headings: list[Heading] = []
        self._shown: list[object] = []
        self.setLayout(column(self.theme, self.rows))

    def _step(self, index: int | None) -> Step | None:
        steps = self.session.history.steps
        return steps[index] if index is not None and index < len(steps) else None

    def _choose(self, index: int, column: int) -> None:
        if not (step := self._step(index)):
            return
        self.bench.player.pause()
        if column == 0 and len(ways := step.parent.children) > 1:
            self.session.go_to(newest_end(ways[(ways.index(step) + 1) % len(ways)]))
        self.session.select(len(self.session.history.prompt.tokens) + index)

    def _continue_from(self, index: int, column: int) -> None:
        if (step := self._step(index)) and column == 0 and len(step.parent.children) > 1:
            self._choose(index, column)
        elif step:
            self.session.go_to(step)

    def _fill_menu(self, menu: QMenu, point: QPoint) -> None:
        session = self.session
        if step := self._step(self.rows.item_at(point)):
            position = len(session.history.prompt.tokens) + session.history.steps.index(step)
            offer_why(menu, self.bench, step.pick.token, position)
            menu.addAction("Continue from here", partial(session.go_to, step))
            for other in step.parent.children[-20:]:
                if other is not step:
                    name = session.vocabulary.label(other.pick.token).replace("&", "&&")
                    menu.addAction(
                        f"Switch to the branch with {name}",
                        partial(session.go_to, newest_end(other)),
                    )
            menu.addAction("Delete this step and all after it", partial(session.delete, step))

    def cell_tip(self, index: int) -> str:
        if not (step := self._step(index)):
            return ""
        pick, ways = step.pick, len(step.parent.children)
        lines = [
            f"Step {index + 1}: {self.session.vocabulary.label(pick.token)}",
            "Forced by you" if pick.roll is None else f"Roll {pick.roll:.4f}",
            f"Chance {percent(pick.probability)}, the model's own "
            f"{percent(pick.score.probability)} at rank {pick.score.rank:,}",
            pick.settings.describe(),
        ]
        return "\n".join(
            lines + [f"The text forks {ways} ways here. Click ⇄ to switch."] * (ways > 1)
        )

    def redraw(self) -> None:
        session, history = self.session, self.session.history
        width = self.width() / self.theme.zoom
        own = [*[_RANK] * (width > 390), *[_OWN] * (width > 326)]
        self._headings = [_NUMBER, _TOKEN, *own, _CHANCE, _TEMPERATURE]
        moved = [history.node, session.selected] != self._shown
        last = self._step(self.rows.count - 1) if self.rows.count else None
        grown = len(history.steps) > self.rows.count and self._shown == [last, None]
        self._shown = [history.node, session.selected]
        self.rows.current = session.focus - len(history.prompt.tokens)
        self.rows.show_rows(len(history.steps), self.theme.px(28), self._headings, grown)
        if moved and self.rows.current >= 0:
            self.rows.reveal(self.rows.current)

    def cell_text(self, item: int, column: int) -> str:
        if not (step := self._step(item)):
            return ""
        pick, heading = step.pick, self._headings[column]
        if heading is _NUMBER:
            return "⇄" if len(step.parent.children) > 1 else str(item + 1)
        if heading is _TOKEN:
            return self.session.vocabulary.label(pick.token)
        if heading is _RANK:
            return f"{pick.score.rank:,}"
        if heading is _TEMPERATURE and pick.settings.off:
            return "part off"
        if heading is _TEMPERATURE:
            return "forced" if pick.forced else f"{pick.settings.temperature:.2f}"
        return percent(pick.score.probability if heading is _OWN else pick.probability)

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, heading, text = self.theme, self._headings[column], self.cell_text(item, column)
        if item == self.rows.current:
            painter.fillRect(rect.adjusted(0, 1, 0, -1), theme.pick_soft)
        face, ink, margin = theme.face(12.5), theme.ink, theme.px(4)
        if heading is _TOKEN:
            face = theme.face(13.5, mono=True)
        elif text in ("⇄", "forced"):
            face, ink = theme.face(15, mono=True) if heading is _NUMBER else face, theme.accent
        elif heading is _TEMPERATURE and text == "part off":
            face, ink = theme.face(11), theme.pick
        elif heading in (_NUMBER, _RANK, _OWN):
            face, ink = theme.face(10) if heading is _NUMBER and item > 998 else face, theme.muted
        x = rect.right() - margin if heading.right else rect.left() + margin
        face.draw(painter, text, x, rect.center().y(), ink, heading.right, rect.width() - margin)
