"""Cutting a text into a few pieces that can each be left out."""

from itertools import pairwise

from smolviz.model.engines.engine import Context
from smolviz.model.text.vocabulary import Vocabulary

type Span = tuple[int, int]  # its first position, and the one after its last

MOST_SPANS = 24
_ENDINGS = tuple(
    ending.encode() for ending in (*".!?\n。！？", '."', '?"', '!"', ".'", "?'", "!'", ".”")
)
_TITLES = b"Dr Mr Mrs Ms Prof St".split()


def split(vocabulary: Vocabulary, context: Context, span: Span) -> tuple[str, tuple[Span, ...]]:
    """The finest of tokens, words, sentences and passages of which there are few enough."""
    start, end = span
    inner = range(start + 1, end)
    data = {at: vocabulary.piece(context[at]).data for at in range(start, end)}
    words = [at for at in inner if data[at][:1].isspace() or data[at - 1][-1:].isspace()]

    def ends_sentence(at: int) -> bool:
        is_title = data[at] == b"." and data.get(at - 1, b"").strip() in _TITLES
        return data[at].endswith(_ENDINGS) and not is_title

    sentences = [at for at in words if data[at].strip() and ends_sentence(at - 1)]
    for unit, cuts in {"token": inner, "word": words, "sentence": sentences}.items():
        if 0 < len(cuts) < MOST_SPANS:
            return unit, tuple(pairwise([start, *cuts, end]))
    many = sentences or words or inner
    size = -(-(len(many) + 1) // MOST_SPANS)
    return "passage", tuple(pairwise([start, *many[size - 1 :: size], end]))
