"""Write expected/why.json: the four experiments of `smolviz why`, by hooks, one variant a pass."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from common import CHECKPOINTS, GPT2, SMOLLM2, load_model, load_tokenizer, write
from make_inside import final_norm, layers_of, output_of, run
from torch import Tensor


@contextmanager
def switched_off(model: Any, parts: list[tuple[int, int | None]]) -> Iterator[None]:
    """Layers and heads count from 0. No head means the feed-forward."""
    with ExitStack() as hooks:
        for number, head in parts:
            layer = layers_of(model)[number]
            if head is None:
                hooks.enter_context(layer.mlp.register_forward_hook(lambda _, __, added: 0 * added))
                continue

            def silence(_: Any, inputs: tuple[Tensor], head: int = head) -> Tensor:
                mixes = inputs[0].clone().unflatten(-1, (model.config.num_attention_heads, -1))
                mixes[:, :, head] = 0
                return mixes.flatten(-2)

            output = output_of(layer)
            hooks.enter_context(output.register_forward_pre_hook(silence))
        yield


def chances(model: Any, ids: list[int], tokens: list[int]) -> Tensor:
    return model(torch.tensor([ids]), use_cache=False).logits[0, -1].double().softmax(-1)[tokens]


def split(model: Any, ids: list[int], row: Tensor) -> dict[str, Any]:
    trace, norm = run(model, ids), final_norm(model)
    is_centred = isinstance(norm, torch.nn.LayerNorm)
    scale = norm.weight + model.config.model_type.startswith("gemma")

    def centred(vector: Tensor) -> Tensor:
        return vector - vector.mean(-1, keepdim=True) if is_centred else vector

    epsilon = norm.eps if hasattr(norm, "eps") else norm.variance_epsilon
    divisor = (centred(trace["states"][-1, -1]).square().mean() + epsilon).sqrt()

    def term(vector: Tensor) -> Tensor:
        return (centred(vector) / divisor * scale).double() @ row

    heads = model.config.num_attention_heads
    mixes = trace["mixes"][:, -1].unflatten(-1, (heads, -1))
    added = torch.einsum("lhd,lhdo->lho", mixes, trace["output_matrices"].unflatten(1, (heads, -1)))
    return {
        "embedding": term(trace["states"][0, -1]),
        "parts": term(torch.cat([added, trace["feed_forward_added"][:, -1:]], dim=1)),
        "total": trace["normalised"][-1, -1].double() @ row,
    }


def experiments(model: Any, ids: list[int], other: list[int], tokens: list[int]) -> dict[str, Any]:
    layers, table = layers_of(model), model.get_output_embeddings().weight.double()
    removal, swap, borrowed = [], [], run(model, other)["states"]
    for number, layer in enumerate(layers):
        for head in [*range(model.config.num_attention_heads), None]:
            with switched_off(model, [(number, head)]):
                removal.append(chances(model, ids, tokens))
        for position in range(len(ids)):

            def borrow(_: Any, __: Any, states: Tensor, at: tuple = (number + 1, position)) -> None:
                states[0, at[1]] = borrowed[at]

            with layer.register_forward_hook(borrow):
                swap.append(chances(model, ids, tokens))
    with switched_off(model, [(0, 1), (1, None)]):
        logits = model(torch.tensor([ids])).logits[0].double()
        changed = {
            "chances": chances(model, ids, tokens),
            "surprisal_bits": -logits.softmax(-1)[range(len(ids) - 1), ids[1:]].log2(),
            "without_second": chances(model, [ids[0], *ids[2:]], tokens),
        }
    return {
        "ids": ids,
        "other": other,
        "tokens": tokens,
        "words": torch.stack(
            [chances(model, ids[:at] + ids[at + 1 :], tokens) for at in range(len(ids))]
        ).T,
        "split": split(model, ids, table[tokens[0]] - table.mean(0)),
        "split_against": split(model, ids, table[tokens[0]] - table[tokens[1]]),
        "removal": torch.stack(removal).T,
        "swap": torch.stack(swap).T,
        "1.2 and 2.ff off": changed,
    }


def main() -> None:
    expected = {}
    for name in (SMOLLM2, GPT2):
        texts = "The capital of France is", "The capital of Italy is", " Paris Rome"
        expected[name] = experiments(load_model(name), *map(load_tokenizer(name).encode, texts))
    ids = [(37 * at + 5) % 200 for at in range(17)]
    for name in ("gpt2", "llama-narrow", "qwen2", "qwen3", "mistral", "phi3", "gemma3", "gpt-neox"):
        model = load_model(CHECKPOINTS / name)
        tokens = model(torch.tensor([ids])).logits[0, -1].topk(2).indices.tolist()
        expected[name] = experiments(model, ids, [*ids[:2], 7, *ids[3:12], 9, *ids[13:]], tokens)
    write("why.json", expected, digits=6)


if __name__ == "__main__":
    main()
