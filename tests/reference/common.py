"""What the reference scripts share. They never import smolviz: that keeps them independent."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

HERE = Path(__file__).parent
EXPECTED = HERE / "expected"
CHECKPOINTS = HERE / "checkpoints"
TOY = HERE.parents[1] / "resources" / "toy"

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M"
INSTRUCT = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPT2 = "openai-community/gpt2"
REVISIONS = {
    SMOLLM2: "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    INSTRUCT: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "HuggingFaceTB/SmolLM2-360M": "f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    GPT2: "607a30d783dfa663caf39e06633721c8d4cfcd7e",
}


def load_model(source: str | Path, **changes: Any) -> Any:
    """Load a hub model or a folder in float32, with the plain attention formula."""
    model = AutoModelForCausalLM.from_pretrained(
        source,
        revision=REVISIONS.get(str(source), "main"),
        dtype=torch.float32,
        attn_implementation="eager",
        **changes,
    )
    return model.eval().requires_grad_(False)


def load_tokenizer(source: str | Path) -> Any:
    return AutoTokenizer.from_pretrained(source, revision=REVISIONS.get(str(source), "main"))


def all_logits(model: Any, ids: list[int]) -> Tensor:
    """Return one row of logits per position."""
    return model(torch.tensor([ids]), use_cache=False).logits[0]


def entropy_bits(probabilities: Tensor) -> float:
    return (torch.special.entr(probabilities).sum() / torch.tensor(2.0).double().log()).item()


def write(name: str, value: Any, digits: int = 7) -> None:
    """Write expected/NAME, with each list of numbers on one line so that diffs stay readable."""

    def render(item: Any, indent: str) -> str:
        inner = indent + " "
        if isinstance(item, Tensor):
            item = item.tolist()
        if isinstance(item, float):
            return json.dumps(float(f"{item:.{digits}g}"), allow_nan=False)
        if isinstance(item, dict) and item:
            rows = (f"{inner}{json.dumps(key)}: {render(v, inner)}" for key, v in item.items())
            return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
        if isinstance(item, list):
            if any(isinstance(entry, dict | list | Tensor) for entry in item):
                return "[\n" + ",\n".join(inner + render(v, inner) for v in item) + f"\n{indent}]"
            return "[" + ",".join(render(entry, inner) for entry in item) + "]"
        return json.dumps(item)

    (EXPECTED / name).write_text(render(value, "") + "\n", encoding="utf-8")
