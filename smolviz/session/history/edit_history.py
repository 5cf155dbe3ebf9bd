"""A tree, the node at which the user stands, and the way back."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from smolviz.analysis.transcript import Transcript
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.sampling.prediction import TokenScore
from smolviz.sampling.records import Pick
from smolviz.session.history.tree import PromptNode, Step, Tree, TreeNode, lineage

MOST_STEPS = 100_000
_MOST_UNDOS = 1000


@dataclass
class _Edit:
    before: TreeNode
    after: TreeNode
    rewrites: bool = False
    removed: TreeNode | None = None


class EditHistory:
    """Only `delete` takes a step out of the tree. Undo goes back, and leaves it as a branch."""

    def __init__(self, node: TreeNode, tree: Tree | None = None) -> None:
        self.tree = tree or Tree()
        self._undos: deque[_Edit] = deque(maxlen=_MOST_UNDOS)
        self._redos: list[_Edit] = []
        self.node = node
        self.prompt, self.steps = lineage(node)
        self.context: Context = ()
        self.stand_at(node)

    @property
    def can_undo(self) -> bool:
        return bool(self._undos)

    @property
    def can_redo(self) -> bool:
        return bool(self._redos)

    def transcript(self) -> Transcript:
        return Transcript(self.prompt, [step.pick for step in self.steps])

    def generated_in(self, context: Context) -> int:
        """How many tokens of this beginning of the text were generated."""
        return max(0, len(context) - len(self.prompt.tokens))

    def step_at(self, position: int) -> Step | None:
        number = position - len(self.prompt.tokens)
        return self.steps[number] if 0 <= number < len(self.steps) else None

    def score_at(self, position: int) -> TokenScore | None:
        if step := self.step_at(position):
            return step.pick.score
        scores = self.prompt.scores
        return scores[position - 1] if 0 < position <= len(scores) else None

    def stand_at(self, node: TreeNode, *, rewrite: bool = False) -> None:
        """Move without leaving anything to undo.

        With `rewrite`, the new prompt is an edit of the old, which stays only if it has steps.
        """
        if isinstance(node, Step) and node.parent is self.node:
            self.steps.append(node)
            self.context += (node.pick.token,)
        else:
            left = self.prompt
            self.prompt, self.steps = lineage(node)
            self.context = (*self.prompt.tokens, *(step.pick.token for step in self.steps))
            if left in self.tree.prompts and not left.children and (rewrite or left.is_stock):
                self.tree.detach(left)
            self.tree.attach(self.prompt)
        self.node = node

    def go_to(self, node: TreeNode, *, merge: bool = False, rewrite: bool = False) -> None:
        """With `merge`, one undo takes back this and the edit before it."""
        if node is not self.node:
            edit = self._edit(merge)
            edit.after, edit.rewrites = node, rewrite
            self.stand_at(node, rewrite=rewrite)

    def grow(self, picks: Iterable[Pick], *, merge: bool = False) -> None:
        """Add steps here. A step that the tree already has is walked again, not repeated."""
        for pick in picks:
            step = next((child for child in self.node.children if child.pick == pick), None)
            if step is None:
                if self.tree.step_count >= MOST_STEPS:
                    raise SmolvizError(
                        f"A session holds at most {MOST_STEPS:,} steps. "
                        "Delete a branch, or start anew."
                    )
                self.tree.attach(step := Step(self.node, pick))
            self._edit(merge).after, merge = step, True
            self.stand_at(step)

    def delete(self, node: TreeNode) -> None:
        """Remove a node and all that follows it. The only prompt leaves its words behind."""
        edit = self._edit(merge=False)
        edit.removed = node
        self.tree.detach(node)
        if node in self.steps and isinstance(node, Step):
            edit.after = node.parent
        elif node is self.prompt and self.tree.prompts:
            edit.after = self.tree.prompts[-1]
        elif node is self.prompt:
            edit.after, edit.rewrites = PromptNode.of(self.prompt), True
        self.stand_at(edit.after)

    def undo(self) -> None:
        if self._undos:
            self._redos.append(edit := self._undos.pop())
            if edit.removed:
                self.tree.attach(lineage(edit.removed)[0])
                if isinstance(edit.removed, Step):
                    self.tree.attach(edit.removed)
            self.stand_at(edit.before, rewrite=edit.rewrites)

    def redo(self) -> None:
        if self._redos:
            self._undos.append(edit := self._redos.pop())
            if edit.removed:
                self.tree.attach(lineage(edit.removed)[0])
                self.tree.detach(edit.removed)
            self.stand_at(edit.after, rewrite=edit.rewrites)

    def _edit(self, merge: bool) -> _Edit:
        last = self._undos[-1] if self._undos else None
        if not (merge and last and last.after is self.node and not last.removed):
            self._undos.append(_Edit(self.node, self.node))
        self._redos.clear()
        return self._undos[-1]
