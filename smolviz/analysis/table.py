"""A job's result: named columns and rows of plain values."""

import html
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import eq
from typing import Any

from smolviz.analysis.transcript import Transcript
from smolviz.formatting import aligned, counted
from smolviz.model.text.vocabulary import printable
from smolviz.sampling.settings import Settings
from smolviz.text import quoted_end

type Row = Sequence[object]  # None is a cell that does not apply.

_MOST_ROWS_SHOWN = 40
_MOST_TEXTS_SHOWN = 8


class Table(Sequence[dict[str, Any]]):
    """The rows of a subcommand's CSV, each a dict of real numbers and text."""

    _results: tuple[str, ...] = ("columns", "caption", "_rows")

    def __init__(self, columns: Sequence[str], rows: Callable[[], Iterable[Row]]) -> None:
        self.columns = list(columns)
        self.caption = ""
        self.stream = rows  # A long table is written without being held in memory.

    @cached_property
    def _rows(self) -> Sequence[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.stream()]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self._rows)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Table)
            and len(self) == len(other)
            and all(map(eq, self, other, strict=True))
        )

    def __getstate__(self) -> dict[str, object]:
        """A copy has the results, and not the model that made them."""
        return {key: getattr(self, key) for key in self._results}

    def __repr__(self) -> str:
        lines, notes = self._shown()
        return "\n".join([*aligned(lines), *notes])

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Iterable[str]) -> str:
            return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

        (head, *rows), notes = self._shown()
        body = "".join(f"<tr>{tagged('td', cells)}</tr>" for cells in rows)
        # The classes keep a notebook from reading a token such as $ as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><table><tr>{tagged("th", head)}</tr>'
            f"{body}</table>{tagged('p', notes)}</div>"
        )

    def _values_of(self, column: str) -> set[object]:
        return {row[column] for row in self}

    def _shown(self) -> tuple[list[list[str]], list[str]]:
        """The lines to show, and the notes under them. A setting that never changes is a note."""
        settings = [key for key in self.columns if key in (*Settings.__struct_fields__, "model")]
        values = {key: self._values_of(key) - {None} for key in settings}
        same = {key: found.pop() for key, found in values.items() if len(found) == 1}
        columns = [
            key for key in self.columns if key not in same and (key not in settings or values[key])
        ]
        rows, half = self._rows, _MOST_ROWS_SHOWN // 2
        if len(rows) > _MOST_ROWS_SHOWN:
            rows = [*rows[:half], dict.fromkeys(columns, "…"), *rows[-half:]]
        lines = [[_cell(key, row.get(key)) for key in columns] for row in rows]
        about = self.caption or ", ".join(f"{key} {value}" for key, value in same.items())
        return [columns, *lines], [f"{counted(len(self), 'row')}. {about}".strip()]


def _cell(key: str, value: object) -> str:
    if value is None:
        return "others" if key == "token" else ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


class TextTable(Table):
    """A table of tokens, which also has the texts that they spell."""

    _results = (*Table._results, "texts")

    def __init__(self, table: Table, transcripts: Sequence[Transcript], titles: Sequence[str]):
        super().__init__(table.columns, table.stream)
        self.transcripts = transcripts
        self.titles = titles

    @cached_property
    def texts(self) -> list[str]:
        """Each run's prompt and all that followed it."""
        return [each.text() for each in self.transcripts]

    def _shown(self) -> tuple[list[list[str]], list[str]]:
        lines, notes = super()._shown()
        texts = (printable(quoted_end(text, 200)) for text in self.texts[:_MOST_TEXTS_SHOWN])
        return lines, [*notes, *(f"Run {run}: {text}" for run, text in enumerate(texts))]
