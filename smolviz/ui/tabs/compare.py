"""Two models on the same text and settings."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QPlainTextEdit

from smolviz.formatting import counted
from smolviz.model.engines.engine import Context
from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.text.vocabulary import Vocabulary
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import shortlist
from smolviz.session.events import Change
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.dialogs.models import ModelPicker
from smolviz.ui.panels.banners import ModelBanners
from smolviz.ui.panels.candidates import candidate_bars
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.widgets.basics import (
    Button,
    Caption,
    Switch,
    column,
    described,
    row,
    rule,
    scrolling,
)
from smolviz.ui.widgets.chips import Chip, Chips

if TYPE_CHECKING:
    from smolviz.model.model import Model

_PAIRS = {
    "Base against Instruct": (DEFAULT_MODEL, f"{DEFAULT_MODEL}-Instruct"),
    "SmolLM2-135M against the toy": (DEFAULT_MODEL, "toy"),
    "Trained against untrained": ("toy", "toy-untrained"),
}


class _Side:
    def __init__(self, context: PanelContext, which: str) -> None:
        theme = context.theme
        self._session = context.bench.session
        self._model_title = ""
        self.title = Caption(theme, size=14, bold=True)
        chips = Chips(theme, lambda _: Chip(theme.chip, theme.ink), size=13)
        self.chips = figure(
            context,
            chips,
            f"Tokens of the {which} model",
            "How this model cuts the text.",
            self._captions,
        )
        tip = "What this model expects next."
        self.chart = figure(
            context, BarChart(theme), f"Next token of the {which} model", tip, self._captions
        )
        tip = "How this model goes on, with the same settings and seed."
        self.text = described(
            QPlainTextEdit(readOnly=True), f"Continuation by the {which} model", tip
        )
        self.text.setObjectName("small")
        self.text.setFixedHeight(theme.px(50 if context.presenting else 84))
        self.layout = column(
            theme, self.title, self.chips, (scrolling(self.chart), 1), self.text, gap=3
        )

    def _captions(self) -> list[str]:
        return caption(self._session, model=self._model_title)

    def show(self, model: "Model | None", context: Context, continuation: list[int]) -> None:
        vocabulary = model.tokenizer if model else Vocabulary(0)
        self._model_title = model.title if model else ""
        self.title.say(f"{model.title}, {counted(len(context), 'token')}" if model else "")
        self.chips.show_tokens(vocabulary, context if model else (), len(context))
        text = (
            f"…{vocabulary.text(continuation)}".replace("\n", "↵") if model and continuation else ""
        )
        if text != self.text.toPlainText():
            self.text.setPlainText(text)

    def show_chances(
        self, model: "Model | None", distribution: Distribution | None, top: int, why: str
    ) -> None:
        if model and distribution:
            bars = candidate_bars(shortlist(distribution, top).rows(top), model.tokenizer, top)
            self.chart.show_bars(
                [bar._replace(key=None) for bar in bars], log=self._session.view.log_scale
            )
        elif why:
            self.chart.show_nothing(why)


class ComparePanel(Panel):
    follows = Change.COMPARE | Change.NEXT | Change.SETTINGS | Change.VIEW | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, compare = self.theme, self.bench.compare
        self.sides = _Side(context, "first"), _Side(context, "second")
        self._banners = ModelBanners(theme, compare.slot)
        pairs = Button("Good pairs ▾", "Load two models that are worth comparing.", style="quiet")
        menu = QMenu(pairs)
        for name, models in _PAIRS.items():
            menu.addAction(name, partial(self._load_pair, *models))
        pairs.setMenu(menu)
        choose = Button(
            "Choose the second model…", "Pick the model on the right.", self._choose, "quiet"
        )
        self._chat = Switch(
            "Chat template", "Give the second model the prompt as a chat message.", compare.set_chat
        )
        sides = row(
            theme, (self.sides[0].layout, 1), rule(vertical=True), (self.sides[1].layout, 1), gap=10
        )
        banners = self._banners.loading.frame, self._banners.failure.frame
        self.setLayout(
            column(theme, *banners, (sides, 1), row(theme, pairs, None, self._chat, choose), gap=4)
        )

    def _load_pair(self, first: str, second: str) -> None:
        self.session.switch_model(first)
        self.bench.compare.choose(second)

    def _choose(self) -> None:
        ModelPicker(self.context, self, self.bench.compare.slot, self.bench.compare.choose).open()

    def redraw(self) -> None:
        session, compare = self.session, self.bench.compare
        first = session.predictor.model if session.predictor else None
        second = compare.slot.model
        self._banners.redraw()
        self._chat.setVisible(bool(second and second.chat))
        self._chat.setChecked(compare.chat)
        self.sides[0].show(first, session.history.context, compare.continuations[0])
        self.sides[1].show(second, compare.context, compare.continuations[1])
        tallest = max(side.chips.row_count for side in self.sides)  # It keeps the charts level.
        for side in self.sides:
            side.chips.allow_rows(2 if self.height() > self.theme.px(480) else 1, least=tallest)
        self.sides[0].show_chances(first, session.distribution, self.bar_count, self.why_empty())
        waiting = "Waiting for the model…" if compare.slot.loading else "No second model is loaded."
        why = compare.problem or (
            "Reading the text…" if compare.next.progress else "" if second else waiting
        )
        self.sides[1].show_chances(
            second, compare.next.under(session.settings), self.bar_count, why
        )
