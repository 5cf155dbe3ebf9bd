"""The prompt's editor, and all the tokens as chips."""

from functools import partial

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.formatting import counted, percent
from smolviz.sampling.prediction import Floats
from smolviz.session.events import Change
from smolviz.session.examples import EXAMPLES
from smolviz.session.features.inside import attention_shares
from smolviz.session.features.lookahead import Coming
from smolviz.session.view import Colouring
from smolviz.text import check_length
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.shield import shielded
from smolviz.ui.theme.theme import Theme, blend, heat, ink_on
from smolviz.ui.widgets.basics import Button, Caption, Switch, column, described, label, row
from smolviz.ui.widgets.chips import Chip, Chips
from smolviz.ui.widgets.editor import Editor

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
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        theme, y = self._theme, self.height() / 2
        left, step = theme.px(72), theme.px(80) / 20
        theme.face(12).draw(painter, f"{self.colouring} 0", left - theme.px(5), y, theme.muted, 1)
        for index in range(20):
            painter.fillRect(QRectF(left + index * step, y / 2, step + 1, y), heat(index / 19))
        theme.face(12).draw(painter, f"{_MOST_BITS}+ bits", theme.px(158), y, theme.muted)


class PromptPanel(Panel):
    follows = (
        Change.TEXT | Change.SELECTION | Change.SCORES | Change.VIEW | Change.PLAYER | Change.INSIDE
    )

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, session = self.theme, self.session
        self._colouring: Colouring = "plain"
        self._attention: Floats | None = None
        self._strongest = 1.0
        self._shown_selection: int | None = None
        self._count = Caption(theme, size=13)
        self._legend = _Legend(theme)
        tip = "Wrap the prompt in the model's chat template, as a chat app does."
        self._chat = Switch(
            "Chat", tip, lambda on: session.set_prompt(session.history.prompt.text, chat=on)
        )
        examples = Button("Examples ▾", "Prompts that show something.", style="quiet")
        menu = QMenu(examples)
        for name, text in EXAMPLES.items():
            menu.addAction(
                f"{name}:  {text.replace(chr(10), ' ↵ ')}", partial(session.set_prompt, text)
            )
        examples.setMenu(menu)
        tip = "The text that the model continues. Type, paste, or drop a text file."
        self.editor = described(Editor(), "Prompt", tip)
        self.editor.edited.connect(self._edit)
        self.editor.too_long.connect(self._refuse)
        tip = (
            "The text as the model sees it: tokens, each with its id. · is a space and ↵ a new "
            "line."
        )
        self.chips = figure(
            context, Chips(theme, self._style_for), "Tokens", tip, self._captions, self._add_to_menu
        )
        self.chips.tip_for = self._tip
        self.chips.chosen.connect(self._select)
        self.chips.activated.connect(lambda position: session.keep_first(position + 1))
        head = row(
            theme,
            label("Prompt", "title"),
            (self._count, 1),
            self._legend,
            self._chat,
            examples,
            gap=12,
        )
        self.setLayout(column(theme, head, self.editor, self.chips, gap=7, margins=(14, 8, 10, 4)))

    def _edit(self, text: str) -> None:
        self.context.redraws.add(self)  # If the text is refused, this puts the old one back.
        self.session.set_prompt(text, typed=True)

    def _refuse(self, characters: int) -> None:
        model = self.session.model
        check_length(characters, model.engine.context_limit if model else None)

    def _select(self, position: int) -> None:
        self.bench.player.pause()
        self.session.select(position)

    def _add_to_menu(self, menu: QMenu, point: QPoint) -> None:
        if (position := self.chips.index_at(point)) is not None:
            menu.addAction(
                "Continue from this token", partial(self.session.keep_first, position + 1)
            )

    def _captions(self) -> list[str]:
        text, about = caption(self.session)
        if self._attention is not None:
            return [text, f"{about} · colour: attention"]
        plain = self._colouring == "plain"
        return [text, about if plain else f"{about} · colour and number: {self._colouring} in bits"]

    def rehearse(self, coming: Coming) -> None:
        self._count.prepare(self._count_with(len(self.session.history.steps) + 1))
        self.chips.prepare(coming.pick.token)

    def redraw(self) -> None:
        session, history, view = self.session, self.session.history, self.session.view
        self.editor.show_text(history.prompt.text)
        in_surprise = view.tab == "surprise" and view.colour == "plain"
        self._colouring = "surprisal" if in_surprise else view.colour
        findings = self.bench.inside.current
        self._attention = None
        if findings and findings.trace and findings.page == "attention":
            self._attention = attention_shares(findings.trace, view)
            self._strongest = float(self._attention.max()) or 1
        self._legend.setVisible(self._colouring != "plain" and self._attention is None)
        if self._legend.colouring != self._colouring:
            self._legend.colouring = self._colouring
            self._legend.update()
        self._chat.setVisible(bool(session.predictor and session.predictor.model.chat))
        self._chat.setChecked(history.prompt.chat)
        self._fit_to_window()
        self.chips.current = session.focus
        self.chips.show_tokens(session.vocabulary, history.context, len(history.prompt.tokens))
        if session.selected not in (None, self._shown_selection):
            self.chips.reveal(session.focus)
        self._shown_selection = session.selected
        self._say_count()

    def _fit_to_window(self) -> None:
        height = self.window().height() / self.theme.zoom
        reads_chips = self.session.view.tab == "surprise" or self._attention is not None
        self.chips.allow_rows(max(1, int(height - 460) // 145) + (reads_chips and height > 660))
        self.editor.allow_lines(3 if height > 800 else 2 if height > 600 else 1)

    def _count_with(self, steps: int) -> str:
        history = self.session.history
        count = counted(len(history.prompt.tokens), "token") if history.context else ""
        return f"{count} + {steps:,} generated" if steps else count

    def _say_count(self) -> None:
        history, stopped = self.session.history, self.bench.player.stopped_because
        count = self._count_with(len(history.steps))
        news = f"Stopped: {stopped}." if stopped else "" if history.steps else history.prompt.hint
        if not history.steps and not news and len(history.tree.prompts) > 1:
            self._count.say(f"{count}  ·  other texts are kept under Branches")
        else:
            self._count.say(
                "  ·  ".join(filter(None, (count, news))), self.theme.second if news else None
            )

    def _style_for(self, position: int) -> Chip:
        theme, session = self.theme, self.session
        step = session.history.step_at(position)
        in_focus = position == session.focus
        lit = in_focus and (
            step is not None or session.selected is not None or session.view.tab == "inside"
        )
        forced = bool(step and step.pick.forced)
        fill = theme.pick_soft if lit else theme.accent_soft if step else theme.chip
        ink, note = theme.ink, ""
        if self._attention is not None:
            share = float(self._attention[position]) if position < len(self._attention) else None
            fill = (
                theme.card
                if share is None
                else blend(theme.chip, theme.accent, share / self._strongest)
            )
            ink = theme.faint if share is None else ink_on(fill)
            note = " " if share is None else f"{share:.0%}"
        elif self._colouring != "plain":
            note = "–"
            if score := session.history.score_at(position):
                bits = (
                    score.surprisal_bits if self._colouring == "surprisal" else score.entropy_bits
                )
                fill, note = heat(bits / _MOST_BITS), f"{bits:.1f}"
                ink = ink_on(fill)
        elif forced:
            note = "forced"
        highlight = theme.pick if self._colouring == "plain" else theme.ink
        return Chip(fill, ink, note, highlight if lit else theme.accent if forced else None, forced)

    def _tip(self, position: int) -> str:
        session = self.session
        if position >= len(session.history.context):
            return ""
        token = session.history.context[position]
        lines = [session.vocabulary.label(token), f"Id {token}, position {position:,}"]
        if score := session.history.score_at(position):
            lines.append(f"The model gave it {percent(score.probability)}, rank {score.rank:,}")
            lines.append(
                f"Surprisal {score.surprisal_bits:.2f} bits, entropy {score.entropy_bits:.2f} bits"
            )
        return "\n".join(
            [*lines, "Click to see what was expected here; double-click to continue from it."]
        )
