"""A page's question, and whether an answer to it is right."""

from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct

from smolviz.errors import SmolvizError
from smolviz.parsing import parse_number

Words = Annotated[str, Meta(max_length=10_000)]
Short = Annotated[str, Meta(max_length=200)]
Kind = Literal["prediction", "choice", "number", "words"]
# What the model is asked, on the page as it opens. A prediction is always its favourite.
Measure = Literal["", "tokens", "chance", "rank", "kept", "likeliest"]
MEASURES: dict[Kind, tuple[Measure, ...]] = {
    "number": ("tokens", "chance", "rank", "kept"),
    "choice": ("likeliest",),
}
OF_A_TOKEN = "chance", "rank"
MOST_CHOICES = 8


def number_in(typed: str) -> float:
    return parse_number(typed.strip().rstrip("% "), "The answer", (-1e15, 1e15), whole=False)


def _readings(typed: str) -> set[float]:
    """1,000 is one, or a thousand. A student gets the benefit of the doubt."""
    found = set()
    for whole in (False, True):
        with suppress(SmolvizError):
            found.add(parse_number(typed.strip().rstrip("% "), "", (-1e15, 1e15), whole=whole))
    return found


def _word(typed: str) -> str:
    return typed.replace("·", " ").strip().casefold()


class Question(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Its right answer is written down, or comes from the model."""

    kind: Kind
    text: Words
    choices: Annotated[tuple[Short, ...], Meta(max_length=MOST_CHOICES)] = ()
    answer: Words | int | float = ""
    measure: Measure = ""
    token: Short = ""
    tolerance: Annotated[float, Meta(ge=0, le=1e15)] = 0
    explanation: Words = ""
    check: bool = True  # whether the student may see the answer

    @property
    def is_live(self) -> bool:
        return self.kind == "prediction" or bool(self.measure)

    def mistake(self) -> str:
        """What keeps it from being marked."""
        answer = str(self.answer)
        if self.measure and self.measure not in MEASURES.get(self.kind, ()):
            return f"A {self.kind} question cannot measure {self.measure}."
        if self.measure in OF_A_TOKEN and not self.token:
            return f"The question names no token to measure the {self.measure} of."
        if self.kind == "choice" and len(self.choices) < 2:
            return "A choice needs two options or more."
        if self.kind == "choice" and answer and answer not in self.choices:
            return f"The answer “{answer}” is not one of the choices."
        if self.kind == "number" and answer and not _readings(answer):
            return f"The answer “{answer}” is not a number."
        return ""

    def expected(self, from_model: str) -> str:
        return from_model if self.is_live else str(self.answer)

    def is_right(self, given: str, from_model: str) -> bool | None:
        """None if it is left to a person."""
        expected = self.expected(from_model)
        if self.kind == "words" or not expected or self.mistake():
            return None
        if self.kind == "prediction":
            return _word(given) == _word(expected) and bool(given)
        if self.kind == "choice":
            return given == expected
        # A chance is rounded here and in the window, and either figure must count.
        room = max(self.tolerance, 0.1 * (self.measure == "chance")) + 1e-9
        return any(
            abs(one - other) <= room for one in _readings(given) for other in _readings(expected)
        )
