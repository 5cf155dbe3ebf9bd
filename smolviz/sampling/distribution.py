"""A prediction under some settings: the chances that a draw really uses."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from smolviz.sampling import filters
from smolviz.sampling.prediction import Floats, Ids, Prediction, best
from smolviz.sampling.ruler import Ruler
from smolviz.sampling.settings import Settings

Filter = Literal["", "top-k", "top-p", "min-p"]


class FilterResult(NamedTuple):
    """What is left after one filter."""

    name: Filter
    kept: int
    share: float  # of the probability that the first filter saw
    lowest_score: float


class Distribution:
    def __init__(self, prediction: Prediction, context: Sequence[int], settings: Settings) -> None:
        self.prediction = prediction
        self.settings = settings
        self.scores = filters.penalise_repeats(
            prediction.logits, context, settings.repetition_penalty
        )
        self.stages = _run_filters(self.scores, settings)
        self.probabilities = self._final_probabilities()
        self.ruler = Ruler(self.probabilities)

    def _final_probabilities(self) -> Floats:
        temperature = self.settings.temperature
        if temperature > 0 and not self.stages:
            return filters.softmax(self.scores, temperature)
        probabilities = np.zeros(len(self.scores))
        if temperature == 0:
            probabilities[self.scores.argmax()] = 1
        else:
            kept = self._survivors(self.stages[-1])
            probabilities[kept] = filters.softmax(self.scores[kept], temperature)
        return probabilities

    def _survivors(self, stage: FilterResult) -> Ids:
        above = np.flatnonzero(self.scores > stage.lowest_score)
        tied = np.flatnonzero(self.scores == stage.lowest_score)
        return np.concatenate([above, tied[: stage.kept - len(above)]])

    def top(self, count: int) -> Ids:
        """The likeliest tokens, then those with no chance by their logit."""
        by_logit = self.prediction.top(count)
        if self.scores is self.prediction.logits:
            return by_logit  # Only the penalty can change the order.
        likely = best(self.scores, count)
        likely = likely[self.probabilities[likely] > 0]
        return np.concatenate([likely, by_logit[~np.isin(by_logit, likely)]])[:count]

    def removed_by(self, token: int) -> Filter:
        if not self.stages or self.probabilities[token] > 0:
            return ""
        score = self.scores[token]
        for stage in self.stages:
            tied = score == stage.lowest_score
            if score < stage.lowest_score or (tied and token not in self._survivors(stage)):
                return stage.name
        return ""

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


def _run_filters(scores: Floats, settings: Settings) -> list[FilterResult]:
    all_off = (settings.top_k, settings.top_p, settings.min_p) == (0, 1, 0)
    if all_off or settings.temperature == 0:
        return []
    ranked = -np.sort(-scores)
    # The two orders differ here: llama.cpp filters first and applies the temperature last.
    temperature_first = settings.order == "transformers"
    chances = filters.softmax(ranked, settings.temperature if temperature_first else 1)
    stages: list[FilterResult] = []

    def keep(name: Filter, count: int) -> Floats:
        stages.append(
            FilterResult(name, count, float(chances[:count].sum()), float(ranked[count - 1]))
        )
        return chances[:count]

    if settings.top_k > 0:
        chances = keep("top-k", filters.top_k(ranked, settings.top_k, temperature_first))
    if settings.top_p < 1:
        chances = keep("top-p", filters.top_p(chances, settings.top_p))
    if settings.min_p > 0:
        chances = keep("min-p", filters.min_p(chances, settings.min_p))
    return stages
