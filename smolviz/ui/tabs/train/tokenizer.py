"""The merges that are learned from the text, in the order of their making."""

from collections.abc import Sequence

from smolviz.analysis.train import opening_words
from smolviz.formatting import counted
from smolviz.model.text.vocabulary import label_of
from smolviz.training.merges import MERGES, Merge, cut
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.charts.flow import flow
from smolviz.ui.context import PanelContext
from smolviz.ui.tabs.train.page import TrainingPanel
from smolviz.ui.widgets.layouts import column


def _rule(number: int, merge: Merge) -> str:
    left, right, uses = merge
    return f"Merge {number}: {label_of(left)} + {label_of(right)}, side by side {uses:,} times"


class TokenizerPanel(TrainingPanel):
    """Some of the text's words as they are cut so far, over every new token."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        tip = "Each new token joins two older ones. Point at one to see which."
        self.merges = self.canvas("Learned merges", tip, self._draw, (760, 330))
        self.setLayout(column(self.theme, self.about, (self.merges, 1), gap=2))

    def redraw(self) -> None:
        now = self.train.current
        if now and now.recipe.start == "toy":
            self.about.say(
                "The toy keeps its own tokenizer, since its weights belong to those tokens."
            )
        else:
            self.about.say(
                "The tokenizer is learned first. Every byte starts as a token. Then the pair that "
                f"stands side by side most often becomes a new token, up to {MERGES} times.",
                "Every byte starts as a token. Then the commonest pair becomes a new one, again "
                "and again.",
            )
        self.merges.refresh((now.text, now.merges, now.recipe.start) if now else ())

    def _draw(self, draw: Drawing, box: Box) -> None:
        if not (now := self.train.current) or now.recipe.start == "toy":
            return
        title, rest = box.split_top(20)
        example, rest = rest.split_top(54)
        labels = [label_of(each) for each in cut(opening_words(now.text, 50), now.merges)]
        draw.note(
            title,
            f"Words from the text, as {counted(len(labels), 'token')}",
            colour=draw.theme.ink,
            size=12.5,
        )
        for label, chip in zip(labels, flow(draw, example, labels, 26), strict=False):
            draw.rect(chip, draw.theme.chip, radius=4)
            draw.token(label, chip, anchor=0.5)
        self._draw_merges(draw, rest, now.merges)

    def _draw_merges(self, draw: Drawing, box: Box, merges: Sequence[Merge]) -> None:
        theme, (title, grid) = draw.theme, box.split_top(24)
        if not merges:
            draw.note(box, "Press Start, and the merges appear here.", anchor=0.5, size=13.5)
            return
        draw.note(title, _rule(len(merges), merges[-1]), colour=theme.ink, size=12.5)
        labels = [label_of(each.left + each.right) for each in merges]
        for number, chip in enumerate(flow(draw, grid, labels, 24), 1):
            is_newest = number == len(merges)
            draw.rect(chip, theme.accent_soft, theme.ink if is_newest else None, 4)
            draw.token(labels[number - 1], chip, anchor=0.5)
            draw.spot(chip, f"Merge {number}", _rule(number, merges[number - 1]))
