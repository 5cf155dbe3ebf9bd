"""The top tokens, followed through each sampler in turn."""

from functools import partial
from itertools import chain

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from smolviz.formatting import percent
from smolviz.sampling.distribution import Distribution, Stage
from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.token_menu import offer_bias, offer_why
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import Caption

_COLUMN = 62
_KEY = (
    "Each row is the chances after one more sampler, and the last is what the draw uses. An arrow "
    "marks a score that it changed. Click a token to force it, or right-click to ban or boost it.",
    "The chances after each sampler. The draw uses the last row. An arrow marks a changed score.",
)


class ChainPanel(Panel):
    """A row for each stage, and a column for each token."""

    follows = Change.NEXT | Change.SETTINGS | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._columns: list[tuple[int, Box]] = []
        # It may be painted again after the session has moved on, so it keeps what it is drawn from.
        self._drawn: Distribution | None = None
        self._vocabulary, self._end = self.session.vocabulary, self.session.end_token
        self._watched: list[int] = []
        self.table = figure(
            context,
            Canvas(theme, self._draw, (700, 300)),
            "Sampler chain",
            _KEY[0],
            more=self._add_to_menu,
        )
        self._title, about = Caption(theme, size=15, bold=True), Caption(theme, lines=2)
        about.say(*_KEY)
        back = Button.of(context.actions["chain"], "Back to the charts", "quiet")
        self.setLayout(
            column(theme, row(theme, (self._title, 1), back), about, (self.table, 1), gap=0)
        )

    def redraw(self) -> None:
        session = self.session
        self._title.say(f"The chain, in {session.settings.order} order", "The chain")
        if session.distribution or session.hidden or self.why_empty():
            self._drawn = None if session.hidden else session.distribution
            self._vocabulary, self._end = session.vocabulary, session.end_token
            ends = [self._end] if session.history.prompt.chat and self._end is not None else []
            self._watched = list(dict.fromkeys([*session.watched, *ends]))
            self.table.refresh((self._drawn, self._watched, self.why_empty()))

    @property
    def _is_current(self) -> bool:
        return self._drawn is not None and self._drawn is self.session.distribution

    def _add_to_menu(self, menu: QMenu, point: QPoint) -> None:
        for token, box in self._columns:
            if box.left <= point.x() / self.table.scale < box.right and self._is_current:
                offer_why(menu, self.bench, token, None)
                offer_bias(menu, self.bench, token)

    def _force(self, token: int) -> None:
        if self._is_current:
            self.bench.player.press(token)

    def _tokens(self, distribution: Distribution, count: int) -> list[int]:
        """The model's favourites and the draw's, by turns, and then those that are watched."""
        prediction, kept = distribution.prediction, self._watched[-max(1, count // 2) :]
        pairs = zip(prediction.top(count).tolist(), distribution.top(count).tolist(), strict=True)
        tops = [each for each in dict.fromkeys(chain.from_iterable(pairs)) if each not in kept]
        return sorted(tops[: count - len(kept)], key=lambda token: -prediction.logits[token]) + kept

    def _heading(self, token: int) -> str:
        return "end token" if token == self._end else self._vocabulary.label(token)

    def _draw(self, draw: Drawing, box: Box) -> None:
        self._columns, theme = [], draw.theme
        if not (distribution := self._drawn):
            draw.note(
                box, self.why_empty() or "Press Reveal to see the chances.", anchor=0.5, size=14
            )
            return
        stages, vocabulary = distribution.stages, self._vocabulary
        titles = [_title(stage) for stage in stages]
        widths = max(map(draw.width, titles)) + 6, 48
        room = box.width - sum(widths)
        for count in range(
            max(2, int(room // _COLUMN)), 1, -1
        ):  # Long tokens leave room for fewer.
            tokens = self._tokens(distribution, count)
            needs = [draw.label_room([self._heading(token)], _COLUMN - 3) for token in tokens]
            if sum(needs) + 3 * (count + 1) <= room:
                break
        names, counts, *places = box.columns(*widths, *(-each for each in needs), gap=3)
        head, *lines = box.rows(len(stages) + 1, 30)
        self._columns = list(zip(tokens, places, strict=True))
        draw.text("tokens", counts.right - 4, head.y, theme.muted, 1)
        for token, place in self._columns:
            is_end, name = token == self._end, vocabulary.label(token)
            draw.token(self._heading(token), place.at(head), theme.second if is_end else None, 0.5)
            draw.spot(
                place.at(head),
                name,
                f"{name}, id {token}. Click to force it.",
                partial(self._force, token),
            )
        for before, stage, title, line in zip(
            [stages[0], *stages], stages, titles, lines, strict=False
        ):
            draw.text(title, names.left, line.y)
            draw.text(f"{len(stage.tokens.ids):,}", counts.right - 4, line.y, theme.muted, 1)
            for token, place in self._columns:
                self._draw_cell(draw, place.at(line).inset(0, 1), token, before, stage)

    def _draw_cell(self, draw: Drawing, box: Box, token: int, before: Stage, stage: Stage) -> None:
        theme, was, now = draw.theme, before.tokens.index_of(token), stage.tokens.index_of(token)
        if was is None:
            return
        label = self._vocabulary.label(token)
        draw.spot(
            box, f"{label} after {stage.name}", partial(_explain, label, was, now, before, stage)
        )
        if now is None:
            draw.fill(box, theme.pick_soft)
            draw.text("cut", box.x, box.y, theme.pick, 0.5, bold=True)
            return
        old, new = before.tokens.scores.item(was), stage.tokens.scores.item(now)
        chance, arrow = (
            stage.tokens.rough_chance(now),
            "↓" if new < old else "↑" if new > old else "",
        )
        draw.fill(box, draw.tint(theme.accent, 0.04 + 0.4 * chance**0.5))
        draw.text(arrow + percent(chance), box.x, box.y, None, 0.5, size=11.5, bold=bool(arrow))


def _explain(label: str, was: int, now: int | None, before: Stage, stage: Stage) -> str:
    had = percent(before.tokens.rough_chance(was))
    if now is None:
        return f"{label} had {had}, and was cut by {stage.name}."
    old, new = before.tokens.scores.item(was), stage.tokens.scores.item(now)
    score = f"is {new:.4g}" if new == old else f"went from {old:.4g} to {new:.4g}"
    chance = percent(stage.tokens.rough_chance(now))
    return f"{label} after {stage.name}: {chance}, from {had}. Its score {score}."


def _title(stage: Stage) -> str:
    if stage.name == "XTC":
        return f"XTC {stage.value:g}, roll {stage.tokens.xtc_roll:.2f}"
    return stage.name.removesuffix(" penalty") + (
        "" if stage.value is None else f" {stage.value:g}"
    )
