"""The question: which token, and rather than which."""

from functools import partial
from typing import get_args

from PySide6.QtWidgets import QMenu

from smolviz.formatting import percent
from smolviz.session.events import Change
from smolviz.session.examples import WHY_EXAMPLES
from smolviz.session.view import WhyPage
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.tabs.why.chooser import TokenChooser
from smolviz.ui.widgets.buttons import Button, Choices
from smolviz.ui.widgets.layouts import column, framed, row
from smolviz.ui.widgets.text import Caption, label

_OFFERED = 10
_PAGES = (
    ("Which words?", "Leave out each token of the text."),
    ("Which parts?", "Split the score among the parts of the model, and switch them off."),
    ("Where is it decided?", "Borrow states from a second text."),
)


class QuestionPanel(Panel):
    """The two tokens, their chances, the examples, and the pages if there are any."""

    follows = Change.WHY | Change.VIEW | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, session, pages = self.theme, self.session, get_args(WhyPage)
        self._token = TokenChooser(
            session, "why", "The token to explain.", "the usual one", self._likely
        )
        tip = "With a rival, each experiment measures the token against that one alone."
        self._rival = TokenChooser(session, "rival", tip, "any other", self._likely)
        self._chances = Caption(theme, size=13.5, on_card=False)
        examples = Button(
            "Try ▾", "Questions that come out clearly. Your text is kept.", style="quiet"
        )
        menu = QMenu(examples)
        for name, example in WHY_EXAMPLES.items():
            menu.addAction(
                f"{name}:  {example.prompt}", partial(self.bench.why.try_example, example)
            )
        examples.setMenu(menu)
        self._last = Button(
            "Back to the end",
            "Ask about the coming token, not the selected one.",
            partial(session.select, None),
            "quiet",
        )
        self._choices = Choices(_PAGES, lambda index: session.change_view(why_page=pages[index]))
        self._pages = framed(row(theme, *self._choices.buttons, None, gap=2))
        words = label("Why", "heading"), self._token, label("rather than", "heading"), self._rival
        asking = row(theme, *words, (self._chances, 1), self._last, examples, margins=(6, 0, 0, 0))
        self.setLayout(column(theme, asking, self._pages, gap=3))

    def offer_pages(self, wanted: bool) -> None:
        self._pages.setVisible(wanted)

    def _likely(self) -> dict[int, str]:
        if not (found := self.bench.why.now.result) or self.bench.why.is_hidden:
            return {}
        top = found.cached.prediction.top(_OFFERED)
        chances = found.cached.prediction.probabilities(top)
        return dict(zip(top.tolist(), map(percent, chances), strict=True))

    def redraw(self) -> None:
        session, why = self.session, self.bench.why
        self._choices.show_chosen(get_args(WhyPage).index(session.view.why_page))
        self._last.setVisible(session.selected is not None)
        if why.is_hidden or not (found := why.now.result):
            if why.is_hidden:
                self._token.show_token(None)
            self._chances.say("")
            return
        self._token.show_token(found.tokens[0])
        self._rival.show_token((*found.tokens, None)[1])
        chances = " against ".join(
            map(percent, found.cached.prediction.probabilities(found.tokens))
        )
        text = session.vocabulary.text(found.cached.context[-60:])
        wordings = (
            f"after {quoted_end(text, most)}? The model's own chance is {chances}."
            for most in (70, 40, 24, 12)
        )
        self._chances.say(
            *wordings, f"Its own chance: {chances}", chances, "", colour=self.theme.ink
        )
