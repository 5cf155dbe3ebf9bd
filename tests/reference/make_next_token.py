"""Write expected/next_token.json: what each model predicts after varied prompts."""

import math
import random
from typing import Any

import torch
from common import (
    GPT2,
    REVISIONS,
    SMOLLM2,
    TOY,
    all_logits,
    entropy_bits,
    load_model,
    load_tokenizer,
    write,
)

PROMPTS = {
    "capital": "The capital of France is",
    "one_token": "A",
    "story": "Once the rain had stopped, the old ferryman untied his boat and",
    "lines": "Things to pack:\n- a warm coat\n- two pairs of socks\n-",
    "dialogue": "'Where are you going?' said Alice.\n\n'To the café,' said the",
}
AWKWARD_PROMPTS = {
    "code": "def mean(values):\n    total = 0\n\tfor value in values:\n        total +=",
    "emoji": "We won the match 😊🎉 and",
    "arabic": "مرحبا، كيف حالك",
    "cjk": "東京は日本の",
    "special_token": "a<|endoftext|>b",
    "start_token": "<|endoftext|>",
    "digits": "In 1987 the shop sold 12,345 pens at 3.50 each, and 17 + 25 = 4",
    "trailing_space": "Hello ",
    "markup": "<b>x</b> &amp; a·b\u00a0c",
}
LONG_PROMPT_TOKENS = {SMOLLM2: 2000, GPT2: 1000, "toy/trained": 500}


def long_prompt(tokenizer: Any, length: int) -> str:
    """Make a harbour diary whose last words can be finished only by reading its first line."""
    choose = random.Random(0).choice
    people = ["The pilot", "My aunt", "A tired clerk", "The baker's son", "Nobody", "Our cook"]
    deeds = ["counted", "painted", "lost", "mended", "sold", "asked about", "carried home"]
    things = ["the nets", "three lanterns", "a crate of pears", "the blue door", "some rope"]
    times = ["before dawn", "in thick fog", "while the tide turned", "after supper", "at noon"]
    text = "The harbour master's cat is called Marmalade.\n"
    ending = "\nAs I wrote at the start, the harbour master's cat is called"
    while len(tokenizer.encode(text + ending)) < length - 20:
        text += f"{choose(people)} {choose(deeds)} {choose(things)} {choose(times)}."
        text += choose("   \n")
    return text + ending


def predict(model: Any, text: str, ids: list[int]) -> dict[str, Any]:
    logits = all_logits(model, ids)
    last = logits[-1]
    probabilities = last.double().softmax(-1)
    top = last.topk(20).indices
    spread = torch.linspace(0, len(last) - 1, 20).long()
    surprisals = [
        -row.double().log_softmax(-1)[token].item() / math.log(2)
        for row, token in zip(logits[:-1], ids[1:], strict=True)
    ]
    return {
        "text": text,
        "ids": ids,
        "top_ids": top,
        "top_logits": last[top],
        "top_probabilities": probabilities[top],
        "spread_ids": spread,
        "spread_logits": last[spread],
        "entropy_bits": entropy_bits(probabilities),
        "surprisal_bits": surprisals,
    }


def main() -> None:
    sources = {name: name for name in REVISIONS}
    sources |= {f"toy/{stage}": TOY / stage for stage in ("trained", "early", "untrained")}
    expected = {}
    for name, source in sources.items():
        model, tokenizer = load_model(source), load_tokenizer(source)
        prompts = PROMPTS | (AWKWARD_PROMPTS if name == SMOLLM2 else {})
        if name in LONG_PROMPT_TOKENS:
            prompts["long"] = long_prompt(tokenizer, LONG_PROMPT_TOKENS[name])
        expected[name] = {
            "revision": REVISIONS.get(name),
            "prompts": {
                label: predict(model, text, tokenizer.encode(text))
                for label, text in prompts.items()
            },
        }
    write("next_token.json", expected)


if __name__ == "__main__":
    main()
