"""What a bar chart shows."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Kind = Literal["plain", "picked", "pinned", "removed", "others"]
Axis = Literal["percent", "log", "number", "none"]


class Bar(NamedTuple):
    """One row: a label, its numbers, and a bar."""

    label: str
    share: float  # the bar's length, on the chart's axis
    value: str
    kind: Kind = "plain"
    reference: float | None = None  # the length of a thin grey bar under it
    notes: tuple[str, ...] = ()  # wordings of one note, the longest first
    tip: str = ""
    key: int | None = None  # what a click on it gives
    cells: tuple[str, ...] = ()  # numbers to the left of its value
    likely: tuple[float, float] | None = None
    token: int | None = None  # the one that it stands for


class Content(NamedTuple):
    """All the rows, or why there are none."""

    bars: Sequence[Bar] = ()
    headings: tuple[str, ...] = ()  # of the cells, and last of the value
    axis: Axis = "percent"
    top: float = 1  # where the axis ends
    optional_cells: bool = False  # They give way in a narrow chart.
    placeholder: str = ""

    def spoken(self, bar: Bar) -> str:
        named = zip(self.headings or ("",), (*bar.cells, bar.value), strict=True)
        numbers = [f"{name} {text}".strip() for name, text in named if text]
        return ", ".join([bar.label, *numbers, *bar.notes[:1]])
