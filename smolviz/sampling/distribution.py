"""A prediction under some settings: the chances that a draw really uses."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from smolviz.sampling.filters.bias import BAN
from smolviz.sampling.filters.survivors import Mask, Spelling, Survivors, Text
from smolviz.sampling.filters.table import Filter
from smolviz.sampling.prediction import Ids, Prediction, best
from smolviz.sampling.rolls import xtc_roll_for
from smolviz.sampling.ruler import Ruler
from smolviz.sampling.settings import Settings

BANNED = "ban"


class FilterResult(NamedTuple):
    """What is left after a filter that cuts."""

    name: str
    kept: Ids  # in ascending order
    share: float  # of the probability that the first of them saw


class Stage(NamedTuple):
    """One link of the chain, and the tokens as it left them."""

    name: str
    value: float | None
    tokens: Survivors


class Distribution:
    """Scores through the bias, the penalties, the filters that cut and the temperature.

    The last `number` tokens of the context were generated. DRY needs to `spell` tokens.
    """

    def __init__(
        self,
        prediction: Prediction,
        context: Sequence[int],
        settings: Settings,
        number: int = 0,
        spell: Spelling = lambda _: b"",
    ) -> None:
        self.prediction = prediction
        self.settings = settings
        self.number = number
        self.stages = [Stage("the model's own", None, self._start(context, spell))]
        self.cuts: list[FilterResult] = []
        self._penalise()
        self.scores = self._last.scores
        self._cut()
        self.probabilities = self._last.probabilities
        if len(self._last.ids) < len(self.scores):
            self.probabilities = np.zeros(len(self.scores))
            self.probabilities[self._last.ids] = self._last.probabilities
        self.ruler = Ruler(self.probabilities)

    @property
    def _last(self) -> Survivors:
        return self.stages[-1].tokens

    def _start(self, context: Sequence[int], spell: Spelling) -> Survivors:
        settings, logits = self.settings, self.prediction.logits
        window = settings.penalty_last_n
        start = max(0, len(context) - window) if window >= 0 else 0
        # vLLM counts only what was generated.
        counted = max(start, len(context) - self.number) if settings.order == "vllm" else start
        return Survivors(
            _all_ids(len(logits)),
            logits,
            Text(context, spell, start, counted),
            settings.order != "llama.cpp",
            xtc_roll_for(settings.seed, self.number) if settings.xtc_probability else 1,
            settings.xtc_threshold,
        )

    def _add(self, name: str, value: float | None, **changes: Any) -> None:
        self.stages.append(Stage(name, value, replace(self._last, **changes)))

    def _bias(self) -> dict[int, float]:
        size = len(self.prediction.logits)
        return {token: value for token, value in self.settings.bias.items() if token < size}

    def _penalise(self) -> None:
        if added := {token: value for token, value in self._bias().items() if value != BAN}:
            scores = self._last.scores.astype(np.float64)
            scores[list(added)] += list(added.values())
            self._add("logit bias", None, scores=scores)
        for link in self.settings.chain():
            if isinstance(link, Filter) and link.is_penalty and link.apply:
                value = self.settings.value_of(link)
                self._add(link.name, value, scores=link.apply(self._last, value))

    def _cut(self) -> None:
        banned = [token for token, value in self._bias().items() if value == BAN]
        if 0 < len(banned) < len(self.scores):
            allowed = np.ones(len(self.scores), bool)
            allowed[banned] = False
            self._keep(BANNED, None, allowed)
        for link in self.settings.chain():
            value = self.settings.value_of(link)
            if isinstance(link, Filter):
                if link.apply and not link.is_penalty:
                    self._keep(link.name, value, link.apply(self._last, value))
            elif value:
                self._add("temperature", value, temperature=value)
            else:
                top = [self._last.scores.argmax()]
                self._add("temperature", 0, ids=self._last.ids[top], scores=self._last.scores[top])
                return

    def _keep(self, name: str, value: float | None, mask: Mask) -> None:
        tokens, share = self._last, self.cuts[-1].share if self.cuts else 1.0
        if mask.all():
            self.stages.append(Stage(name, value, tokens))
        else:
            share *= float(tokens.probabilities[mask].sum())
            self._add(name, value, ids=tokens.ids[mask], scores=tokens.scores[mask])
        self.cuts.append(FilterResult(name, self._last.ids, share))

    def over_many_draws(self) -> Distribution:
        """Each has its own roll for XTC, so their chances are a blend of XTC on and off."""
        share, text = self.settings.xtc_probability, self._last.text
        if share in (0, 1):
            return self
        blend, cut = (
            Distribution(
                self.prediction,
                text.tokens,
                structs.replace(self.settings, xtc_probability=each),
                self.number,
                text.spell,
            )
            for each in (0, 1)
        )
        blend.probabilities = np.minimum(
            (1 - share) * blend.probabilities + share * cut.probabilities, 1
        )
        blend.ruler = Ruler(blend.probabilities)
        return blend

    def top(self, count: int) -> Ids:
        """The likeliest tokens, then those with no chance by their logit."""
        by_logit = self.prediction.top(count)
        if not self.cuts and self.scores is self.prediction.logits:
            return by_logit
        likely = self._last.ids[best(self._last.scores, count)]
        likely = likely[self.probabilities[likely] > 0]
        return np.concatenate([likely, by_logit[~np.isin(by_logit, likely)]])[:count]

    def removed_by(self, token: int) -> str:
        """The name of the filter that cut this token, if one did."""
        for name, kept, _ in self.cuts if not self.probabilities[token] else ():
            if kept[min(int(kept.searchsorted(token)), len(kept) - 1)] != token:
                return name
        return ""

    def penalised(self, tokens: Ids) -> list[int]:
        """Those of these tokens whose score a penalty or a bias has changed."""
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


@cache
def _all_ids(count: int) -> Ids:
    return np.arange(count)
