"""Small changes to the tiny checkpoints, one for each thing that a model's files can say.

make_variants.py records what transformers makes of each, and the tests compare smolviz with that.
A change is keyed by its file. A JSON file takes keys to set, where `a/b` reaches inside `a`, and
the weights take the shapes of tensors to add.
"""

import json
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file

GONE = object()  # removes a file or a key
CONFIG, WEIGHTS = "config.json", "model.safetensors"
TOKENIZER, SETTINGS = "tokenizer.json", "tokenizer_config.json"
SPECIAL, ADDED, TEMPLATE = "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"

TEXTS = [
    "the cat",
    " the cat ",
    "a <turn> the <end> cat!",
    "<s>the</s> cat <|endoftext|> is<|end_of_text|> true",
]
MESSAGE = "the cat"
SEQUENCE = [(37 * position + 11) % 270 for position in range(60)]
ROLES = "{{ bos_token }}{{ messages[0].content }}{{ eos_token }}{{ unk_token }}{{ pad_token }}"


class Variant(NamedTuple):
    checkpoint: str
    changes: dict[str, Any]
    refused: str = ""  # what smolviz's refusal must name


def token(content: str, **flags: bool) -> dict[str, Any]:
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"content": content, **plain, "special": True, **flags}


def without(*keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys, GONE)


def wrapping(before: dict[str, int], after: dict[str, int]) -> dict[str, Any]:
    def parts(tokens: dict[str, int]) -> list[Any]:
        return [{"SpecialToken": {"id": name, "type_id": 0}} for name in tokens]

    single = [*parts(before), {"Sequence": {"id": "A", "type_id": 0}}, *parts(after)]
    known = {
        name: {"id": name, "ids": [number], "tokens": [name]}
        for name, number in (before | after).items()
    }
    pair = [*single, {"Sequence": {"id": "B", "type_id": 1}}]
    processor = {"type": "TemplateProcessing", "single": single, "pair": pair}
    return {"post_processor": processor | {"special_tokens": known}}


def llama_class(**settings: Any) -> Variant:
    changes = {SETTINGS: {"tokenizer_class": "LlamaTokenizerFast", **settings}}
    return Variant("llama-sentencepiece", changes)


def configured(checkpoint: str, refused: str = "", **keys: Any) -> Variant:
    return Variant(checkpoint, {CONFIG: keys}, refused)


NO_ROLES = without("bos_token", "eos_token", "unk_token", "pad_token")
START, END = {"<|begin_of_text|>": 276}, {"<|end_of_text|>": 277}

TOKENIZERS = {
    "added-in-config": Variant(
        "llama3", {SETTINGS: {"added_tokens_decoder": {"278": token("<turn>")}}}
    ),
    "added-with-flags": Variant(
        "llama3",
        {
            SETTINGS: {
                "added_tokens_decoder": {
                    "277": token("<|end_of_text|>", rstrip=True),
                    "279": token("<end>", special=False),
                    "278": token("<turn>", lstrip=True, rstrip=True),
                }
            }
        },
    ),
    "added-with-a-gap": Variant(
        "llama3", {SETTINGS: {"added_tokens_decoder": {"290": token("<turn>")}}}, "<turn>"
    ),
    "added-file": Variant("gpt2", {ADDED: {"<end>": 278, "<turn>": 277, "<|endoftext|>": 276}}),
    "added-file-clashes": Variant("gpt2", {ADDED: {"<turn>": 5}}, ADDED),
    "added-file-and-map": Variant(
        "llama-sentencepiece",
        {
            ADDED: {"<turn>": 304, "<end>": 305},
            SPECIAL: {"eos_token": "<end>", "additional_special_tokens": ["<turn>"]},
        },
    ),
    "added-gap-in-tokenizer": Variant("llama3", {TOKENIZER: {"added_tokens/1/id": 290}}),
    "older-files-overruled": Variant(
        "llama3",
        {
            SETTINGS: {"added_tokens_decoder": {}},
            ADDED: {"<turn>": 278},
            SPECIAL: {"eos_token": "<end>"},
            TEMPLATE: ROLES,
        },
    ),
    "special-map": Variant(
        "llama3",
        {
            SETTINGS: NO_ROLES,
            SPECIAL: {"bos_token": "<|begin_of_text|>", "eos_token": token("<|end_of_text|>")},
            TEMPLATE: ROLES,
        },
    ),
    "special-map-wins": Variant(
        "llama3",
        {
            SPECIAL: {
                "eos_token": token("<end>", lstrip=True),
                "additional_special_tokens": ["<turn>"],
            },
            TEMPLATE: ROLES,
        },
    ),
    "additional-tokens": Variant(
        "gpt2", {SETTINGS: {"additional_special_tokens": ["<turn>", "<end>"], "pad_token": "at"}}
    ),
    "tokens-with-own-roles": Variant(
        "llama3",
        {
            SETTINGS: {"turn_token": "<turn>", "extra_special_tokens": {"stop_token": "<end>"}},
            TEMPLATE: "{{ turn_token }}{{ messages[0].content }}{{ stop_token }}",
        },
    ),
    "padding-token": Variant(
        "llama3",
        {
            TOKENIZER: {
                "padding": {
                    "strategy": "BatchLongest",
                    "direction": "Right",
                    "pad_to_multiple_of": None,
                    "pad_id": 0,
                    "pad_type_id": 0,
                    "pad_token": "<end>",
                }
            },
            TEMPLATE: ROLES,
        },
    ),
    "gpt2-defaults": Variant("gpt2", {SETTINGS: GONE, TEMPLATE: ROLES}),
    "qwen2-defaults": Variant(
        "qwen2", {SETTINGS: NO_ROLES | {"tokenizer_class": "LlamaTokenizer"}, TEMPLATE: ROLES}
    ),
    "qwen3-defaults": Variant("qwen3", {SETTINGS: GONE, TEMPLATE: ROLES}),
    "qwen3-flags": Variant("qwen3", {TOKENIZER: {"added_tokens/0/rstrip": True}}),
    "llama-defaults": llama_class(**NO_ROLES, chat_template=ROLES),
    "llama-no-class": Variant("llama-sentencepiece", {SETTINGS: GONE, TEMPLATE: ROLES}),
    "class-in-config": Variant(
        "llama-narrow",
        {SETTINGS: GONE, CONFIG: {"tokenizer_class": "GPT2Tokenizer"}, TEMPLATE: ROLES},
    ),
    "null-undoes-default": Variant("gpt2", {SETTINGS: {"bos_token": None}, TEMPLATE: ROLES}),
    "llama-class-on-bytes": Variant(
        "llama3", {SETTINGS: {"tokenizer_class": "LlamaTokenizer", "legacy": True}, TEMPLATE: ROLES}
    ),
    "legacy": llama_class(legacy=True),
    "not-legacy": llama_class(legacy=False),
    "no-prefix-space": llama_class(add_prefix_space=False, legacy=True),
    "gpt2-prefix-space": Variant("gpt2", {SETTINGS: {"add_prefix_space": True}}),
    "gpt2-prefix-space-overruled": Variant(
        "gpt2", {TOKENIZER: {"pre_tokenizer/add_prefix_space": True}}
    ),
    "plain-prefix-space": Variant("llama3", {SETTINGS: {"add_prefix_space": True}}),
    "qwen2-prefix-space": Variant(
        "qwen2", {SETTINGS: {"add_prefix_space": True}}, "add_prefix_space"
    ),
    "other-class": Variant("gpt2", {SETTINGS: {"tokenizer_class": "CodeGenTokenizer"}}),
    "other-class-prefix-space": Variant(
        "gpt2",
        {SETTINGS: {"tokenizer_class": "GPTNeoXTokenizer", "add_prefix_space": True}},
        "add_prefix_space",
    ),
    "other-class-defaults": Variant(
        "gpt2",
        {SETTINGS: {"tokenizer_class": "GPTNeoXTokenizer", "bos_token": GONE}, TEMPLATE: ROLES},
        "bos_token",
    ),
    "add-bos-on": Variant("gpt2", {SETTINGS: {"add_bos_token": True}}),
    "add-bos-off": llama_class(add_bos_token=False),
    "add-eos": Variant("llama3", {TOKENIZER: wrapping(START, END)}),
    "add-eos-only": Variant("llama3", {TOKENIZER: wrapping({}, END)}),
    "add-eos-key": llama_class(add_eos_token=True),
    "split-special-tokens": Variant("qwen3", {SETTINGS: {"split_special_tokens": True}}),
    "short-max-length": Variant("qwen3", {SETTINGS: {"model_max_length": 3}}),
    "dropout": Variant("llama3", {TOKENIZER: {"model/dropout": 0.5}}, "dropout"),
    "tokenizer-code": Variant(
        "gpt2", {SETTINGS: {"auto_map": {"AutoTokenizer": ["own.Own", None]}}}, "auto_map"
    ),
    "versioned-tokenizer": Variant(
        "gpt2", {SETTINGS: {"fast_tokenizer_files": ["tokenizer.4.0.json"]}}, "fast_tokenizer_files"
    ),
    "template-file-wins": Variant("llama-sentencepiece", {TEMPLATE: ROLES}),
    "template-folder-wins": Variant("qwen3", {"additional_chat_templates/default.jinja": ROLES}),
    "template-for-tools": Variant("qwen3", {"additional_chat_templates/tool_use.jinja": ROLES}),
    "template-list": Variant(
        "gpt2", {SETTINGS: {"chat_template": [{"name": "default", "template": ROLES}]}}
    ),
    "template-dict": Variant("gpt2", {SETTINGS: {"chat_template": {"default": ROLES}}}),
    "template-of-a-processor": Variant("qwen3", {"chat_template.json": {"chat_template": ROLES}}),
}

ATTENTION, MLP = "model.layers.1.self_attn", "model.layers.1.mlp"
ORIGINAL = "original_max_position_embeddings"

MATHS = {
    "adapter": Variant("llama3", {"adapter_config.json": {"peft_type": "IA3"}}, "IA3"),
    "heads-of-four": configured("llama3", num_attention_heads=8, num_key_value_heads=4, head_dim=4),
    "gpt2-heads-of-two": configured("gpt2", n_head=16, activation_function="gelu_fast"),
    "left-over-quantisation": configured("llama3", quantization_config={"quant_method": "awq"}),
    "quantised": Variant("qwen2", {WEIGHTS: {f"{MLP}.up_proj.qweight": [4]}}, "quantised"),
    "yarn": configured("qwen2", rope_scaling={"type": "yarn", "factor": 4.0, ORIGINAL: 32}),
    "yarn-tuned": configured(
        "qwen3",
        rope_scaling={
            "type": "yarn",
            "factor": 8.0,
            "beta_fast": 4,
            "truncate": False,
            "mscale": 1.0,
            "mscale_all_dim": 0.5,
        },
    ),
    "dynamic": configured("qwen2", rope_scaling={"type": "dynamic", "factor": 4.0}),
    "qwen2-window": configured(
        "qwen2", use_sliding_window=True, sliding_window=5, max_window_layers=1, layer_types=GONE
    ),
    "window-of-no-layer": configured("qwen2", use_sliding_window=True, sliding_window=5),
    "mistral-no-window": configured("mistral", sliding_window=None),
    "neox-in-turn": configured("gpt-neox", use_parallel_residual=False, hidden_act="gelu_fast"),
    "neox-older-keys": configured(
        "gpt-neox", rope_parameters=GONE, rotary_pct=0.5, rotary_emb_base=500
    ),
    "gemma-older-keys": configured(
        "gemma3",
        **without("rope_parameters", "layer_types"),
        rope_theta=9000.0,
        rope_local_base_freq=50.0,
        sliding_window_pattern=2,
        query_pre_attn_scalar=40,
        rope_scaling={"rope_type": "linear", "factor": 2.0},
    ),
    "gemma-capped": configured("gemma3", "softcapping", final_logit_softcapping=30.0),
    "other-family": configured("llama3", "optimum-cli export onnx", model_type="olmo"),
    "llama-not-causal": configured("llama3", "is_causal", is_causal=False),
    "gpt2-not-causal": configured("gpt2", "is_causal", is_causal=False),
    "causal": configured("qwen3", is_causal=True),
    "attention-bias-off": configured("llama-sentencepiece", "attention_bias", attention_bias=False),
    "mlp-bias-off": configured("llama-sentencepiece", "mlp_bias", mlp_bias=GONE),
    "biases-not-stored": configured("llama3", attention_bias=True, mlp_bias=True),
    "some-biases-stored": Variant(
        "llama-narrow",
        {CONFIG: {"attention_bias": True}, WEIGHTS: {f"{ATTENTION}.v_proj.bias": [16]}},
    ),
    "qwen2-bias-keys": configured("qwen2", attention_bias=False, mlp_bias=True),
    "qwen2-output-bias": Variant(
        "qwen2",
        {CONFIG: {"attention_bias": True}, WEIGHTS: {f"{ATTENTION}.o_proj.bias": [32]}},
        "o_proj.bias",
    ),
    "qwen3-attention-bias": Variant(
        "qwen3", {CONFIG: {"attention_bias": True}, WEIGHTS: {f"{ATTENTION}.o_proj.bias": [32]}}
    ),
    "qwen3-mlp-bias": Variant(
        "qwen3",
        {CONFIG: {"mlp_bias": True}, WEIGHTS: {f"{MLP}.down_proj.bias": [32]}},
        "down_proj.bias",
    ),
    "output-bias": Variant("gpt2", {WEIGHTS: {"lm_head.bias": [277]}}, "lm_head.bias"),
    "qwen3-called-llama": configured("qwen3", "k_norm", model_type="llama"),
    "tensor-twice": Variant("qwen2", {WEIGHTS: {"norm.weight": [32]}}, "norm.weight"),
    "buffers-and-other-heads": Variant(
        "qwen2",
        {WEIGHTS: {f"{ATTENTION}.rotary_emb.inv_freq": [8], "v_head.summary.weight": [1, 32]}},
    ),
    "gpt2-masks": Variant(
        "gpt2",
        {WEIGHTS: {"transformer.h.0.attn.bias": [4], "transformer.h.0.attn.masked_bias": [1]}},
    ),
    "fewer-layers": configured("llama3", num_hidden_layers=1),
    "original-length-on-top": configured("llama3", **{ORIGINAL: 64}),
    "original-length-missing": configured("llama3", **{f"rope_parameters/{ORIGINAL}": GONE}),
    "theta-on-top": configured("llama3", rope_theta=50),
    "theta-only-on-top": configured(
        "llama3", rope_theta=50, **{"rope_parameters/rope_theta": GONE}
    ),
    "both-rope-spellings": configured("llama3", rope_scaling={"type": "linear", "factor": 2.0}),
    "rope-by-layer": configured(
        "qwen2", "rope_parameters", rope_parameters={"full_attention": {"rope_theta": 50.0}}
    ),
    "llama-missing-keys": configured(
        "llama3",
        **without("rope_parameters", "rms_norm_eps", "hidden_act", "head_dim"),
        **without("max_position_embeddings", "tie_word_embeddings", "attention_bias"),
    ),
    "qwen2-missing-keys": configured(
        "qwen2", **without("max_position_embeddings", "rope_parameters", "layer_types")
    ),
    "gpt2-missing-keys": configured(
        "gpt2", **without("activation_function", "layer_norm_epsilon", "tie_word_embeddings")
    ),
    "gpt2-aliases": configured("gpt2", num_attention_heads=4, num_hidden_layers=1),
    "gpt2-exact-gelu": configured("gpt2", activation_function="gelu", layer_norm_epsilon=0.1),
    "gpt2-upcast": configured("gpt2", reorder_and_upcast_attn=True, attn_pdrop=0.9),
    "training-keys": configured("llama3", pretraining_tp=2, attention_dropout=0.9, pad_token_id=11),
    "unused-window": configured("qwen3", sliding_window=4, max_window_layers=0),
    "window": configured("llama3", "sliding_window", sliding_window=4),
    "wide-window": configured("llama3", sliding_window=128),
    "chunks": configured("gpt2", "attention_chunk_size", attention_chunk_size=4),
    "per-layer": configured("llama3", "per_layer_config", per_layer_config={"1": {"head_dim": 8}}),
    "other-weights": configured(
        "llama3", "transformers_weights", transformers_weights="other.safetensors"
    ),
    "versioned-config": configured(
        "llama3", "configuration_files", configuration_files=["config.4.0.json"]
    ),
    "model-code": configured("qwen2", "auto_map", auto_map={"AutoModelForCausalLM": "own.Own"}),
    "classifier-code": configured("qwen2", auto_map={"AutoModelForSequenceClassification": "a.B"}),
    "generation-keys": Variant(
        "llama3", {"generation_config.json": {"suppress_tokens": [5], "repetition_penalty": 2.0}}
    ),
}


def write_variant(variant: Variant, folder: Path) -> Path:
    shutil.copytree(Path(__file__).parent / "checkpoints" / variant.checkpoint, folder)
    for name, change in variant.changes.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if change is GONE:
            path.unlink()
        elif isinstance(change, str):
            path.write_text(change, encoding="utf-8")
        elif name == WEIGHTS:
            added = {
                key: np.sin(np.arange(1, np.prod(shape) + 1, dtype=np.float32)).reshape(shape)
                for key, shape in change.items()
            }
            save_file(load_file(path) | added, path, {"format": "pt"})
        else:
            content = json.loads(path.read_bytes()) if path.exists() else {}
            for key, value in change.items():
                _set(content, key.split("/"), value)
            path.write_text(json.dumps(content), encoding="utf-8")
    return folder


def _set(content: Any, keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        content = content[int(key) if isinstance(content, list) else key]
    if value is GONE:
        content.pop(keys[-1], None)
    else:
        content[keys[-1]] = value
