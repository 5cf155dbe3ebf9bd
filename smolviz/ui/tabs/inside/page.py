"""What the pages under the overview share: a heading, perhaps controls, and a drawing."""

from typing import ClassVar

from PySide6.QtWidgets import QWidget

from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.layouts import Part, column, row
from smolviz.ui.widgets.text import described

type Heading = tuple[str, ...]  # a title, then wordings of one sentence, the longest first


class StagePanel(Panel):
    """One stage, or one side of it."""

    follows = Change.INSIDE | Change.VIEW | Change.LOADING | Change.PLAYER | Change.NEXT
    name: ClassVar[str]  # on its button
    tip: ClassVar[str]
    figure_name: ClassVar[str]
    roomy: ClassVar[tuple[int, int]] = 1000, 230
    gives_the_answer: ClassVar[bool] = False  # so Guess first hides it

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._heading = described(
            Canvas(theme, self._draw_heading, (1, 1000)), "About this stage", self.tip
        )
        self.canvas = figure(
            context,
            Canvas(theme, self._draw_all, self.roomy),
            self.figure_name,
            self.tip,
            self.captions,
            key=lambda: (*self._words()[1:], self.tip)[0],
        )
        self.canvas.setMinimumSize(theme.px(200), theme.px(130))
        top = row(theme, (self._heading, 1), *self.controls(), gap=4)
        self.setLayout(column(theme, top, self.body(), gap=1))

    def controls(self) -> list[QWidget]:
        """For the right of the heading."""
        return []

    def body(self) -> Part:
        return self.canvas, 1

    def heading(self, scene: Scene) -> Heading:
        raise NotImplementedError

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        raise NotImplementedError

    def heading_alone(self) -> Heading:
        """With no diagram."""
        return (self.name,)

    def draw_alone(self, draw: Drawing, box: Box) -> None:
        problem = self.bench.inside.overview.problem
        draw.note(box, "This needs the model's weights." if problem else "", anchor=0.5, size=13.5)

    def captions(self) -> list[str]:
        scene = Scene.of(self.bench)
        text = self.session.vocabulary.text(scene.diagram.context) if scene else ""
        return caption(self.session, text, about=self._words()[0] or self.name)

    def redraw(self) -> None:
        self._heading.setFixedHeight(self.theme.px(36 if self.window_size.height() > 690 else 22))
        self._heading.refresh(self.state())
        self.canvas.refresh(self.state())

    def state(self) -> object:
        """All that the page is drawn from."""
        inside = self.bench.inside
        return inside.state, inside.detail.version, inside.sweep.version, self.bench.walk.stage

    def _words(self) -> Heading:
        scene = Scene.of(self.bench)
        if scene and scene.is_hidden and self.gives_the_answer:
            return (self.name,)
        return self.heading(scene) if scene else self.heading_alone()

    def _draw_heading(self, draw: Drawing, box: Box) -> None:
        (title, *wordings), is_tall = self._words(), box.height > 30
        x = draw.text(title, 0, box.y, size=16 if is_tall else 14, bold=True, room=box.width) + 12
        draw.note(
            box._replace(left=x, width=box.width - x), *wordings, size=13.5 if is_tall else 12.5
        )
        draw.spot(box, title, wordings[0] if wordings else title)

    def _draw_all(self, draw: Drawing, box: Box) -> None:
        if not (scene := Scene.of(self.bench)):
            self.draw_alone(draw, box.inset(1, 1))
        elif scene.is_hidden and self.gives_the_answer:
            draw.note(box, "Guess first, then press Reveal.", anchor=0.5, size=13.5)
        else:
            self.draw(draw, box.inset(1, 1), scene)
