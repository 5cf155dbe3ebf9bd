"""What the pages of the Train tab share."""

from collections.abc import Callable

from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.text import Caption


class TrainingPanel(Panel):
    """A sentence that says what is happening, over drawings of the training on view."""

    follows = Change.TRAIN | Change.LOOKS | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.train, self.looks = self.bench.train, self.bench.looks
        self.about = Caption(self.theme, size=13, lines=2)

    def canvas(
        self, name: str, tip: str, draw: Callable[[Drawing, Box], None], roomy: tuple[int, int]
    ) -> Canvas:
        canvas = figure(
            self.context,
            Canvas(self.theme, draw, roomy),
            name,
            tip,
            self.captions,
            key=lambda: f"{tip} {self.about.accessibleName()}",
        )
        canvas.setMinimumSize(self.theme.px(130), self.theme.px(70))
        return canvas

    def captions(self) -> list[str]:
        now, shown = self.train.current, self.train.shown
        if not now:
            return ["", ""]
        step = f"Step {shown.point.step:,}: " if shown else ""
        return [f"Training on {now.name}. {now.credit}".strip(), f"{step}{now.recipe.describe()}"]
