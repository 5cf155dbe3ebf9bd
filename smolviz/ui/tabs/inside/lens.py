"""The logit lens: what the model would predict after each layer."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLayout

from smolviz.analysis.tables import layers_table
from smolviz.formatting import percent
from smolviz.session.features.inside import Findings
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.find import FindPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.page import FindingsPanel
from smolviz.ui.theme.colours import blend, ink_on
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.table_view import Heading, TableView
from smolviz.ui.widgets.text import Caption

_TOP = 5


class LensPanel(FindingsPanel):
    """The top tokens by layer, beside the rank of those that are followed."""

    page = "lens"

    def build(self) -> QLayout:
        theme = self.theme
        self._findings: Findings | None = None
        self._rows: list[list[tuple[str, float]]] = []  # the last layer first
        tip = "The likeliest tokens after each layer. Darker is likelier."
        self.table = figure(
            self.context, TableView(theme, self), "Top tokens by layer", tip, self.captions
        )
        tip = "The rank of the pinned tokens, or else of the final favourites. 1 is the top."
        self.plot = figure(
            self.context,
            LinePlot(theme, "layer", "rank", log=True),
            "Rank by layer",
            tip,
            self.captions,
        )
        self.plot.rank_upwards()
        export = Button(
            "Export layers…", "Save each layer's top tokens as a table.", self._ask_where, "quiet"
        )
        panes = Panes(self.context, "lens", (self.table, 1), (self.plot, 1), ruled=True)
        panes.splitterMoved.connect(self.redraw_soon)
        self._find, self._note = FindPanel(self.context), Caption(theme)
        return column(theme, (panes, 1), row(theme, self._find, (self._note, 1), export), gap=4)

    def _ask_where(self) -> None:
        assert self._findings and self._findings.lens
        table = layers_table(self.session.vocabulary, self._findings.lens, _TOP)
        ask_to_export(self.context, self, "layers", table)

    def show_findings(self, findings: Findings, token: str) -> None:
        assert findings.lens
        theme, lens, name = self.theme, findings.lens, self.session.vocabulary.label
        self._findings = findings
        self.title.say(f"What would follow {token}, had the model stopped early")
        self.about.setText(
            "Each layer's state is scored as if it were the last. Early layers were never trained "
            "to be read this way, so their guesses say little."
        )
        self._rows = [
            list(zip(map(name, top.tolist()), prediction.probabilities(top).tolist(), strict=True))
            for prediction in reversed(lens)
            for top in [prediction.top(_TOP)]
        ]
        across = max(1, min(_TOP, (self.table.width() - theme.px(70)) // theme.px(140)))
        self.table.show_rows(len(lens), theme.px(24), [Heading(width=56), *[Heading()] * across])
        self._note.say(self._find.note, colour=theme.second)
        colours = theme.accent, theme.pick, theme.second
        followed = list(self.session.watched[-3:]) or lens[-1].top(2).tolist()
        self.plot.show_lines(
            [
                Line(
                    name(each),
                    range(len(lens)),
                    [layer.rank(each) for layer in lens],
                    colours[index],
                    index == 1,
                )
                for index, each in enumerate(followed)
            ]
        )

    def cell_text(self, item: int, column: int) -> str:
        if column:
            name, chance = self._rows[item][column - 1]
            return f"{name}  {percent(chance)}"
        return f"layer {layer}" if (layer := len(self._rows) - 1 - item) else "start"

    def cell_tip(self, item: int) -> str:
        return "\n".join(
            self.cell_text(item, column) for column in range(len(self._rows[item]) + 1)
        )

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, y = self.theme, rect.center().y()
        if not column:
            theme.face(12).draw(painter, self.cell_text(item, 0), rect.left(), y, theme.muted)
            return
        name, chance = self._rows[item][column - 1]
        fill, margin = blend(theme.chip, theme.accent, chance), theme.px(5)
        painter.fillRect(rect.adjusted(0, 1, -2, -1), fill)
        ink, right = ink_on(fill), rect.right() - margin
        room = (
            rect.width()
            - 3 * margin
            - theme.face(11).draw(painter, percent(chance), right, y, ink, 1)
        )
        theme.face(12.5, mono=True).draw(painter, name, rect.left() + margin, y, ink, 0, room)
