"""Where everything goes in the overview."""

from smolviz.analysis.inside.diagram import MOST_ROWS
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.scene import Scene

_MOST_CANDIDATES = 7
_LEAST_ROW = 17


def stage_columns(box: Box, token_room: float, candidate_room: float) -> list[Box]:
    is_wide = box.width > 840
    tokens = max(80, token_room + (62 if is_wide else 22))
    scores = max(candidate_room, 60) + 68
    return box.columns(tokens, 118 if is_wide else 102, -1, scores, 148 if is_wide else 98, gap=6)


class Layout:
    """A column for each stage, a row for each token on show, and a row for each candidate."""

    def __init__(self, draw: Drawing, scene: Scene, box: Box) -> None:
        self.box = box
        self.body, self.foot = box.split_top(-22)
        self.numbers, lines = self.body.split_top(13)
        room, length = min(MOST_ROWS, lines.fitting(_LEAST_ROW)), len(scene.text)
        later = range(scene.position, length)[:room]
        shown = scene.tokens_shown(
            [scene.position, *later[1:2], length - 1, *scene.diagram.rows, *later], room
        )
        self.rows = dict(zip(shown, lines.rows(len(shown), 44), strict=True))
        self.own_y = self.rows[scene.position].y

        count = min(_MOST_CANDIDATES, self.body.fitting(_LEAST_ROW))
        self.candidates = [] if scene.is_hidden else scene.candidates(count)
        self.candidate_rows = self.body.rows(count, 32)
        names = [scene.name(row.token) for row in self.candidates if row.token is not None]

        # The columns keep their places from step to step, unless a long token needs more.
        least = 80 if box.width > 1000 else 58
        self.chip_width = scene.name_room(draw, shown, least) + 10
        self.columns = stage_columns(box, self.chip_width - 10, draw.label_room(names, least))
        self.pitch = (self.columns[2].width - 26) / scene.shape.layers

    def x(self, layer: float) -> float:
        """Where a layer starts. Attention has its first half, and the feed-forward its second."""
        return self.columns[2].left + 6 + layer * self.pitch
