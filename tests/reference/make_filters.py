"""Write expected/filters.json and capital_logits.npy: transformers' filters on real logits."""

from typing import Any

import numpy as np
import torch
import transformers
from common import EXPECTED, SMOLLM2, all_logits, entropy_bits, load_model, load_tokenizer, write

# The likeliest next tokens are already in the prompt, so the penalty changes the ranking.
PROMPT = "The capital of the country is a city, and the capital of France is"

OFF = {"temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": 0.0, "repetition_penalty": 1.0}
PROCESSORS = {
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
    "repetition_penalty": transformers.RepetitionPenaltyLogitsProcessor,
}
ORDERS = {
    "transformers": ["repetition_penalty", "temperature", "top_k", "top_p", "min_p"],
    "llama.cpp": ["repetition_penalty", "top_k", "top_p", "min_p", "temperature"],
}
CHANGES = [
    {},
    {"temperature": 0.05},
    {"temperature": 2.0},
    {"top_k": 1},
    {"temperature": 0.8, "top_k": 40},
    {"top_k": 100_000},
    {"top_p": 0.0},
    {"temperature": 0.5, "top_p": 0.9},
    {"temperature": 1.5, "top_p": 0.95},
    {"temperature": 0.7, "min_p": 0.05},
    {"temperature": 2.0, "min_p": 0.01},
    {"repetition_penalty": 1.3},
    {"temperature": 1.2, "repetition_penalty": 0.8},
    {"temperature": 1.4, "top_k": 15, "top_p": 0.8},
    {"temperature": 1.3, "top_p": 0.9, "min_p": 0.002},
    {"temperature": 0.8, "top_k": 40, "top_p": 0.95, "min_p": 0.05, "repetition_penalty": 1.1},
    {"temperature": 1.8, "top_k": 500, "top_p": 0.85, "min_p": 0.02, "repetition_penalty": 2.0},
]


def apply(logits: torch.Tensor, ids: list[int], settings: dict, order: str) -> dict[str, Any]:
    scores = logits.double()[None]
    kept_after = {}
    for name in ORDERS[order]:
        if settings[name] != OFF[name]:
            scores = PROCESSORS[name](settings[name])(torch.tensor([ids]), scores)
        kept_after[name] = int(scores.isfinite().sum())
    kept = int(scores.isfinite().sum())
    probabilities = scores[0].softmax(-1)
    top = scores[0].topk(min(20, kept)).indices
    return {
        "settings": settings,
        "order": order,
        "kept": kept,
        "kept_after": kept_after,
        "top_ids": top,
        "top_probabilities": probabilities[top],
        "entropy_bits": entropy_bits(probabilities),
    }


def main() -> None:
    ids = load_tokenizer(SMOLLM2).encode(PROMPT)
    logits = all_logits(load_model(SMOLLM2), ids)[-1]
    np.save(EXPECTED / "capital_logits.npy", logits.numpy())
    cases = [apply(logits, ids, OFF | change, order) for change in CHANGES for order in ORDERS]
    write("filters.json", {"text": PROMPT, "ids": ids, "cases": cases}, digits=12)


if __name__ == "__main__":
    main()
