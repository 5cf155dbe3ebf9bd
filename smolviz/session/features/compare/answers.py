"""The table of wordings against answers, and the chance of the whole word that Find was given."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from smolviz.analysis.compare.answers import Answer, answer, spaced
from smolviz.errors import SmolvizError
from smolviz.model.engines.engine import Context
from smolviz.model.text.conversation import Conversation
from smolviz.session.events import Change
from smolviz.session.features.compare.second import Compare
from smolviz.session.session import Session
from smolviz.session.threads.inquiry import Inquiry

if TYPE_CHECKING:
    from smolviz.model.model import Model

MOST_LINES = 12
type Grid = list[list[Answer]]  # a row for each wording and model


def _lines(text: str) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(
            line.replace("↵", "\n").replace("·", " ") for line in text.split("\n") if line.strip()
        )
    )


def _grid(
    models: tuple[Model, ...],
    wordings: tuple[str, ...],
    answers: tuple[str, ...],
    chat: Conversation | None,
    context: Context,
) -> Iterator[Grid | None]:
    """With no wordings, the answers follow the first model's `context`."""
    if max(len(wordings), len(answers)) > MOST_LINES:
        raise SmolvizError(f"There can be at most {MOST_LINES} wordings, and as many answers.")
    grid: Grid = []
    for wording in wordings or [None]:
        for model in models:
            if wording is None:
                text = models[0].text_for(context)
                tokens = context if model is models[0] else model.encode(text).tokens
            else:
                text, tokens = (
                    wording,
                    model.encode(wording, chat is not None, chat or Conversation()).tokens,
                )
            before, row = model.tokenizer.text(tokens[-4:]), []
            for each in answers:
                for item in answer(model, text, tokens, spaced(each, before)):
                    row += [item] if isinstance(item, Answer) else []
                    yield None
            yield (grid := [*grid, row])


class Answers:
    """Each is worked out only while it is on view."""

    def __init__(self, session: Session, compare: Compare) -> None:
        self.grid: Inquiry[Grid] = Inquiry(
            session.worker, "answers", partial(session.emit, Change.COMPARE)
        )
        self.word: Inquiry[Answer] = Inquiry(
            session.worker, "word", partial(session.emit, Change.WORD)
        )
        self._session = session
        self._compare = compare
        session.listen(Change.TEXT | Change.VIEW | Change.COMPARE, self._ask)

    def show_example(self) -> None:
        wordings = (
            "The capital of France is",
            "France's capital is called",
            "Q: What is the capital of France?↵A:",
        )
        self._session.change_view(
            wordings="\n".join(wordings), answers="Paris\nthe city of Paris\nMarseille"
        )

    def _ask(self) -> None:
        session, view, history = self._session, self._session.view, self._session.history
        model, word = session.predictor.model if session.predictor else None, session.found.word
        self.word.ask(
            partial(answer, model, "", history.context, word)
            if model and word and history.context
            else None
        )
        job, answers = None, _lines(view.answers)
        if (
            model
            and answers
            and (history.context or view.wordings.strip())
            and (view.tab, view.compare_page) == ("compare", "answers")
        ):
            second = self._compare.slot.model if self._compare.both_answer else None
            chat = history.prompt.conversation if history.prompt.chat else None
            job = partial(
                _grid,
                (model, second) if second else (model,),
                _lines(view.wordings),
                answers,
                chat,
                history.context,
            )
        self.grid.ask(job, keep=True)
