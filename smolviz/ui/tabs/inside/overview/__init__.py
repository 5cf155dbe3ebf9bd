"""The whole model from the text to the pick, with the open stage marked."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from smolviz.model.engines.engine import Context
from smolviz.session.events import Change
from smolviz.text import quoted_end
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.token_menu import offer_why
from smolviz.ui.tabs.inside.overview.headings import draw_headings
from smolviz.ui.tabs.inside.overview.layers import draw_layers
from smolviz.ui.tabs.inside.overview.layout import Layout, stage_columns
from smolviz.ui.tabs.inside.overview.lines import draw_lines
from smolviz.ui.tabs.inside.overview.marker import Marker
from smolviz.ui.tabs.inside.overview.pick import draw_route, draw_scores
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.layouts import column
from smolviz.ui.widgets.text import Caption


class OverviewPanel(Panel):
    """The diagram, and the dot that takes a token through it."""

    follows = (
        Change.INSIDE | Change.VIEW | Change.SETTINGS | Change.LOADING | Change.PLAYER | Change.NEXT
    )

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        tip = "Click a stage, a layer, a token or a score. Point at a number to see its sum."
        self.canvas = figure(
            context,
            Canvas(self.theme, self._draw, (1160, 250)),
            "The whole model",
            tip,
            more=self._offer_why,
            key=lambda: (
                "A line is one token's hidden state. A strip is a vector: green above 0, purple "
                "below. Red is the pick."
            ),
        )
        self.canvas.setMinimumSize(self.theme.px(640), self.theme.px(150))
        self.marker = Marker(self.canvas, self.theme)
        self._shown: Context = ()
        self._text = Caption(self.theme, size=13)
        self.setLayout(column(self.theme, self._text, self.canvas, gap=0, margins=(10, 4, 10, 3)))

    def redraw(self) -> None:
        bench, diagram = self.bench, self.bench.inside.diagram
        context = diagram.context if diagram else ()
        has_stepped = (
            bool(self._shown) and context[:-1] == self._shown and self.session.selected is None
        )
        self._shown, animate = context, bench.preferences.animate
        self.canvas.refresh((bench.inside.state, self.session.settings, self.why_empty()))
        self._say_text()
        self.marker.rest_at(bench.walk.stage, animate)
        if has_stepped and animate and not (bench.walk.stage or bench.player.flat_out):
            self.marker.send_through()

    def _offer_why(self, menu: QMenu, _point: QPoint) -> None:
        if (scene := Scene.of(self.bench)) and not scene.is_hidden:
            position = None if scene.next_token[1] else scene.position + 1
            for token in dict.fromkeys([scene.followed, scene.next_token[0]]):
                offer_why(menu, self.bench, token, position)

    def _say_text(self) -> None:
        """The toolbar has only the prompt."""
        history = self.session.history
        self._text.setVisible(bool(history.steps))
        text = self.session.vocabulary.text(history.context[-200:])
        self._text.say(
            *(quoted_end(text, most) for most in range(200, 0, -10)), colour=self.theme.ink
        )

    def _draw(self, draw: Drawing, box: Box) -> None:
        scene, (top, body) = Scene.of(self.bench), box.split_top(38)
        if not scene:
            draw_headings(draw, self.session, stage_columns(top, 80, 80), None, 0)
            why = self.bench.inside.overview.problem or self.why_empty() or "Looking inside…"
            draw.note(body.inset(40, 0), why, anchor=0.5, size=13.5)
            self.marker.route = []
            return
        layout, with_cache = Layout(draw, scene, body), self.session.view.inside == "cost"
        columns = [each.at(top) for each in layout.columns]
        draw_headings(draw, self.session, columns, scene, len(layout.rows))
        left, right = layout.body.columns(layout.columns[3].left - 1, -1, gap=0)
        shown = self.bench.inside.overview.version, scene.text
        # Choosing a layer or a head changes neither of these parts, and the dial only the second.
        draw.keep(
            "lines", left, (shown, with_cache), partial(draw_lines, draw, scene, layout, with_cache)
        )
        settings = (
            self.session.settings,
            scene.followed,
            scene.next_token,
            scene.is_hidden,
            id(scene.whole),
        )
        draw.keep("scores", right, (shown, settings), partial(draw_scores, draw, scene, layout))
        draw_layers(draw, scene, layout)
        self.marker.route = draw_route(draw, scene, layout)
