"""A chat as its messages, each of which can be edited."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QMenu

from smolviz.model.text.conversation import parse_messages, to_json
from smolviz.session.events import Change
from smolviz.session.notices import CURRENT_TEXT
from smolviz.text import check_length
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import column, framed, row, scrolling
from smolviz.ui.widgets.text import described, label

_AT_ONCE = 12  # earlier turns, since each needs its own text box
_ROLES = {"user": "You", "assistant": "The model"}


class _Turn(QFrame):
    def __init__(
        self, panel: Panel, name: str, placeholder: str, tip: str, edit: Callable[[str], object]
    ) -> None:
        def use(text: str) -> None:
            panel.redraw_soon()  # If the text is refused, this puts the old one back.
            edit(text)

        super().__init__()
        self.role = label(name, "muted")
        self.editor = described(Editor("message", placeholder), name, tip)
        self.editor.allow_lines(60)
        self.editor.edited.connect(use)
        self.editor.too_long.connect(check_length)
        self.head = row(panel.theme, self.role, None)
        self.setLayout(column(panel.theme, self.head, self.editor, gap=1))


class ConversationPanel(Panel):
    """The turns so far, over the box for the next message."""

    follows = Change.TEXT | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, chat, session = self.theme, self.bench.chat, self.session
        self._most, self._first, self._length = _AT_ONCE, 0, (0, 0)
        tip = "It comes before the conversation. Left empty, the template may use one of its own."
        self._system = _Turn(self, "System message", "The template's own", tip, chat.edit_system)
        self._more = Button(
            "Show earlier turns", "Show some more of them.", self._show_more, "quiet"
        )
        self._turns: list[tuple[_Turn, Button]] = []
        self._earlier = column(theme, gap=5)
        self._last = _Turn(
            self,
            "You",
            "Your message",
            "This is the prompt.",
            partial(session.set_prompt, typed=True),
        )
        self._prefill = _Turn(
            self,
            "The model's reply",
            "Begin it for the model, if you like",
            "The model goes on from these words.",
            chat.edit_prefill,
        )
        self._reply = described(
            label("", "reply", wrap=True), "Reply", "What the model has written."
        )
        self._reply.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = self._system, self._more, self._earlier, self._last, self._prefill, self._reply
        self._scroll = scrolling(framed(column(theme, *parts, None, gap=5, margins=(5, 0, 5, 2))))
        self._follow = False
        self._scroll.verticalScrollBar().rangeChanged.connect(self._scroll_down)
        tip = "Enter sends it, after the reply so far. Shift+Enter makes a new line."
        self._message = described(
            Editor("message", "Next message…", self._send), "Next message", tip
        )
        self._message.edited.connect(lambda text: session.change_view(message=text))
        self._message.too_long.connect(check_length)
        options = Button(
            "More ▾", "Start again, or trade the messages with another program.", style="quiet"
        )
        options.setMenu(menu := QMenu(options))
        menu.addAction("Start a new conversation", chat.start_over)
        menu.addAction("Paste a list of messages", self._paste)
        menu.addAction("Open a list of messages…", context.actions["open"].trigger)
        menu.addAction(
            "Copy as a list of messages",
            lambda: QGuiApplication.clipboard().setText(to_json(chat.messages())),
        )
        foot = row(theme, options, None, Button("Send", tip, self._send, "offer"))
        below = column(theme, self._message, foot, gap=3, margins=(5, 0, 5, 6))
        self.setLayout(column(theme, (self._scroll, 1), below, gap=4))

    def _send(self) -> None:
        with self.session.notices.attempt(CURRENT_TEXT):
            self.bench.chat.send()

    def _paste(self) -> None:
        with self.session.notices.attempt(CURRENT_TEXT):
            self.session.set_conversation(
                *parse_messages(QGuiApplication.clipboard().text(), "The clipboard's text")
            )

    def _show_more(self) -> None:
        self._most += _AT_ONCE
        self._follow = False
        self.redraw_soon()

    def _scroll_down(self, _low: int, high: int) -> None:
        if self._follow:
            self._scroll.verticalScrollBar().setValue(high)

    def _add_turn(self) -> None:
        at, chat = len(self._turns), self.bench.chat
        tip = "Editing it makes a branch, and the old conversation stays under Branches."
        turn = _Turn(self, "", "", tip, lambda text: chat.edit_turn(self._first + at, text))
        tip = "Go back to this message. What came after is kept under Branches."
        again = Button("Ask again", tip, lambda: chat.ask_again(self._first + at), "quiet")
        turn.head.addWidget(again)
        self._earlier.addWidget(turn)
        self._turns.append((turn, again))

    def redraw(self) -> None:
        history, chat = self.session.history, self.bench.chat
        around, skipped = chat.conversation, chat.conversation.system is not None
        self._first = max(skipped, len(around.earlier) - self._most)
        shown = around.earlier[self._first :]
        self._more.setVisible(self._first > skipped)
        while len(self._turns) < len(shown):
            self._add_turn()
        for at, (turn, again) in enumerate(self._turns):
            turn.setVisible(at < len(shown))
            for message in shown[at : at + 1]:
                turn.role.setText(_ROLES.get(message.role, message.role[:20]))
                turn.editor.setAccessibleName(f"Message {self._first + at + 1}")
                turn.editor.show_text(message.content)
                again.setVisible(message.role == "user")
        self._system.editor.show_text(around.system or "")
        self._last.editor.show_text(history.prompt.text)
        self._prefill.editor.show_text(around.prefill)
        self._prefill.editor.setVisible(bool(around.prefill) or not history.steps)
        self._reply.setText(
            chat.generated or ("(nothing)" if history.steps else "Press Play or Step.")
        )
        self._message.show_text(self.session.view.message)
        # It follows the reply as it grows, but stays still while a turn is edited.
        if (length := (len(shown), len(history.steps))) != self._length:
            self._length, self._follow = (
                length,
                not self._scroll.isAncestorOf(self.window().focusWidget() or self),
            )
            self._scroll_down(0, self._scroll.verticalScrollBar().maximum())
        elif self._scroll.isAncestorOf(self.window().focusWidget() or self):
            self._follow = False
