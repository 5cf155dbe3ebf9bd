"""Write expected/score.json: surprisals in overlapping windows, KL divergences, whole answers."""

import math
from typing import Any

import torch
from common import HERE, SMOLLM2, TOY, all_logits, load_model, load_tokenizer, write
from torch import Tensor

TEXT = (HERE.parents[1] / "resources" / "texts" / "alice.txt").read_text("utf-8")[5000:5400]
WINDOW = 32


def log_chances(model: Any, ids: list[int], window: int) -> Tensor:
    """A row for each token after the first, from a pass of its own."""
    half, rows = window // 2, []
    for position in range(1, len(ids)):
        first = max(0, (position // half - 1) * half)
        rows.append(all_logits(model, ids[first:position])[-1].double().log_softmax(-1))
    return torch.stack(rows) / math.log(2)


def bits(rows: Tensor, ids: list[int]) -> Tensor:
    return -rows[range(len(rows)), ids[1:]]


def main() -> None:
    ids = load_tokenizer(TOY / "trained")(TEXT).input_ids
    first, second = (log_chances(load_model(TOY / n), ids, WINDOW) for n in ("trained", "early"))
    model, tokenizer = load_model(SMOLLM2), load_tokenizer(SMOLLM2)
    answers, wording = {}, tokenizer("The capital of France is").input_ids
    for answer in (" Paris", " the city of Paris", " Marseille"):
        whole = wording + tokenizer(answer).input_ids
        answers[answer] = 2 ** -bits(log_chances(model, whole, 1000), whole)[len(wording) - 1 :]
    own = torch.tensor([tokenizer(TEXT).input_ids])
    write(
        "score.json",
        {
            "text": TEXT,
            "window": WINDOW,
            "ids": ids,
            "bits": bits(first, ids),
            "other_bits": bits(second, ids),
            "kl_bits": (first.exp2() * (first - second)).sum(1),
            "agree": (first.argmax(1) == second.argmax(1)).int(),
            "answers": answers,
            "smollm2_loss": model(own, labels=own).loss.item(),
        },
    )


if __name__ == "__main__":
    main()
