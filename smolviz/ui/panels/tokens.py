"""The whole text as chips."""

import unicodedata
from functools import partial

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.formatting import counted, percent
from smolviz.session.events import Change
from smolviz.session.view import Colouring
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.prompt import PromptPanel
from smolviz.ui.panels.token_menu import offer_why
from smolviz.ui.shield import shielded
from smolviz.ui.theme.colours import heat, ink_on
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.chips import Chips, ChipStyle
from smolviz.ui.widgets.layouts import Part, column, row
from smolviz.ui.widgets.text import Caption, described, label

_MOST_BITS = 16


@shielded
class _Legend(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.colouring: Colouring = "plain"
        self._theme = theme
        described(
            self, "Colour scale", "Darker chips have more bits. One more bit is half the chance."
        )
        self.setFixedSize(theme.px(214), theme.px(18))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        theme, y = self._theme, self.height() / 2
        left, step = theme.px(72), theme.px(80) / 20
        theme.face(12).draw(painter, f"{self.colouring} 0", left - theme.px(5), y, theme.muted, 1)
        for index in range(20):
            painter.fillRect(QRectF(left + index * step, y / 2, step + 1, y), heat(index / 19))
        theme.face(12).draw(painter, f"{_MOST_BITS}+ bits", theme.px(158), y, theme.muted)


class TokensPanel(Panel):
    """The chips, coloured for the tab that they are in, and perhaps the prompt's editor."""

    follows = Change.TEXT | Change.SELECTION | Change.SCORES | Change.VIEW | Change.PLAYER

    def __init__(
        self,
        context: PanelContext,
        *,
        with_prompt: bool = False,
        rows: int = 0,
        framed: bool = True,
    ) -> None:
        """`rows` are wanted beyond the usual, where the chips are what the tab is about."""
        super().__init__(context)
        self.setObjectName("card" if framed else "")
        theme, session = self.theme, self.session
        self._extra_rows = rows
        self._colouring: Colouring = "plain"
        self._shown_selection: int | None = None
        self._count = Caption(theme)
        self._legend = _Legend(theme)
        tip = "The text as the model sees it, each token over its id. · is a space, ↵ a new line."
        self.chips = figure(
            context,
            Chips(theme, self._style_for, 14 if context.presenting else 16),
            "Tokens",
            tip,
            None,
            self._add_to_menu,
            self._key,
        )
        self.chips.tip_for = self._tip
        self.chips.chosen.connect(self._select)
        self.chips.opened.connect(lambda position: session.keep_first(position + 1))
        parts: list[Part] = [row(theme, (self._count, 1), self._legend), (self.chips, 1)]
        if with_prompt and not context.presenting:
            editor = PromptPanel(context)
            parts.insert(0, row(theme, label("Prompt", "title"), (editor, 1), gap=10))
        self.setLayout(
            column(theme, *parts, gap=3, margins=(12, 7, 8, 2) if framed else (0, 0, 0, 0))
        )

    def _select(self, position: int) -> None:
        self.bench.player.pause()
        self.session.select(position)

    def _add_to_menu(self, menu: QMenu, point: QPoint) -> None:
        if (position := self.chips.item_at(point)) is not None:
            offer_why(menu, self.bench, self.chips.tokens[position], position)
            menu.addAction(
                "Continue from this token", partial(self.session.keep_first, position + 1)
            )

    def _key(self) -> str:
        number = "id" if self._colouring == "plain" else f"{self._colouring} in bits"
        return f"Each chip is a token, over its {number}. A dot (·) is a space."

    def redraw(self) -> None:
        session, history, view = self.session, self.session.history, self.session.view
        in_surprise = view.tab == "surprise" and view.colour == "plain"
        self._colouring = "surprisal" if in_surprise else view.colour
        self._legend.setVisible(self._colouring != "plain")
        self.chips.paint_key = None if self._colouring == "plain" else self._legend.paint
        if self._legend.colouring != self._colouring:
            self._legend.colouring = self._colouring
            self._legend.update()
        self.chips.want_rows(max(1, (self.window_size.height() - 520) // 145 + self._extra_rows))
        self.chips.current = session.focus
        self.chips.show_tokens(session.vocabulary, history.context, len(history.prompt.tokens))
        if session.selected not in (None, self._shown_selection):
            self.chips.reveal(session.focus)
        self._shown_selection = session.selected
        self._say_count()

    def _say_count(self) -> None:
        history, stopped = self.session.history, self.bench.player.stopped_because
        count = counted(len(history.prompt.tokens), "token") if history.context else ""
        count += f" + {len(history.steps):,} generated" * bool(history.steps)
        if (
            news := f"Stopped: {stopped}."
            if stopped
            else ""
            if history.steps
            else history.prompt.hint
        ):
            self._count.say(f"{count}. {news}".lstrip(". "), news, colour=self.theme.second)
            return
        number = "id" if self._colouring == "plain" else f"{self._colouring} in bits"
        keys = [
            f"Each chip is a token. The number under it is its {number}. A dot (·) is a space.",
            f"Under each is its {number}. A dot (·) is a space.",
            f"Under each is its {number}.",
            "",
        ]
        if not history.steps and len(history.tree.prompts) > 1 and not self.context.presenting:
            keys[:0] = [f"{key} Other texts are kept under Branches." for key in keys[:2]]
        self._count.say(*(f"{count}.  {key}" if count else "" for key in keys))

    def _style_for(self, position: int) -> ChipStyle:
        theme, session = self.theme, self.session
        step = session.history.step_at(position)
        in_focus = position == session.focus
        is_inside = session.view.tab == "inside"  # There, red is the pick and blue is attention.
        lit = in_focus and (step is not None or session.selected is not None or is_inside)
        forced = bool(step and step.pick.forced)
        fill = theme.pick_soft if lit else theme.accent_soft if step else theme.chip
        fill, ink, note = theme.chip if is_inside else fill, theme.ink, ""
        if self._colouring != "plain":
            note = "–"
            if score := session.score_at(position):
                bits = (
                    score.surprisal_bits if self._colouring == "surprisal" else score.entropy_bits
                )
                fill, note = heat(bits / _MOST_BITS), f"{bits:.1f}"
                ink = ink_on(fill)
        elif forced:
            note = "forced"
        highlight = theme.pick if self._colouring == "plain" and not is_inside else theme.ink
        return ChipStyle(
            fill, ink, note, highlight if lit else theme.accent if forced else None, forced
        )

    def _tip(self, position: int) -> str:
        session = self.session
        if position >= len(session.history.context):
            return ""
        token = session.history.context[position]
        lines = [session.vocabulary.label(token), f"Id {token}, position {position:,}"]
        if joined := self.chips.joins.get(position):
            name = unicodedata.name(character := joined[1], "").lower()
            lines.append(f"It finishes the character U+{ord(character):04X} {name}")
        if score := session.score_at(position):
            lines.append(f"The model gave it {percent(score.probability)}, rank {score.rank:,}")
            lines.append(
                f"Surprisal {score.surprisal_bits:.2f} bits, entropy {score.entropy_bits:.2f} bits"
            )
        return "\n".join(
            [*lines, "Click to see what was expected here; double-click to continue from it."]
        )
