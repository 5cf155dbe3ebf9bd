"""The question: which token, and rather than which."""

from functools import partial
from typing import get_args

from PySide6.QtWidgets import QMenu

from smolviz.analysis.find import find_tokens
from smolviz.formatting import percent
from smolviz.sampling.parts import switched_off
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
        self._note = Caption(theme, size=13, on_card=False)
        tip = "Switch off just the parts that were off when this token was picked."
        self._as_picked = Button("Use that model", tip, self._use_parts_of_step, "offer")
        self._notes = framed(row(theme, (self._note, 1), self._as_picked, margins=(6, 0, 0, 0)))
        self.setLayout(column(theme, asking, self._notes, self._pages, gap=3))

    def offer_pages(self, wanted: bool) -> None:
        self._pages.setVisible(wanted)

    def _off_at_step(self) -> str | None:
        """The parts that were off for the selected step, if they are not those that are now."""
        session = self.session
        step = None if session.selected is None else session.history.step_at(session.selected)
        return (
            step.pick.settings.off
            if step and step.pick.settings.off != session.settings.off
            else None
        )

    def _use_parts_of_step(self) -> None:
        if (off := self._off_at_step()) is not None:
            self.session.change_settings(off=off)

    def _say_notes(self) -> None:
        session, view, off = self.session, self.session.view, self._off_at_step()
        notes = []
        if off is not None:
            then = (*switched_off(off), "every part on")[0]
            notes.append(f"This token was picked by another model: one with {then}.")
        for typed in filter(None, (view.why, view.rival, view.watch)) if session.model else ():
            assert session.model
            tokens, note, _ = find_tokens(session.model.tokenizer, typed)
            if note:
                notes.append(
                    note
                    + "".join(
                        f". Why takes {session.model.tokenizer.quote(each)}." for each in tokens[:1]
                    )
                )
        self._note.say(" ".join(notes), *notes[:1], colour=self.theme.second)
        self._as_picked.setVisible(off is not None)
        self._notes.setVisible(bool(notes))

    def _likely(self) -> dict[int, str]:
        if not (found := self.bench.why.now.result) or self.bench.why.is_hidden:
            return {}
        top = found.cached.prediction.top(_OFFERED)
        chances = found.cached.prediction.probabilities(top)
        return dict(zip(top.tolist(), map(percent, chances), strict=True))

    def redraw(self) -> None:
        session, why = self.session, self.bench.why
        self._choices.show_chosen(get_args(WhyPage).index(session.view.why_page))
        self._say_notes()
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
