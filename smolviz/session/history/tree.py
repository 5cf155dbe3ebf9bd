"""The tokens, held as a tree: prompts are the roots, and every step hangs from what came before."""

import itertools
from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields

from smolviz.analysis.transcript import Prompt, Transcript
from smolviz.sampling.records import Pick
from smolviz.session.examples import EXAMPLES

next_serial = itertools.count().__next__  # the ids in files, which also give the order of making


@dataclass(eq=False, repr=False, slots=True)
class PromptNode(Prompt):
    """A root of the tree."""

    serial: int = field(default_factory=next_serial)
    children: list[Step] = field(default_factory=list)

    @classmethod
    def of(cls, prompt: Prompt) -> PromptNode:
        """The same words and scores, with no steps."""
        return cls(*(getattr(prompt, each.name) for each in fields(Prompt)))

    @property
    def is_stock(self) -> bool:
        """Whether nobody would miss it: it is empty or one of the examples, and has no steps."""
        return not (self.children or self.conversation) and self.text in ("", *EXAMPLES.values())


@dataclass(eq=False, repr=False, slots=True)
class Step:
    """One generated token, hanging from what came before it."""

    parent: PromptNode | Step
    pick: Pick
    serial: int = field(default_factory=next_serial)
    children: list[Step] = field(default_factory=list)


type TreeNode = PromptNode | Step


def lineage(node: TreeNode) -> tuple[PromptNode, list[Step]]:
    steps = []
    while isinstance(node, Step):
        steps.append(node)
        node = node.parent
    return node, steps[::-1]


def transcript(node: TreeNode) -> Transcript:
    prompt, steps = lineage(node)
    return Transcript(prompt, [step.pick for step in steps])


def newest_end(node: TreeNode) -> TreeNode:
    while node.children:
        node = node.children[-1]
    return node


def descendants(nodes: Iterable[TreeNode]) -> Iterator[TreeNode]:
    """These and all that hangs from them, each branch in turn."""
    waiting = list(nodes)[::-1]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


class Tree:
    """Every prompt, with all the steps that grew from it."""

    def __init__(self) -> None:
        self.prompts: list[PromptNode] = []
        self.step_count = 0

    def attach(self, node: TreeNode) -> None:
        if isinstance(node, Step):
            insort(node.parent.children, node, key=lambda step: step.serial)
        elif node in self.prompts:
            return
        else:
            insort(self.prompts, node, key=lambda prompt: prompt.serial)
        self.step_count += _count_steps(node)

    def detach(self, node: TreeNode) -> None:
        if isinstance(node, Step):
            node.parent.children.remove(node)
        else:
            self.prompts.remove(node)
        self.step_count -= _count_steps(node)

    def holds(self, node: TreeNode) -> bool:
        prompt, steps = lineage(node)
        in_place = all(step in step.parent.children for step in steps)
        return in_place and prompt in self.prompts

    def ends(self) -> list[TreeNode]:
        return [node for node in descendants(self.prompts) if not node.children]


def _count_steps(node: TreeNode) -> int:
    return sum(isinstance(each, Step) for each in descendants([node]))
