"""The tokens, held as a tree: prompts are the roots, and every step hangs from what came before."""

import itertools
from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from smolviz.model.engines.engine import Context
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.draw import Pick
from smolviz.sampling.prediction import TokenScore
from smolviz.session.examples import EXAMPLES
from smolviz.text import quoted_end

if TYPE_CHECKING:
    from smolviz.model.model import Model

_serials = itertools.count()


@dataclass(eq=False)
class ModelRecord:
    """The model that some ids belong to. It need not be loaded, or on this computer."""

    name: str
    revision: str = ""  # empty until the model has been loaded
    vocabulary: Vocabulary = field(default_factory=lambda: Vocabulary(0))

    @classmethod
    def of(cls, model: "Model") -> "ModelRecord":
        return cls(model.name, model.revision, model.tokenizer)


@dataclass(eq=False, repr=False, kw_only=True, slots=True)
class Node:
    serial: int = field(default_factory=_serials.__next__)
    children: list["Step"] = field(default_factory=list)


@dataclass(eq=False, repr=False, slots=True)
class Prompt(Node):
    model: ModelRecord
    text: str
    chat: bool = False
    tokens: Context = ()  # empty while there is no model, or if it refuses the text
    hint: str = ""
    scores: list[TokenScore] = field(default_factory=list)  # from the second token, as scored
    contradicted: bool = False  # Its file was edited, and the tokens spell another text.

    @property
    def is_stock(self) -> bool:
        """Whether nobody would miss it: it is empty or one of the examples, and has no steps."""
        return not self.children and self.text in ("", *EXAMPLES.values())

    @property
    def unscored(self) -> int:
        return max(0, len(self.tokens) - 1 - len(self.scores))

    def contradiction(self) -> str:
        if not self.contradicted:
            return ""
        return (
            f"The file's prompt says {quoted_end(self.text)}, but its tokens spell "
            f"{quoted_end(self.model.vocabulary.text(self.tokens))}. All the numbers are for the "
            "tokens."
        )

    def copy(self) -> "Prompt":
        """The same words and scores, with no steps."""
        return replace(self, serial=next(_serials), children=[])


@dataclass(eq=False, repr=False, slots=True)
class Step(Node):
    parent: "Prompt | Step"
    pick: Pick


TreeNode = Prompt | Step


class Transcript(NamedTuple):
    """One whole text: a prompt and the picks that follow it."""

    prompt: Prompt
    picks: list[Pick]

    def text(self) -> str:
        return self.opening() + self.prompt.model.vocabulary.text(pick.token for pick in self.picks)

    def opening(self) -> str:
        prompt = self.prompt
        wrapped = prompt.chat and prompt.tokens
        return prompt.model.vocabulary.text(prompt.tokens) if wrapped else prompt.text


def lineage(node: TreeNode) -> tuple[Prompt, list[Step]]:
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
    def __init__(self) -> None:
        self.prompts: list[Prompt] = []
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


class Branch(NamedTuple):
    """A stretch of the tree with no fork in it."""

    prompt: Prompt
    depth: int
    nodes: list[TreeNode]
    surprisal_bits: float  # of all the steps from the prompt to its end


def branches(tree: Tree) -> list[Branch]:
    """Each prompt, and under it its stretches of steps, in reading order."""
    found = []
    waiting = [Branch(prompt, 0, [prompt], 0.0) for prompt in reversed(tree.prompts)]
    while waiting:
        found.append(branch := waiting.pop())
        for child in reversed(branch.nodes[-1].children):
            steps = [child]
            while len(steps[-1].children) == 1:
                steps.append(steps[-1].children[0])
            bits = branch.surprisal_bits + sum(step.pick.score.surprisal_bits for step in steps)
            waiting.append(Branch(branch.prompt, branch.depth + 1, list(steps), bits))
    return found
