"""One training, as far as it has come."""

from dataclasses import dataclass, field

from smolviz.sampling.prediction import Floats
from smolviz.training.adam import Adam
from smolviz.training.learner import Learner
from smolviz.training.merges import Merge
from smolviz.training.options import STEPS, Recipe
from smolviz.training.trainer import Point


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The weights at one step, and how well they did."""

    point: Point
    weights: Floats


@dataclass(frozen=True, eq=False)
class Training:
    """It never changes, so threads can share it. Progress makes a new one."""

    name: str  # of the text
    text: str
    credit: str = ""
    recipe: Recipe = field(default_factory=Recipe)
    steps: int = STEPS.default
    number: int = 0  # of its folder, once it has one
    merges: tuple[Merge, ...] = ()
    learner: Learner | None = None
    checkpoints: tuple[Checkpoint, ...] = ()
    adam: Adam | None = None  # at the last checkpoint
    blew_up: bool = False

    @property
    def points(self) -> list[Point]:
        return [each.point for each in self.checkpoints]

    @property
    def step(self) -> int:
        return self.checkpoints[-1].point.step if self.checkpoints else 0

    def afresh(self) -> Training:
        return Training(self.name, self.text, self.credit, self.recipe, self.steps)
