"""The filters that change scores. They come first, so a token's id is still its index."""

import re

import numpy as np

from smolviz.sampling.filters.survivors import Survivors
from smolviz.sampling.prediction import Floats

# llama.cpp's constants for DRY. It stops counting where a float would overflow.
DRY_BASE, DRY_ALLOWED = 1.75, 2
_LONGEST_MATCH = 160
_BREAKER = re.compile(rb'[\n:"*]')


def repetition_penalty(tokens: Survivors, penalty: float) -> Floats:
    """Lower the score of every token that is already in the text."""
    scores, seen = tokens.scores.astype(np.float64), tokens.text.ids[tokens.text.window_start :]
    scores[seen] = np.where(scores[seen] > 0, scores[seen] / penalty, scores[seen] * penalty)
    return scores


def frequency_penalty(tokens: Survivors, penalty: float) -> Floats:
    """Subtract it for each time that a token was used."""
    scores = tokens.scores.astype(np.float64)
    np.subtract.at(scores, tokens.text.ids[tokens.text.count_start :], penalty)
    return scores


def presence_penalty(tokens: Survivors, penalty: float) -> Floats:
    """Subtract it once from each token that was used."""
    scores = tokens.scores.astype(np.float64)
    scores[tokens.text.ids[tokens.text.count_start :]] -= penalty
    return scores


def dry(tokens: Survivors, multiplier: float) -> Floats:
    """Don't repeat yourself: where the text's end has occurred before, lower what came next."""
    ids, spell = tokens.text.ids, tokens.text.spell
    matched = np.zeros(len(ids), np.intp)  # how many tokens before each equal the text's last ones
    places = np.arange(len(ids))
    for length in range(1, min(_LONGEST_MATCH, len(ids)) + 1):
        if not len(places) or _BREAKER.search(spell(int(ids[-length]))):
            break
        places = places[places >= length]
        places = places[ids[places - length] == ids[-length]]
        matched[places] = length
    scores, repeats = tokens.scores.astype(np.float64), np.flatnonzero(matched >= DRY_ALLOWED)
    repeats = repeats[np.argsort(matched[repeats])]  # Each token's longest match counts.
    for token, length in dict(
        zip(ids[repeats].tolist(), matched[repeats].tolist(), strict=True)
    ).items():
        if not _BREAKER.search(spell(token)):
            scores[token] -= multiplier * DRY_BASE ** (length - DRY_ALLOWED)
    return scores
