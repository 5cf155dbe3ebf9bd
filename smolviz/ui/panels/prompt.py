"""The prompt's editor, with its Chat switch and the examples."""

from functools import partial

from PySide6.QtWidgets import QMenu

from smolviz.session.events import Change
from smolviz.session.examples import EXAMPLES
from smolviz.text import check_length
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button, Switch
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import row
from smolviz.ui.widgets.text import described


class PromptPanel(Panel):
    """It stands over the chips or, in a tab that needs the room, in the toolbar."""

    follows = Change.TEXT | Change.MODEL

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        session = self.session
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
        self.editor = described(
            Editor("prompt", "Type a few words for the model to continue"), "Prompt", tip
        )
        self.editor.edited.connect(self._edit)
        self.editor.too_long.connect(self._refuse)
        self.setLayout(row(self.theme, (self.editor, 1), self._chat, examples, gap=6))

    def _edit(self, text: str) -> None:
        self.redraw_soon()  # If the text is refused, this puts the old one back.
        self.session.set_prompt(text, typed=True)

    def _refuse(self, characters: int) -> None:
        model = self.session.model
        check_length(characters, model.engine.context_limit if model else None)

    def redraw(self) -> None:
        session, prompt = self.session, self.session.history.prompt
        self.editor.allow_lines(3 if self.window_size.height() > 800 else 2)
        self.editor.show_text(prompt.text)
        self._chat.setVisible(bool(session.predictor and session.predictor.model.chat))
        self._chat.setChecked(prompt.chat)
