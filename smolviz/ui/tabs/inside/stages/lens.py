"""The logit lens: what the model would predict after each layer."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from smolviz.analysis.inside.lens import Lens
from smolviz.analysis.tables import layers_table
from smolviz.formatting import percent
from smolviz.sampling.prediction import Prediction
from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.dialogs.files import ask_to_export
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.find import FindPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.theme.colours import blend
from smolviz.ui.widgets import table_view
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import Part, column

_TOP = 5


class LensPanel(StagePanel):
    """The top tokens by layer, beside the rank of those that are followed."""

    follows = StagePanel.follows | Change.WORD
    name = "By layer"
    tip = "The prediction after each layer (the logit lens)."
    figure_name = "Prediction by layer"
    gives_the_answer = True

    def controls(self) -> list[QWidget]:
        self._find = FindPanel(self.context)
        self._export = Button(
            "Export layers…", "Save each layer's top tokens as a table.", self._ask_where, "quiet"
        )
        return [self._find, self._export]

    def body(self) -> Part:
        theme, context = self.theme, self.context
        self._rows: list[list[tuple[str, float]]] = []  # the last layer first
        self._ranks: list[int] = []  # likewise
        tip = "The followed token's rank, and the likeliest tokens. A stronger grey is likelier."
        self.table = figure(
            context, table_view.TableView(theme, self), "Top tokens by layer", tip, self.captions
        )
        tip = "The rank of the pinned tokens, or else of the final favourites. 1 is the top."
        self.plot = figure(
            context, LinePlot(theme, "layer", "rank", log=True), "Rank by layer", tip, self.captions
        )
        self.plot.rank_upwards()
        self._panes = Panes(context, "lens", (self.table, 1), (self.plot, 1), ruled=True)
        self._panes.splitterMoved.connect(self.redraw_soon)
        return column(theme, (self._panes, 1), (self.canvas, 1)), 1

    def heading(self, scene: Scene) -> Heading:
        return (
            f"After {scene.own}, layer by layer",
            *filter(None, [self._find.note]),
            "Each layer's state is scored as if it were the last. Early layers were never trained "
            "to be read this way, so their guesses say little.",
            "Each state is scored as if it were the last. Early guesses say little.",
            "Had the model stopped early.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        """The canvas shows only while there is no table."""

    def _layers(self) -> list[Prediction]:
        found = self.bench.inside.detail.result
        return found.layers if isinstance(found, Lens) else []

    def _ask_where(self) -> None:
        table = layers_table(
            self.session.vocabulary, self._layers(), _TOP, self.session.settings.off
        )
        ask_to_export(self.context, self, "layers", table)

    def redraw(self) -> None:
        super().redraw()
        theme, lens, scene = self.theme, self._layers(), Scene.of(self.bench)
        is_ready = bool(lens and scene and not scene.is_hidden)
        self._panes.setVisible(is_ready)
        self.canvas.setVisible(not is_ready)
        self._export.setEnabled(is_ready)
        if not (scene and is_ready):
            return
        self._rows = [
            list(
                zip(
                    map(scene.name, top.tolist()),
                    prediction.probabilities(top).tolist(),
                    strict=True,
                )
            )
            for prediction in reversed(lens)
            for top in [prediction.top(_TOP)]
        ]
        followed = list(self.session.watched[:-4:-1]) or lens[-1].top(2).tolist()
        ranks = [[layer.rank(token) for layer in lens] for token in followed]
        self._ranks = ranks[0][::-1]
        title = f"rank of {scene.quote(followed[0])}"
        width = round(min(theme.face(12).width(title) / theme.zoom, 150)) + 14
        rank = table_view.Heading(title, width, "Had the model stopped there.", right=True)
        across = max(1, min(_TOP, (self.width() // 2 - theme.px(width + 90)) // theme.px(140)))
        headings = [
            table_view.Heading(width=56),
            rank,
            table_view.Heading("model's own chances", tip="Before the temperature and any filter."),
            *[table_view.Heading()] * (across - 1),
        ]
        self.table.show_rows(len(lens), theme.px(22), headings)
        colours = theme.ink, theme.muted, theme.faint
        self.plot.show_lines(
            [
                Line(scene.name(token), range(len(lens)), ranks[at], colours[at], at == 1)
                for at, token in enumerate(followed)
            ]
        )

    def cell_text(self, item: int, column: int) -> str:
        if column > 1:
            name, chance = self._rows[item][column - 2]
            return f"{name}  {percent(chance)}"
        if column:
            return f"{self._ranks[item]:,}"
        return f"layer {layer}" if (layer := len(self._rows) - 1 - item) else "start"

    def cell_tip(self, item: int) -> str:
        return "\n".join(
            self.cell_text(item, column) for column in (0, *range(2, len(self._rows[item]) + 2))
        )

    def paint_cell(self, painter: QPainter, rect: QRectF, item: int, column: int) -> None:
        theme, y, margin = self.theme, rect.center().y(), self.theme.px(5)
        if column < 2:
            x, colour = (rect.right() - margin, theme.ink) if column else (rect.left(), theme.muted)
            theme.face(12).draw(painter, self.cell_text(item, column), x, y, colour, column)
            return
        name, chance = self._rows[item][column - 2]
        fill = blend(theme.chip, theme.muted, 0.45 * chance)
        painter.fillRect(rect.adjusted(0, 1, -2, -1), fill)
        ink, right = theme.ink, rect.right() - margin
        room = (
            rect.width()
            - 3 * margin
            - theme.face(11).draw(painter, percent(chance), right, y, ink, 1)
        )
        theme.face(12.5, mono=True).draw(painter, name, rect.left() + margin, y, ink, 0, room)
