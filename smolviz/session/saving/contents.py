"""What a session holds, and a snapshot of it that another thread can write."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from msgspec import structs

from smolviz.analysis.transcript import Prompt
from smolviz.model.engines.engine import Context, shared_length
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.experiment import Experiment
from smolviz.session.history.tree import Step, TreeNode, descendants
from smolviz.session.history.workspace import Workspace
from smolviz.session.saving.lesson.file import Lesson
from smolviz.session.view import NAVIGATION


@dataclass(eq=False)
class Contents:
    """One workspace or, with a lesson, one for each page that has been opened."""

    workspaces: dict[int, Workspace]
    lesson: Lesson | None = None
    page: int = 0
    student: str = ""

    @classmethod
    def of_lesson(cls, lesson: Lesson) -> Contents:
        contents = cls({}, lesson)
        contents.turn_to(0)
        return contents

    @property
    def workspace(self) -> Workspace:
        return self.workspaces[self.page]

    def turn_to(self, index: int) -> None:
        if self.lesson and index < len(self.lesson.pages):
            self.page, page = index, self.lesson.pages[index]
            if index not in self.workspaces:
                history = EditHistory(page.opening())
                self.workspaces[index] = Workspace(
                    history, page.settings, page.view, needs_setup=True
                )


class RunState(NamedTuple):
    """How far a run had come."""

    length: int
    finished: bool


def _agree(left: Context, right: Context) -> bool:
    return 0 < shared_length(left, right) == min(len(left), len(right))


class PageSnapshot:
    """One workspace at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        history = workspace.history
        self.state = replace(workspace, pins=dict(workspace.pins))
        self.current, self.prompt = history.node, history.prompt
        self.nodes = list(
            descendants(history.tree.prompts)
        )  # Each prompt is followed by its steps.
        self.stock = {prompt for prompt in history.tree.prompts if prompt.is_stock}
        self.experiments: dict[Experiment, list[RunState]] = {
            each: [RunState(len(run.picks), run.finished) for run in each.runs]
            for each in workspace.experiments
        }
        # A sweep has its text's tokens, so it must not outlast a prompt that is edited away.
        self.sweeps = [
            sweep
            for sweep in workspace.sweeps
            if any(_agree(sweep.question.context, each.tokens) for each in history.tree.prompts)
        ]
        self.prompts: list[Prompt] = [
            *history.tree.prompts,
            *(each.start.prompt for each in self.experiments),
        ]

    @cached_property
    def own_nodes(self) -> list[TreeNode]:
        return [node for node in self.nodes if node not in self.stock]

    def substance(self) -> object:
        # A prompt is made anew when its model arrives, so it counts by its words.
        nodes = {
            node
            if isinstance(node, Step)
            else (node.model.name, node.text, node.chat, node.conversation)
            for node in self.own_nodes
        }
        view = structs.asdict(self.state.view) | dict.fromkeys(NAVIGATION)
        return (
            nodes,
            self.experiments,
            self.state.settings,
            view,
            self.state.pins,
            self.sweeps,
            self.state.response[:2],
        )


class Snapshot:
    """A document's contents at one moment."""

    def __init__(self, contents: Contents) -> None:
        self.lesson, self.page, self.student = contents.lesson, contents.page, contents.student
        self.pages = {page: PageSnapshot(each) for page, each in contents.workspaces.items()}
        prompts = [prompt for page in self.pages.values() for prompt in page.prompts]
        # These two change under a prompt, as it is scored and as its model is found.
        self.scored = {prompt: len(prompt.scores) for prompt in prompts}
        self.models = {prompt: replace(prompt.model) for prompt in prompts}

    @cached_property
    def substance(self) -> object:
        """Equal for two snapshots if they differ only in where the user is looking."""
        return self.student, {number: page.substance() for number, page in self.pages.items()}
