"""The whole tree: each prompt, and the stretches of text that grew from it."""

from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QMenu

from smolviz.model.catalog import title_of
from smolviz.numbers import counted, joint_chance
from smolviz.session.events import Change
from smolviz.session.tree import Branch, Prompt, Step, branches
from smolviz.text import quoted_end
from smolviz.ui.figures import give_menu
from smolviz.ui.panel import Panel, Stage
from smolviz.ui.widgets.basics import Button, column, described, row
from smolviz.ui.widgets.cells import Cells

_DEEPEST = 8


class BranchesPanel(Panel):
    follows = Change.TEXT

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage)
        self.branches: list[Branch] = []
        self._on_path: set[object] = set()
        tip = (
            "Click a branch to go to its end. The chance is the model's own, for all the steps "
            "up to there."
        )
        self.rows = described(Cells(self.look, self._paint), "Tree of branches", tip)
        self.rows.tip_for = self._tip
        self.rows.chosen.connect(self._go_to)
        give_menu(self.rows, self._fill_menu)
        tip = "Delete the highlighted branch and all that grew from it. Undo brings it back."
        delete = Button("Delete branch", tip, lambda: self._delete(self.rows.current), "quiet")
        self.setLayout(column(self.look, self.rows, row(self.look, None, delete), gap=2))

    def _go_to(self, index: int) -> None:
        if self.session.work.tree.holds(place := self.branches[index].places[-1]):
            self.session.go_to(place)

    def _delete(self, index: int) -> None:
        place, tree = self.branches[index].places[0], self.session.work.tree
        if tree.holds(place) and (place.children or tree.prompts != [place]):
            self.session.delete(place)

    def _fill_menu(self, menu: QMenu, point: QPoint) -> None:
        if (index := self.rows.index_at(point)) is not None:
            self.bench.player.pause()
            menu.addAction("Delete this branch", partial(self._delete, index))

    def _text(self, branch: Branch, length: int) -> str:
        tokens = [place.pick.token for place in branch.places[:length] if isinstance(place, Step)]
        return branch.prompt.model.vocabulary.text(tokens) if tokens else branch.prompt.text

    def _tip(self, index: int) -> str:
        return self._text(self.branches[index], 150)[:800].replace("\n", "↵")

    def redraw(self) -> None:
        work = self.session.work
        self.branches = branches(work.tree)
        self._on_path = {work.prompt, *work.steps}
        self.rows.current = max(
            index for index, branch in enumerate(self.branches) if branch.places[0] in self._on_path
        )
        self.rows.show_cells(len(self.branches), self.look.px(44))
        self.rows.reveal(self.rows.current)

    def _paint(self, painter: QPainter, rect: QRectF, index: int) -> None:
        look, branch = self.look, self.branches[index]
        first, depth = branch.places[0], min(branch.depth, _DEEPEST)
        left = look.px(8 + 11 * depth)
        if index == self.rows.current:
            painter.setPen(QPen(look.accent, 1))
            painter.setBrush(look.accent_soft)
            painter.drawRoundedRect(
                QRectF(rect).adjusted(left - look.px(5), 1.5, -1.5, -1.5), look.px(6), look.px(6)
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
        for level in range(depth):
            lit = first in self._on_path and level == depth - 1
            painter.fillRect(
                QRectF(look.px(9 + 11 * level), rect.top(), 2, rect.height()),
                look.accent if lit else look.line,
            )
        if isinstance(first, Prompt):
            text, detail = quoted_end(first.text, 28), title_of(first.model.name)
        else:
            text = self._text(branch, 24).replace("\n", "↵").strip() or "·"
            forced = ", forced" if first.pick.forced else ""
            length = counted(len(branch.places), "token")
            detail = f"{length}{forced}, {joint_chance(branch.surprisal_bits)}"
        room, y = rect.width() - left - look.px(8), rect.center().y()
        face = look.face(13, bold=isinstance(first, Prompt))
        face.draw(painter, text, left + 2, y - look.px(8), look.ink, 0, room)
        look.face(11.5).draw(painter, detail, left + 2, y + look.px(9), look.muted, 0, room)
