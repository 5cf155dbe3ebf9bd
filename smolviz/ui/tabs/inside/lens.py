"""The logit lens: what the model would predict after each layer."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QLayout

from smolviz.analysis.tables import layers_table
from smolviz.formatting import percent
from smolviz.session.features.inside import Findings
from smolviz.ui.charts.plots import Line, LinePlot
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.find import FindPanel
from smolviz.ui.tabs.inside.page import FindingsPanel
from smolviz.ui.theme.theme import blend, ink_on
from smolviz.ui.widgets.basics import Button, column, row
from smolviz.ui.widgets.cells import Cells

_TOP = 5


class LensPanel(FindingsPanel):
    page = "lens"

    def build(self) -> QLayout:
        theme = self.theme
        self._findings: Findings | None = None
        self._rows: list[list[tuple[str, float]]] = []  # the last layer first
        tip = "The likeliest tokens after each layer. Darker is likelier."
        self.table = figure(
            self.context, Cells(theme, self._paint), "Top tokens by layer", tip, self.captions
        )
        self.table.tip_for = lambda index: "\n".join(
            f"{name}  {percent(chance)}" for name, chance in self._rows[index]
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
        body = row(theme, (self.table, 1), (self.plot, 1))
        return column(
            theme, (body, 1), row(theme, (FindPanel(self.context), 1), export), margins=(0, 4, 0, 0)
        )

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
        self.table.show_cells(len(lens), theme.px(24))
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

    def _paint(self, painter: QPainter, rect: QRectF, index: int) -> None:
        theme, y, layer = self.theme, rect.center().y(), len(self._rows) - 1 - index
        theme.face(12).draw(painter, f"layer {layer}" if layer else "start", 0, y, theme.muted)
        left = theme.px(54)
        count = max(1, min(_TOP, int(rect.width() - left) // theme.px(84)))
        width = (rect.width() - left) / count
        for place, (name, chance) in enumerate(self._rows[index][:count]):
            cell = QRectF(left + place * width, rect.top() + 1, width - 2, rect.height() - 2)
            fill = blend(theme.chip, theme.accent, chance)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(fill)
            painter.drawRoundedRect(cell, theme.px(4), theme.px(4))
            theme.face(12.5, mono=True).draw(
                painter, name, cell.left() + 4, y, ink_on(fill), 0, width - 8
            )
