"""The whole tree: each prompt, and the stretches of text that grew from it."""

from functools import partial

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QPainter, QPen
from PySide6.QtWidgets import QMenu

from smolviz.formatting import counted, joint_chance
from smolviz.model.files.names import title_of
from smolviz.session.events import Change
from smolviz.session.history.branches import Branch, branches
from smolviz.session.history.tree import PromptNode, Step
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import give_menu
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.table_view import TableView
from smolviz.ui.widgets.text import described

_DEEPEST = 8


class BranchesPanel(Panel):
    """A row for each branch, indented under the one that it grew from."""

    follows = Change.TEXT

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.branches: list[Branch] = []
        self._on_path: set[object] = set()
        tip = (
            "Click a branch to go to its end. The chance is the model's own, for all the steps "
            "up to there."
        )
        self.rows = described(TableView(self.theme, self), "Tree of branches", tip)
        self.rows.chosen.connect(lambda index, _: self._go_to(index))
        give_menu(self.rows, self._fill_menu)
        tip = "Delete the highlighted branch and all that grew from it. Undo brings it back."
        delete = Button("Delete branch", tip, lambda: self._delete(self.rows.current), "quiet")
        self.setLayout(column(self.theme, self.rows, row(self.theme, None, delete), gap=2))

    def _go_to(self, index: int) -> None:
        if self.session.history.tree.holds(node := self.branches[index].nodes[-1]):
            self.session.go_to(node)

    def _delete(self, index: int) -> None:
        node, tree = self.branches[index].nodes[0], self.session.history.tree
        if tree.holds(node) and (node.children or tree.prompts != [node]):
            self.session.delete(node)

    def _fill_menu(self, menu: QMenu, point: QPoint) -> None:
        if (index := self.rows.item_at(point)) is not None:
            self.bench.player.pause()
            menu.addAction("Delete this branch", partial(self._delete, index))

    def _text(self, branch: Branch, length: int) -> str:
        tokens = [node.pick.token for node in branch.nodes[:length] if isinstance(node, Step)]
        return branch.prompt.model.vocabulary.text(tokens) if tokens else branch.prompt.text

    def cell_tip(self, item: int) -> str:
        branch = self.branches[item]
        if not branch.depth and branch.prompt.chat:
            messages = branch.prompt.conversation.messages(branch.prompt.text)[-12:]
            return "\n".join(f"{each.role}: {quoted_end(each.content, 70)}" for each in messages)
        return self._text(branch, 150)[:800].replace("\n", "↵")

    def redraw(self) -> None:
        history = self.session.history
        self.branches = branches(history.tree)
        self._on_path = {history.prompt, *history.steps}
        self.rows.current = max(
            index for index, branch in enumerate(self.branches) if branch.nodes[0] in self._on_path
        )
        self.rows.show_cards(len(self.branches), self.theme.px(44))
        self.rows.reveal(self.rows.current)

    def _wording(self, branch: Branch) -> tuple[str, str]:
        first = branch.nodes[0]
        if isinstance(first, PromptNode):
            text, detail = (
                quoted_end(first.text, max(10, self.width() // self.theme.px(8) - 4)),
                title_of(first.model.name),
            )
            if first.chat and (earlier := first.conversation.earlier):
                detail = f"after {counted(len(earlier), 'message')}, {detail}"
        else:
            text = self._text(branch, 24).replace("\n", "↵").strip() or "·"
            forced = ", forced" if first.pick.forced else ""
            length = counted(len(branch.nodes), "token")
            off = f"{first.pick.settings.off} off, " * bool(first.pick.settings.off)
            detail = f"{off}{length}{forced}, {joint_chance(branch.surprisal_bits)}"
        return text, detail

    def cell_text(self, item: int, column: int) -> str:
        branch = self.branches[item]
        return ", ".join([*self._wording(branch), f"level {branch.depth + 1}"])

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, branch = self.theme, self.branches[item]
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        first, depth = branch.nodes[0], min(branch.depth, _DEEPEST)
        left = theme.px(8 + 11 * depth)
        if item == self.rows.current:
            painter.setPen(QPen(theme.accent, 1))
            painter.setBrush(theme.accent_soft)
            painter.drawRoundedRect(
                QRectF(rect).adjusted(left - theme.px(5), 1.5, -1.5, -1.5), theme.px(6), theme.px(6)
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
        for level in range(depth):
            lit = first in self._on_path and level == depth - 1
            painter.fillRect(
                QRectF(theme.px(9 + 11 * level), rect.top(), 2, rect.height()),
                theme.accent if lit else theme.line,
            )
        text, detail = self._wording(branch)
        room, y = rect.width() - left - theme.px(8), rect.center().y()
        face = theme.face(13, bold=isinstance(first, PromptNode))
        face.draw(painter, text, left + 2, y - theme.px(8), theme.ink, 0, room)
        theme.face(11.5).draw(painter, detail, left + 2, y + theme.px(9), theme.muted, 0, room)
