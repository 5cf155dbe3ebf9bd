"""Write expected/inside.json: hidden states, attention, the logit lens and weight counts."""

from collections import Counter, defaultdict
from typing import Any

import torch
from common import GPT2, REVISIONS, SMOLLM2, load_model, load_tokenizer, write
from torch import Tensor

# Each prompt has a token whose rank is followed through the layers.
PROMPTS = {
    "The capital of France is": " Paris",
    "When Mia and Tom reached the bakery, Tom handed the basket to": " Mia",
}


def run(model: Any, ids: list[int]) -> dict[str, Tensor]:
    """Record with hooks: the last of transformers' own hidden_states is already normalised."""
    seen = defaultdict(list)

    def record(name: str) -> Any:
        return lambda _module, _inputs, output: seen[name].append(
            (output[0] if isinstance(output, tuple) else output)[0].clone()
        )

    is_gpt2 = model.config.model_type == "gpt2"
    layers = model.transformer.h if is_gpt2 else model.model.layers
    hooks = [
        layers[0].register_forward_pre_hook(lambda _, inputs: seen["states"].append(inputs[0][0]))
    ]
    for layer in layers:
        attention = layer.attn if is_gpt2 else layer.self_attn
        hooks.append(attention.register_forward_hook(record("attention_added")))
        hooks.append(layer.mlp.register_forward_hook(record("feed_forward_added")))
        hooks.append(layer.register_forward_hook(record("states")))
    output = model(torch.tensor([ids]), output_attentions=True, use_cache=False)
    for hook in hooks:
        hook.remove()

    trace = {name: torch.stack(rows) for name, rows in seen.items()}  # layer, position, hidden
    trace["weights"] = torch.cat(output.attentions)  # layer, head, reader, token read
    final_norm = model.transformer.ln_f if is_gpt2 else model.model.norm
    trace["lens"] = model.lm_head(final_norm(trace["states"]))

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
    expected: dict[str, dict] = {"weights": {}, "prompts": {}}
    for name in REVISIONS:
        model = load_model(name)
        expected["weights"][name] = count_weights(model)
        if name in (SMOLLM2, GPT2):
            tokenizer = load_tokenizer(name)
            expected["prompts"][name] = [
                look_inside(model, tokenizer, text, followed) for text, followed in PROMPTS.items()
            ]
    write("inside.json", expected, digits=6)


if __name__ == "__main__":
    main()
