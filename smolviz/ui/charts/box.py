"""Rectangles that are easy to divide."""

from itertools import accumulate
from typing import NamedTuple


class Box(NamedTuple):
    """A part of a drawing."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def x(self) -> float:
        return self.left + self.width / 2

    @property
    def y(self) -> float:
        return self.top + self.height / 2

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> Box:
        return cls(x - width / 2, y - height / 2, width, height)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def inset(self, x: float, y: float) -> Box:
        return Box(self.left + x, self.top + y, self.width - 2 * x, self.height - 2 * y)

    def at(self, row: Box) -> Box:
        """Where this column crosses a row."""
        return Box(self.left, row.top, self.width, row.height)

    def thin(self, most: float) -> Box:
        """A band along its middle, with a little room above and below."""
        return Box.around(self.x, self.y, self.width, min(most, self.height - 4))

    def split_top(self, height: float) -> tuple[Box, Box]:
        """The part above, and the part below. A negative height counts from the bottom."""
        height = height if height >= 0 else self.height + height
        above = self._replace(height=height)
        return above, Box(self.left, above.bottom, self.width, self.height - height)

    def rows(self, count: int, most: float) -> list[Box]:
        height = min(most, self.height / max(1, count))
        return [Box(self.left, self.top + at * height, self.width, height) for at in range(count)]

    def columns(self, *widths: float, gap: float = 8) -> list[Box]:
        """A negative width is a share of the room that the others leave."""
        spare = self.width - gap * (len(widths) - 1) - sum(each for each in widths if each > 0)
        unit = max(0, spare) / (sum(each for each in widths if each < 0) or 1)
        sizes = [each if each >= 0 else each * unit for each in widths]
        lefts = accumulate((size + gap for size in sizes), initial=self.left)
        return [Box(x, self.top, size, self.height) for x, size in zip(lefts, sizes, strict=False)]

    def fitting(self, height: float) -> int:
        """How many rows of this height fit."""
        return max(1, int(self.height // height))
