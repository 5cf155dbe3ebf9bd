"""Answering a page's question, and asking the model for the right answer."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from smolviz.analysis.compare.answers import Answer, answer, spaced
from smolviz.analysis.find import find_tokens, one_token
from smolviz.analysis.generate import generate
from smolviz.analysis.predictor import Predictor, distribution_of
from smolviz.errors import SmolvizError
from smolviz.formatting import percent
from smolviz.model.files.names import canonical, title_of
from smolviz.sampling.records import Pick
from smolviz.session.events import Change
from smolviz.session.history.workspace import Response
from smolviz.session.saving.documents import Documents
from smolviz.session.saving.lesson.file import Page
from smolviz.session.saving.lesson.question import OF_A_TOKEN, Question, number_in
from smolviz.session.session import Session
from smolviz.session.threads.inquiry import Inquiry


class Solution(NamedTuple):
    """The model's answer, and a sentence that gives it."""

    answer: str
    said: str


def solve(whole: Predictor, page: Page, guess: str) -> Iterator[object]:
    """On the page as it opens, whatever the student has changed since."""
    question, predictor, opening = page.question, whole.without(page.settings.off), page.opening()
    assert question
    model, tokenizer = predictor.model, predictor.model.tokenizer
    if max(page.force, default=0) >= tokenizer.size:
        raise SmolvizError(f"This page forces a token that {model.title} does not have.")
    context = model.encode(page.prompt, page.chat, opening.conversation).tokens + page.force
    if not context:
        raise SmolvizError("This page has no text to ask the model about.")
    numbers = range(len(page.force), len(page.force) + page.steps)
    for item in generate(predictor, context, page.settings, numbers, keep=1):
        context += (item.token,) if isinstance(item, Pick) else ()
        yield None
    if question.measure == "likeliest":
        found: dict[str, Answer] = {}
        for choice in question.choices:
            for part in answer(model, "", context, spaced(choice, tokenizer.text(context[-4:]))):
                found |= {choice: part} if isinstance(part, Answer) else {}
                yield None
        best = max(found, key=lambda choice: found[choice].probability)
        yield Solution(
            best,
            "The model gives "
            + ", ".join(f"“{choice}” {each.whole()}" for choice, each in found.items())
            + ".",
        )
        return
    cached = yield from predictor.predict(context)
    now = distribution_of(cached, page.settings, numbers.stop).over_many_draws()

    def standing(token: int) -> str:
        return (
            f"{tokenizer.quote(token)} has rank {cached.prediction.rank(token):,}, with "
            f"{percent(float(now.probabilities[token]))}."
        )

    if question.kind == "prediction":
        top, guessed = int(now.top(1)[0]), find_tokens(tokenizer, guess).tokens[:1]
        said = (
            f"The favourite is {tokenizer.quote(top)}, with "
            f"{percent(float(now.probabilities[top]))}."
        )
        yield Solution(
            tokenizer.label(top),
            " ".join([said, *(standing(each) for each in guessed if each != top)]),
        )
    elif question.measure in OF_A_TOKEN:
        token = one_token(
            tokenizer, spaced(question.token, tokenizer.text(context[-4:])), "The question's token"
        )
        value = (
            np.format_float_positional(100 * now.probabilities[token], 3, False, False, "-")
            if question.measure == "chance"
            else cached.prediction.rank(token)
        )
        yield Solution(str(value), standing(token))
    else:
        count = len(context) if question.measure == "tokens" else int((now.probabilities > 0).sum())
        yield Solution(str(count), f"The answer: {count:,}.")


class Questions:
    """The open page's question. The response is kept in that page's workspace."""

    def __init__(self, session: Session, documents: Documents) -> None:
        self.solution: Inquiry[Solution] = Inquiry(session.worker, "question", self._keep)
        self.refusal = ""
        self._session = session
        self._documents = documents
        self._solving = session.workspace
        session.listen(Change.MODEL | Change.RESPONSE, self._ask)
        session.listen(Change.VIEW, self._note_a_look)

    @property
    def _page(self) -> Page | None:
        contents = self._documents.current.contents
        return contents.lesson.pages[contents.page] if contents.lesson else None

    @property
    def question(self) -> Question | None:
        return self._page.question if self._page else None

    @property
    def response(self) -> Response:
        return self._session.workspace.response

    @property
    def can_reveal(self) -> bool:
        question = self.question
        has_answer = question and (
            question.is_live or question.answer != "" or question.explanation
        )
        return bool(question and has_answer and question.check and self.response.first is None)

    def respond(self, given: str) -> None:
        self._change(given=given)

    def check(self) -> None:
        question, given = self.question, self.response.given
        if not (question and self.can_reveal):
            return
        try:
            if given and question.kind == "number":
                number_in(given)
        except SmolvizError:
            self.refusal = f"“{given}” is not a number."
            self._session.emit(Change.LESSON)
            return
        self._change(first=given)
        self._session.reveal()

    def feedback(self) -> tuple[bool | None, str]:
        """Whether the answer is right, and what there is to say."""
        question, page, (given, first, live) = self.question, self._page, self.response
        if not (question and page):
            return None, ""
        if (
            (problem := question.mistake() or self.solution.problem or self.refusal)
            or first is None
            or not question.check
        ):
            return None, problem
        if question.is_live and not (self.solution.result or live):
            is_coming = self.solution.running or self._session.models.loading
            return None, "Asking the model…" if is_coming else f"This needs {title_of(page.model)}."
        expected = question.expected(live)
        said = (
            expected
            if question.kind == "words" or not expected
            else f"The answer: {expected.rstrip('.')}."
        )
        is_right = question.is_right(first, live) if first else None
        said = self.solution.result.said if self.solution.result else "" if is_right else said
        if given != first:
            said += (
                f" What counts is your first answer, “{first}”."
                if first
                else " You had given no answer."
            )
        return is_right, said

    def _note_a_look(self) -> None:
        """Showing the hidden bars shows a prediction's answer."""
        page, question = self._page, self.question
        is_shown = page and page.view.guess_first and not self._session.hidden
        if is_shown and question and question.kind == "prediction" and self.response.first is None:
            self._change(first=self.response.given)

    def _change(self, **values: str) -> None:
        self.refusal = ""
        self._session.workspace.response = self.response._replace(**values)
        self._session.emit(Change.RESPONSE)

    def _ask(self) -> None:
        """The model's answer is kept beside the student's, so marking needs no model."""
        session, page, question = self._session, self._page, self.question
        predictor, job = session.models.predictor, None
        if session.workspace is not self._solving:
            self._solving, self.refusal = session.workspace, ""
            self.solution.ask(None)
        if (
            page
            and question
            and question.is_live
            and predictor
            and not question.mistake()
            and predictor.model.name == canonical(page.model)
        ):
            job = partial(
                solve,
                predictor,
                page,
                (self.response.first or "") * (question.kind == "prediction"),
            )
        self.solution.ask(job, keep=True)
        if (found := self.solution.result) and self.response[:2] != Response()[:2]:
            session.workspace.response = self.response._replace(from_model=found.answer)

    def _keep(self) -> None:
        self._session.emit(Change.RESPONSE)
