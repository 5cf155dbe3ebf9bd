"""All that a person typed, chose or waited for: in their own work, or on one page of a lesson."""

from dataclasses import dataclass, field
from typing import NamedTuple

from smolviz.analysis.why.sweep import Sweep
from smolviz.sampling.settings import Settings
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.experiment import Experiment
from smolviz.session.view import View


class Response(NamedTuple):
    """To the question on a lesson's page."""

    given: str = ""
    first: str | None = None  # what it was when the right answer was shown
    from_model: str = ""  # the right answer, where the model decides that


@dataclass(eq=False)
class Workspace:
    """Whatever is here is saved and autosaved, so state that must last goes nowhere else."""

    history: EditHistory
    settings: Settings
    view: View = field(default_factory=View)
    pins: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by the model's revision
    experiments: list[Experiment] = field(default_factory=list)
    sweeps: tuple[Sweep, ...] = ()  # those of Why that were waited for, the newest last
    response: Response = field(default_factory=Response)
    selected: int | None = None
    needs_setup: bool = False  # A lesson's page has yet to draw its opening tokens.
