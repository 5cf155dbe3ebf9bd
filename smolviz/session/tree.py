"""The tokens, held as a tree: prompts are the roots, and every step hangs from what came before."""

import itertools
from bisect import insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from smolviz.model.engine import Context
from smolviz.model.vocabulary import Vocabulary
from smolviz.sampling.draw import Pick
from smolviz.sampling.prediction import Verdict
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
    verdicts: list[Verdict] = field(default_factory=list)  # from the second token, as scored
    contradicted: bool = False  # Its file was edited, and the tokens spell another text.

    @property
    def is_stock(self) -> bool:
        """Whether nobody would miss it: it is empty or one of the examples, and has no steps."""
        return not self.children and self.text in ("", *EXAMPLES.values())

    @property
    def unscored(self) -> int:
        return max(0, len(self.tokens) - 1 - len(self.verdicts))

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


Place = Prompt | Step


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


def lineage(place: Place) -> tuple[Prompt, list[Step]]:
    steps = []
    while isinstance(place, Step):
        steps.append(place)
        place = place.parent
    return place, steps[::-1]


def transcript(place: Place) -> Transcript:
    prompt, steps = lineage(place)
    return Transcript(prompt, [step.pick for step in steps])


def newest_end(place: Place) -> Place:
    while place.children:
        place = place.children[-1]
    return place


def descendants(places: Iterable[Place]) -> Iterator[Place]:
    """These and all that hangs from them, each branch in turn."""
    waiting = list(places)[::-1]
    while waiting:
        yield (place := waiting.pop())
        waiting += reversed(place.children)


class Tree:
    def __init__(self) -> None:
        self.prompts: list[Prompt] = []
        self.step_count = 0

    def attach(self, place: Place) -> None:
        if isinstance(place, Step):
            insort(place.parent.children, place, key=lambda step: step.serial)
        elif place in self.prompts:
            return
        else:
            insort(self.prompts, place, key=lambda prompt: prompt.serial)
        self.step_count += _count_steps(place)

    def detach(self, place: Place) -> None:
        if isinstance(place, Step):
            place.parent.children.remove(place)
        else:
            self.prompts.remove(place)
        self.step_count -= _count_steps(place)

    def holds(self, place: Place) -> bool:
        prompt, steps = lineage(place)
        in_place = all(step in step.parent.children for step in steps)
        return in_place and prompt in self.prompts

    def ends(self) -> list[Place]:
        return [place for place in descendants(self.prompts) if not place.children]


def _count_steps(place: Place) -> int:
    return sum(isinstance(each, Step) for each in descendants([place]))


class Branch(NamedTuple):
    """A stretch of the tree with no fork in it."""

    prompt: Prompt
    depth: int
    places: list[Place]
    surprisal_bits: float  # of all the steps from the prompt to its end


def branches(tree: Tree) -> list[Branch]:
    """Each prompt, and under it its stretches of steps, in reading order."""
    found = []
    waiting = [Branch(prompt, 0, [prompt], 0.0) for prompt in reversed(tree.prompts)]
    while waiting:
        found.append(branch := waiting.pop())
        for child in reversed(branch.places[-1].children):
            steps = [child]
            while len(steps[-1].children) == 1:
                steps.append(steps[-1].children[0])
            bits = branch.surprisal_bits + sum(step.pick.verdict.surprisal_bits for step in steps)
            waiting.append(Branch(branch.prompt, branch.depth + 1, list(steps), bits))
    return found
