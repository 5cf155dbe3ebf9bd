"""Write expected/inside.json: hidden states, each layer's work, the lens and weight counts."""

import sys
from collections import Counter, defaultdict
from typing import Any
from unittest.mock import patch

import torch
from common import CHECKPOINTS, GPT2, REVISIONS, SMOLLM2, load_model, load_tokenizer, write
from torch import Tensor

# Each prompt has a token whose rank is followed through the layers.
PROMPTS = {
    "The capital of France is": " Paris",
    "When Mia and Tom reached the bakery, Tom handed the basket to": " Mia",
}


def child(module: Any, *names: str) -> Any:
    return next(getattr(module, name) for name in names if hasattr(module, name))


def layers_of(model: Any) -> Any:
    return child(model.base_model, "h", "layers")


def final_norm(model: Any) -> Any:
    return child(model.base_model, "ln_f", "norm", "final_layer_norm")


def output_of(layer: Any) -> Any:
    return child(child(layer, "attn", "self_attn", "attention"), "c_proj", "o_proj", "dense")


def run(model: Any, ids: list[int]) -> dict[str, Tensor]:
    """Record with hooks: the last of transformers' own hidden_states is already normalised."""
    seen = defaultdict(list)

    def record(name: str) -> Any:
        return lambda _module, _inputs, output: seen[name].append(
            (output[0] if isinstance(output, tuple) else output)[0].clone()
        )

    def record_input(name: str) -> Any:
        return lambda _module, inputs: seen[name].append(inputs[0][0].clone())

    source = sys.modules[type(model).__module__]
    attend = source.eager_attention_forward

    def record_heads(
        module: Any, query: Tensor, key: Tensor, value: Tensor, *more: Any, **named: Any
    ) -> Any:
        for name, each in {"queries": query, "keys": key, "values": value}.items():
            seen[name].append(each[0].repeat_interleave(query.shape[1] // each.shape[1], dim=0))
        return attend(module, query, key, value, *more, **named)

    layers = layers_of(model)
    hooks = [
        layers[0].register_forward_pre_hook(lambda _, inputs: seen["states"].append(inputs[0][0]))
    ]
    for layer in layers:
        attention = child(layer, "attn", "self_attn", "attention")
        out, down = output_of(layer), child(layer.mlp, "c_proj", "down_proj", "dense_4h_to_h")
        widen = child(layer.mlp, "c_fc", "gate_proj", "gate_up_proj", "dense_h_to_4h")
        has_four_norms = hasattr(layer, "post_feedforward_layernorm")
        first = layer.post_attention_layernorm if has_four_norms else attention
        hooks.append(first.register_forward_hook(record("attention_added")))
        last = child(layer, "post_feedforward_layernorm", "mlp")
        hooks.append(last.register_forward_hook(record("feed_forward_added")))
        hooks.append(layer.register_forward_hook(record("states")))
        hooks.append(out.register_forward_pre_hook(record_input("mixes")))
        hooks.append(down.register_forward_pre_hook(record_input("neurons")))
        hooks.append(widen.register_forward_hook(record("widened")))
        seen["output_matrices"].append(out.weight if hasattr(layer, "attn") else out.weight.T)
    with patch.object(source, "eager_attention_forward", record_heads):
        output = model(torch.tensor([ids]), output_attentions=True, use_cache=False)
    for hook in hooks:
        hook.remove()

    trace = {name: torch.stack(rows) for name, rows in seen.items()}  # layer, position, hidden
    trace["weights"] = torch.cat(output.attentions)  # layer, head, reader, token read
    if has_four_norms:  # For the last token, the norm after attention is one more factor.
        outputs = torch.einsum("li,lio->lo", trace["mixes"][:, -1], trace["output_matrices"])
        trace["output_matrices"] *= (trace["attention_added"][:, -1] / outputs)[:, None]
    trace["normalised"] = final_norm(model)(trace["states"])
    trace["lens"] = model.get_output_embeddings()(trace["normalised"])

    # If the hooks caught the right tensors, the parts add up and the last lens is the output.
    rebuilt = trace["states"][:-1] + trace["attention_added"] + trace["feed_forward_added"]
    torch.testing.assert_close(rebuilt, trace["states"][1:])
    torch.testing.assert_close(trace["lens"][-1], output.logits[0], atol=1e-3, rtol=0)
    return trace


def nearest(table: Tensor, token: int) -> dict[str, Tensor]:
    cosines = torch.cosine_similarity(table, table[token], dim=-1)
    cosines[token] = -torch.inf
    top = cosines.topk(8)
    return {"nearest_ids": top.indices, "nearest_cosines": top.values}


def describe(trace: dict[str, Tensor], position: int, followed: int) -> dict[str, Any]:
    states, lens = trace["states"][:, position], trace["lens"][:, position]
    weights = trace["weights"][:, :, position, : position + 1]
    layers = len(weights)
    top = lens.double().softmax(-1).topk(5)
    return {
        "state_norms": states.norm(dim=-1),
        "state_first_values": states[:, :8],
        "attention_added_norms": trace["attention_added"][:, position].norm(dim=-1),
        "feed_forward_added_norms": trace["feed_forward_added"][:, position].norm(dim=-1),
        "attention": {str(layer): weights[layer - 1] for layer in (1, layers // 2, layers)},
        "first_token_share": weights[..., 0].mean(),
        "lens_top_ids": top.indices,
        "lens_top_probabilities": top.values,
        "followed_ranks": 1 + (lens > lens[:, followed, None]).sum(-1),
    }


def one_layer(model: Any, trace: dict[str, Tensor], layer: int, head: int) -> dict[str, Any]:
    """What a layer's diagram draws for the last token. Layers and heads count from 0 here."""
    weights, values = trace["weights"][layer, :, -1], trace["values"][layer]
    query, keys = trace["queries"][layer, head, -1], trace["keys"][layer, head]
    matrix = trace["output_matrices"][layer].unflatten(0, (len(weights), -1))
    brought = torch.einsum("hs,hsd,hdo->hso", weights, values, matrix)
    halfway = trace["states"][layer, -1] + trace["attention_added"][layer, -1]
    neurons, fed = trace["neurons"][layer], trace["feed_forward_added"][layer, -1]
    most_active = neurons[-1].abs().topk(5).indices
    norm = final_norm(model)

    def pushes(added: Tensor) -> Tensor:
        return model.get_output_embeddings()(norm(added) - norm(0 * added)).topk(3).indices

    return {
        "layer": layer,
        "head": head,
        "query": query[:8],
        "keys": keys[:, :4],
        "values": values[head, :, :4],
        "matches": keys @ query / len(query) ** 0.5,
        "matrix": trace["weights"][layer, head],
        "mix": trace["mixes"][layer, -1].view(len(weights), -1)[head, :8],
        "brought": brought.sum(0).norm(dim=-1) / halfway.norm(),
        "head_pushes": pushes(brought[head].sum(0)),
        "feed_forward_pushes": pushes(fed),
        "feed_forward_shares": trace["feed_forward_added"][layer].norm(dim=-1)
        / trace["states"][layer + 1].norm(dim=-1),
        "most_active": most_active,
        "widened": trace["widened"][layer, -1, most_active],
        "activity": neurons[:, most_active].T,
    }


def diagram(model: Any, ids: list[int], heads: list[tuple[int, int]]) -> dict[str, Any]:
    trace, other = run(model, ids), run(model, ids[2:])
    top = trace["lens"].double().softmax(-1).max(-1)
    return {
        "ids": ids,
        "layers": [one_layer(model, trace, *each) for each in heads],
        "normalised": trace["normalised"][-1, -1, :8],
        "favourites": top.indices.T,
        "favourite_chances": top.values.T,
        # The same last token, without the first two of the text.
        "drift": torch.cosine_similarity(trace["states"][:, -1], other["states"][:, -1], dim=-1),
    }


def look_inside(model: Any, tokenizer: Any, text: str, followed_text: str) -> dict[str, Any]:
    ids = tokenizer.encode(text)
    (followed,) = tokenizer.encode(followed_text)
    trace = run(model, ids)
    table = model.get_input_embeddings().weight
    return {
        "text": text,
        "ids": ids,
        "followed_text": followed_text,
        "followed_id": followed,
        "positions": [
            {"position": at} | describe(trace, at, followed) | nearest(table, ids[at])
            for at in (len(ids) // 2, len(ids) - 1)
        ],
    }


def count_weights(model: Any) -> dict[str, int]:
    groups = {
        "norms": ("norm", ".ln_"),
        "attention": ("attn.",),
        "feed_forward": (".mlp.",),
        "embeddings": ("embed_tokens", ".wte.", ".wpe.", "lm_head"),
    }
    counts: Counter[str] = Counter()
    for name, weights in model.named_parameters():  # lists a tied table once
        group = next(key for key, marks in groups.items() if any(mark in name for mark in marks))
        counts[group] += weights.numel()
    return {**counts, "total": counts.total()}


def main() -> None:
    expected: dict[str, dict] = {"weights": {}, "prompts": {}, "diagrams": {}}
    for name in REVISIONS:
        model = load_model(name)
        expected["weights"][name] = count_weights(model)
        if name in (SMOLLM2, GPT2):
            tokenizer = load_tokenizer(name)
            expected["prompts"][name] = [
                look_inside(model, tokenizer, text, followed) for text, followed in PROMPTS.items()
            ]
            heads = [(0, 0), (23, 4) if name == SMOLLM2 else (9, 8)]
            expected["diagrams"][name] = diagram(
                model, tokenizer.encode(next(iter(PROMPTS))), heads
            )
    for folder in sorted(CHECKPOINTS.iterdir()):
        model = load_model(folder)
        last = model.config.num_hidden_layers - 1, model.config.num_attention_heads - 1
        expected["diagrams"][folder.name] = diagram(
            model, [5, 90, 41, 200, 17, 63, 120], [(0, 0), last]
        )
    write("inside.json", expected, digits=6)


if __name__ == "__main__":
    main()
