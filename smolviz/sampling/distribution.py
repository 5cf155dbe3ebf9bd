"""A prediction under some settings: the chances that a draw really uses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smolviz.sampling.filters import Survivors
from smolviz.sampling.prediction import Floats, Ids, Prediction, best, softmax
from smolviz.sampling.ruler import Ruler
from smolviz.sampling.settings import Settings


class FilterResult(NamedTuple):
    """What is left after a filter that cuts."""

    name: str
    kept: Ids  # in ascending order
    share: float  # of the probability that the first of them saw


class Distribution:
    """Scores through the penalties, the filters that cut, the temperature and the softmax."""

    def __init__(self, prediction: Prediction, context: Sequence[int], settings: Settings) -> None:
        self.prediction = prediction
        self.settings = settings
        # The two orders differ here: llama.cpp filters first and applies the temperature last.
        is_transformers = settings.order == "transformers"
        temperature = settings.temperature if is_transformers else 1
        logits, active = prediction.logits, settings.active_filters()
        tokens = Survivors(np.arange(len(logits)), logits, context, temperature, is_transformers)

        for each in active:
            if each.is_penalty:
                tokens = replace(tokens, scores=each.apply(tokens, settings.value_of(each)))
        self.scores = tokens.scores

        self.cuts: list[FilterResult] = []
        share = 1.0
        for each in active:
            if not each.is_penalty and settings.temperature > 0:
                mask = each.apply(tokens, settings.value_of(each))
                share *= 1.0 if mask.all() else float(tokens.probabilities[mask].sum())
                tokens = replace(tokens, ids=tokens.ids[mask], scores=tokens.scores[mask])
                self.cuts.append(FilterResult(each.name, tokens.ids, share))

        self._survivors = tokens if self.cuts else None
        self.probabilities = self._final_probabilities()
        self.ruler = Ruler(self.probabilities)

    def _final_probabilities(self) -> Floats:
        temperature, kept = self.settings.temperature, self._survivors
        if temperature > 0 and not kept:
            return softmax(self.scores, temperature)
        probabilities = np.zeros(len(self.scores))
        if kept:
            probabilities[kept.ids] = softmax(kept.scores, temperature)
        else:
            probabilities[self.scores.argmax()] = 1
        return probabilities

    def top(self, count: int) -> Ids:
        """The likeliest tokens, then those with no chance by their logit."""
        by_logit, kept = self.prediction.top(count), self._survivors
        if not kept and self.scores is self.prediction.logits:
            return by_logit
        likely = kept.ids[best(kept.scores, count)] if kept else best(self.scores, count)
        likely = likely[self.probabilities[likely] > 0]
        return np.concatenate([likely, by_logit[~np.isin(by_logit, likely)]])[:count]

    def removed_by(self, token: int) -> str:
        """The name of the filter that cut this token, if one did."""
        for name, kept, _ in self.cuts if not self.probabilities[token] else ():
            if kept[min(int(kept.searchsorted(token)), len(kept) - 1)] != token:
                return name
        return ""

    def penalised(self, tokens: Ids) -> list[int]:
        """Those of these tokens whose score a penalty has changed."""
        changed: list[int] = tokens[self.scores[tokens] != self.prediction.logits[tokens]].tolist()
        return changed

    @property
    def log_total(self) -> float:
        """The log of the sum of e^(score / temperature) over the tokens kept."""
        best = int(self.probabilities.argmax())
        scaled = float(self.scores[best]) / self.settings.temperature
        return scaled - math.log(self.probabilities[best])

    @cached_property
    def entropy_bits(self) -> float:
        """The mean of -log(chance), where log(chance) is score / temperature - log_total."""
        best = int(self.probabilities.argmax())
        if self.probabilities[best] == 1:
            return 0.0
        gaps = np.subtract(self.scores, self.scores[best], dtype=np.float64)
        mean_gap = float(self.probabilities @ gaps) / self.settings.temperature
        return -(mean_gap + math.log(self.probabilities[best])) / math.log(2)
