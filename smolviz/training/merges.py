"""Learning a tokenizer: join the commonest pair of neighbours, again and again."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from smolviz.model.text.tokenizer import spell_bytes

END_TOKEN = "<|endoftext|>"
MERGES = 126  # With the end token and 256 bytes, as many tokens as the toy has.

# GPT-2's idea of a word. No merge crosses from one to the next.
_WORD = re.compile(r"'(?:[stmd]|re|ve|ll)| ?[^\W\d_]+| ?\d+| ?(?:[^\s\w]|_)+|\s+(?!\S)|\s+")
_SAMPLES, _SAMPLE_LENGTH = 100, 2000  # A long text's pairs are counted in this much of it.


class Merge(NamedTuple):
    """Two tokens that become one, and how often they stood together."""

    left: bytes
    right: bytes
    uses: int


def learn_merges(text: str) -> Iterator[Merge]:
    """It starts from single bytes, so any text in any language can be spelled."""
    stride = max(_SAMPLE_LENGTH, len(text) // _SAMPLES)
    samples = (text[at : at + _SAMPLE_LENGTH] for at in range(0, len(text), stride))
    words = Counter(word.encode() for sample in samples for word in _WORD.findall(sample))
    pieces = [bytes([byte]) for byte in range(256)]
    # Each different word once, with the number of its uses. A pair that ends a word counts for 0.
    tokens = np.fromiter(chain.from_iterable(words), np.intp)
    uses = np.fromiter(
        (count * (at > 1) for word, count in words.items() for at in range(len(word), 0, -1)), float
    )
    for _ in range(MERGES):
        counts = np.bincount(tokens[:-1] * len(pieces) + tokens[1:], uses[:-1], minlength=1)
        if counts.max() < 2:
            return
        left, right = divmod(int(counts.argmax()), len(pieces))
        yield Merge(pieces[left], pieces[right], int(counts.max()))
        if (joined := pieces[left] + pieces[right]) not in pieces:
            pieces.append(joined)
        places = np.flatnonzero((tokens[:-1] == left) & (tokens[1:] == right) & (uses[:-1] > 0))
        # In a run such as aaa the pairs overlap, and every other one is taken.
        run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
        places = places[(places - run_starts) % 2 == 0]
        tokens[places + 1] = pieces.index(joined)
        tokens, uses = np.delete(tokens, places), np.delete(uses, places)


def cut(text: str, merges: Sequence[Merge]) -> list[bytes]:
    """A short text's tokens, by these merges alone."""
    tokens = []
    for word in _WORD.findall(text):
        pieces = [bytes([byte]) for byte in word.encode()]
        for left, right, _ in merges:
            for at in range(len(pieces) - 1):
                if pieces[at : at + 2] == [left, right]:
                    pieces[at : at + 2] = [left + right]
        tokens += pieces
    return tokens


def tokenizer_file(merges: Sequence[Merge]) -> str:
    """As transformers reads it."""
    pieces = dict.fromkeys(
        [*(bytes([byte]) for byte in range(256)), *(each.left + each.right for each in merges)]
    )
    names = [END_TOKEN, *map(spell_bytes, pieces)]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": True,
    }
    file = {
        "version": "1.0",
        "added_tokens": [{"id": 0, "content": END_TOKEN, **flags, "special": True}],
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {
            "type": "BPE",
            "vocab": {name: token for token, name in enumerate(names)},
            "merges": [[spell_bytes(each.left), spell_bytes(each.right)] for each in merges],
        },
    }
    return json.dumps(file, ensure_ascii=False)
