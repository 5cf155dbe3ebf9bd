"""Wordings against whole answers."""

from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from smolviz.analysis.compare.answers import answers_table
from smolviz.errors import SmolvizError
from smolviz.model.text.vocabulary import label_of
from smolviz.session.events import Change
from smolviz.session.features.compare.answers import Grid
from smolviz.session.view import LONGEST_OTHER
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.theme.colours import blend
from smolviz.ui.widgets.buttons import Button, Switch
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.table_view import Heading, TableView
from smolviz.ui.widgets.text import Caption, described, label

_FIELDS = {
    "wordings": (
        "Wordings",
        "Left empty: the current text",
        "Each is a prompt. ↵ stands for a new line.",
    ),
    "answers": (
        "Answers",
        "Such as: Paris",
        "Each can be any number of tokens. A word gets its space before it.",
    ),
}
_ABOUT = (
    "A whole answer's chance is the product of its tokens' chances: the model's own, before any "
    "sampler."
)


class AnswersPanel(Panel):
    """Two lists to type, over their table."""

    follows = Change.COMPARE | Change.VIEW | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._grid: Grid = []
        self._editors, boxes = {}, []
        for key, (name, placeholder, tip) in _FIELDS.items():
            editor = self._editors[key] = described(Editor("message", placeholder), name, tip)
            editor.edited.connect(partial(self._edit, key))
            boxes.append(
                (column(theme, label(f"{name}, one to a line", "small"), editor, None, gap=1), 1)
            )
        self.table = figure(
            context, TableView(theme, self), "Chances of answers", _ABOUT, self._captions
        )
        about = Caption(theme)
        about.say(_ABOUT, "The product of each token's own chance.")
        self._both = Switch(
            "Both models",
            "Give the second model's chances too.",
            lambda on: self.session.change_view(both_answer=on),
        )
        self._example = Button(
            "Show an example", "Fill in both lists.", self.bench.answers.show_example, "quiet"
        )
        self._export = Button("Export CSV…", "Save a row for each cell.", self._ask_where, "quiet")
        foot = row(theme, (about, 1), self._both, self._example, self._export)
        self.setLayout(column(theme, row(theme, *boxes, gap=12), (self.table, 1), foot, gap=4))

    def _edit(self, key: str, text: str) -> None:
        self.redraw_soon()  # If the text is refused, this puts the old one back.
        if len(text) > LONGEST_OTHER:
            raise SmolvizError(
                f"The {key} can have at most {LONGEST_OTHER:,} characters, not {len(text):,}."
            )
        self.session.change_view(**{key: text})

    def _captions(self) -> list[str]:
        wordings = dict.fromkeys(quoted_end(each[0].wording, 200) for each in self._grid)
        return [
            ", ".join(wordings),
            " and ".join(dict.fromkeys(each[0].model for each in self._grid)),
        ]

    def _ask_where(self) -> None:
        ask_to_export(
            self.context,
            self,
            "answers",
            answers_table([each for cells in self._grid for each in cells]),
        )

    def redraw(self) -> None:
        view, asked = self.session.view, self.bench.answers.grid
        for key, editor in self._editors.items():
            editor.allow_lines(5 if self.window_size.height() > 700 else 3)
            editor.show_text(getattr(view, key))
        self._both.setChecked(self.bench.compare.both_answer)
        self._example.setVisible(not (view.wordings or view.answers))
        self._export.setEnabled(bool(asked.result) and not asked.running)
        self._grid = grid = asked.result or []
        self.table.placeholder = (
            asked.problem
            or self.why_empty() * (not (view.wordings.strip() and self.session.predictor))
            or "Type an answer or two." * (not view.answers.strip())
        )
        names = (label_of(each.text.encode()) for cells in grid[:1] for each in cells)
        headings = [
            Heading("after", max(150, self.window_size.width() // 5)),
            *(Heading(name, 0, name) for name in names),
        ]
        self.table.show_rows(len(grid), self.theme.px(62), headings * bool(grid) or [Heading()])

    def cell_text(self, item: int, column: int) -> str:
        cells = self._grid[item]
        if not column:
            return f"{quoted_end(cells[0].wording, 200)}, {cells[0].model}"
        return f"{cells[column - 1].whole()}: {cells[column - 1].parts()}"

    def cell_tip(self, item: int) -> str:
        return "\n".join(
            self.cell_text(item, column) for column in range(len(self._grid[item]) + 1)
        )

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, cells = self.theme, self._grid[item]
        inside = rect.adjusted(theme.px(6), theme.px(3), -theme.px(6), -theme.px(3))
        top, small = inside.top() + theme.px(10), theme.face(11.5)
        if column:
            cell, best = (
                cells[column - 1],
                max(each.probability for cells in self._grid for each in cells),
            )
            painter.fillRect(
                rect.adjusted(1, 1, -1, -1),
                blend(
                    theme.card, theme.accent, 0.04 + 0.3 * (cell.probability / (best or 1)) ** 0.5
                ),
            )
            first, second = cell.whole(), cell.parts() * (len(cell.labels) > 1)
        else:
            wordings = (quoted_end(cells[0].wording, length) for length in range(80, 0, -2))
            first, second = (
                next(
                    (
                        each
                        for each in wordings
                        if theme.face(13, bold=True).width(each) <= inside.width()
                    ),
                    "",
                ),
                cells[0].model,
            )
        theme.face(13, bold=True).draw(
            painter, first, inside.left(), top, theme.ink, 0, inside.width()
        )
        is_second = cells[0].model != self._grid[0][0].model
        colour = theme.muted if column else theme.second if is_second else theme.accent
        line, *rest = small.wrapped(second, inside.width()) or [""]
        for at, words in enumerate((line, " ".join(rest)), 1):
            small.draw(
                painter,
                words,
                inside.left(),
                top + theme.px(2 + 15 * at),
                colour,
                0,
                inside.width(),
            )
