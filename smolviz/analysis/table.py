"""A job's result: named columns and rows of plain values."""

import html
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from smolviz.analysis.transcript import Transcript
from smolviz.formatting import aligned, counted

Row = Sequence[object]  # None is a cell that does not apply.

_MOST_ROWS_SHOWN = 40


class Table(Sequence[dict[str, Any]]):
    """The rows of a subcommand's CSV, each a dict of real numbers and text."""

    def __init__(self, columns: Sequence[str], rows: Callable[[], Iterable[Row]]) -> None:
        self.columns = list(columns)
        self.caption = ""
        self.stream = rows  # A long table is written without being held in memory.

    @cached_property
    def _rows(self) -> list[Row]:
        return list(self.stream())

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return dict(zip(self.columns, self._rows[index], strict=True))

    def __repr__(self) -> str:
        return "\n".join([*aligned([self.columns, *self._shown()]), self._footer()])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(line("td", cells) for cells in self._shown())
        # The classes keep a notebook from reading a token such as $ as mathematics.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><thead>{line('th', self.columns)}</thead><tbody>{body}</tbody></table>"
            f"<p>{html.escape(self._footer())}</p></div>"
        )

    def _shown(self) -> list[list[str]]:
        def cell(value: object) -> str:
            return (
                f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
            )

        rows, half = self._rows, _MOST_ROWS_SHOWN // 2
        if len(rows) > _MOST_ROWS_SHOWN:
            rows = [*rows[:half], ["…"] * len(self.columns), *rows[-half:]]
        return [list(map(cell, row)) for row in rows]

    def _footer(self) -> str:
        return ". ".join(filter(None, [counted(len(self), "row"), self.caption]))


class TextTable(Table):
    """A table of tokens, which also has the texts that they spell."""

    def __init__(self, table: Table, transcripts: Sequence[Transcript], titles: Sequence[str]):
        super().__init__(table.columns, table.stream)
        self.transcripts = transcripts
        self.titles = titles

    @property
    def texts(self) -> list[str]:
        """Each run's prompt and all that followed it."""
        return [each.text() for each in self.transcripts]
