"""How each group of runs came out."""

from collections.abc import Callable

from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QPainter

from smolviz.analysis.runs import Group, Spread, Summary, describe_key, name_of, summarise
from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.layouts import column
from smolviz.ui.widgets.table_view import Heading, TableView

_ROW = 22
_LONGEST_NAME = 38
_HEADINGS = (
    Heading("group", 0, "Every group has the same seeds."),
    Heading("stopped itself", 100, "Runs that wrote an end token or a stop string.", True),
    Heading("tokens", 88, "The mean length, ± the standard deviation among the runs.", True),
    Heading(
        "repetition", 88, "The share of three-token phrases that a run had already used.", True
    ),
    Heading("variety", 88, "The share of different two-token phrases in the group.", True),
    Heading(
        "surprisal, bits",
        104,
        "How unlikely the model itself found the picks. Rambling and nonsense raise it.",
        True,
    ),
)


def _spread(figure: Spread, scale: int = 1, digits: int = 0, unit: str = "") -> str:
    apart = "" if figure.deviation is None else f" ± {figure.deviation * scale:.{digits}f}"
    return f"{figure.value * scale:.{digits}f}{unit}{apart}"


def _name(group: Group, varied: list[str]) -> str:
    """A letter needs saying what it stands for, if that is short."""
    own = ", ".join(f"{name_of(key)} {describe_key(group.settings, key)}" for key in varied)
    return f"{group.name}: {own}" if varied[1:] and len(own) < _LONGEST_NAME else group.name


def _cells(name: str, summary: Summary | None) -> list[str]:
    if not summary:
        return [name, *["–"] * (len(_HEADINGS) - 1)]
    shares = (_spread(each, 100, unit="%") for each in (summary.repetition, summary.variety))
    return [
        name,
        f"{summary.stopped} of {summary.runs}",
        _spread(summary.length),
        *shares,
        _spread(summary.surprisal_bits, digits=2),
    ]


class GroupsPanel(Panel):
    """A row for each group. It counts only the runs that have finished."""

    follows = Change.RUNS | Change.VIEW | Change.TEXT

    def __init__(self, context: PanelContext, captions: Callable[[], list[str]]) -> None:
        super().__init__(context)
        self._groups: list[Group] = []
        self._rows: list[list[str]] = []
        self._shown: object = None
        tip = "Each group's figures, ± the standard deviation among its runs."
        self.table = figure(context, TableView(self.theme, self), "Groups of runs", tip, captions)
        self.table.setMinimumHeight(self.theme.px(26 + _ROW))
        self.table.setMaximumWidth(self.theme.px(760))
        self.setLayout(column(self.theme, self.table))

    def sizeHint(self) -> QSize:
        most = 4 if self.window_size.height() < 700 else 7
        rows = (
            len(self._rows) if len(self._rows) <= most else most - 0.5
        )  # Half shows there are more.
        return QSize(
            0,
            self.table.horizontalHeader().sizeHint().height() + round(self.theme.px(_ROW) * rows),
        )

    def redraw(self) -> None:
        shown = self.bench.runs.shown
        if (state := (shown, shown and sum(run.finished for run in shown.runs))) != self._shown:
            self._shown, self._groups = state, shown.groups if shown else []
            self._rows = [
                _cells(_name(each, shown.varied if shown else []), summarise(each.runs))
                for each in self._groups
            ]
            self.table.show_rows(len(self._rows), self.theme.px(_ROW), _HEADINGS)
            self.updateGeometry()

    def cell_text(self, item: int, column: int) -> str:
        return self._rows[item][column]

    def cell_tip(self, item: int) -> str:
        return self._groups[item].settings.describe()

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, inside = self.theme, rect.adjusted(self.theme.px(4), 0, -self.theme.px(4), 0)
        x, face = inside.right() if column else inside.left(), theme.face(13, bold=not column)
        face.draw(
            painter,
            self._rows[item][column],
            x,
            inside.center().y(),
            theme.ink,
            int(column > 0),
            inside.width(),
        )
