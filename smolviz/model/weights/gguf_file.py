"""A GGUF file, read as the config and the tensors that it was converted from."""

import re
from collections import Counter
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Config
from smolviz.model.files.checkpoint import Change, Checkpoint
from smolviz.sampling.prediction import Floats

_LLAMA = {
    "token_embd": "embed_tokens",
    "output_norm": "norm",
    "attn_norm": "input_layernorm",
    "ffn_norm": "post_attention_layernorm",
    "attn_output": "self_attn.o_proj",
    **{f"attn_{kind}": f"self_attn.{kind}_proj" for kind in ("q", "k", "v", "qkv")},
    **{f"attn_{kind}_norm": f"self_attn.{kind}_norm" for kind in "qk"},
    **{f"ffn_{kind}": f"mlp.{kind}_proj" for kind in ("gate", "up", "down")},
}
# For each of llama.cpp's architectures: the model_type, and each tensor's name.
_FAMILIES: dict[str, tuple[str, dict[str, str]]] = {
    **{kind: (kind, _LLAMA) for kind in ("llama", "qwen2", "qwen3")},
    "phi3": ("phi3", _LLAMA | {"ffn_up": "mlp.gate_up_proj"}),
    "gemma3": (
        "gemma3_text",
        _LLAMA
        | {
            "post_attention_norm": "post_attention_layernorm",
            "ffn_norm": "pre_feedforward_layernorm",
            "post_ffw_norm": "post_feedforward_layernorm",
        },
    ),
    "gptneox": (
        "gpt_neox",
        _LLAMA
        | {
            "token_embd": "embed_in",
            "output_norm": "final_layer_norm",
            "attn_qkv": "attention.query_key_value",
            "attn_output": "attention.dense",
            "ffn_up": "mlp.dense_h_to_4h",
            "ffn_down": "mlp.dense_4h_to_h",
        },
    ),
    "gpt2": (
        "gpt2",
        {
            "token_embd": "wte",
            "position_embd": "wpe",
            "output_norm": "ln_f",
            "attn_norm": "ln_1",
            "ffn_norm": "ln_2",
            "attn_qkv": "attn.c_attn",
            "attn_output": "attn.c_proj",
            "ffn_up": "mlp.c_fc",
            "ffn_down": "mlp.c_proj",
        },
    ),
}
_SETTINGS = {
    "context_length": ["max_position_embeddings"],
    "embedding_length": ["hidden_size"],
    "block_count": ["num_hidden_layers"],
    "attention.head_count": ["num_attention_heads", "num_key_value_heads"],
    "attention.head_count_kv": ["num_key_value_heads"],
    "attention.key_length": ["head_dim"],
    "attention.layer_norm_rms_epsilon": ["rms_norm_eps"],
    "attention.layer_norm_epsilon": ["layer_norm_eps", "layer_norm_epsilon"],
    "attention.sliding_window": ["sliding_window"],
    "attention.sliding_window_pattern": ["sliding_window_pattern"],
    "rope.freq_base": ["rope_theta", "rotary_emb_base"],
    "rope.freq_base_swa": ["rope_local_base_freq"],
    "use_parallel_residual": ["use_parallel_residual"],
    "final_logit_softcapping": ["final_logit_softcapping"],
}
_ROPE = {
    "type": "rope_type",
    "factor": "factor",
    "original_context_length": "original_max_position_embeddings",
    "attn_factor": "attention_factor",
    "yarn_attn_factor": "attention_factor",
    "yarn_beta_fast": "beta_fast",
    "yarn_beta_slow": "beta_slow",
    "yarn_truncate": "truncate",
}
_LARGEST_GEMMA = 62  # layers. It alone has another divisor in attention, which the file omits.


class GgufFile:
    """Reading its header takes seconds, so that waits until something is wanted."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _reader(self) -> gguf.GGUFReader:
        try:
            return gguf.GGUFReader(self.path)
        except (
            ValueError,
            IndexError,
            KeyError,
            OverflowError,
            MemoryError,
            RecursionError,
        ) as error:
            raise SmolvizError(
                f"{self.path.name} is cut short or damaged. Get the file again."
            ) from error

    @cached_property
    def _tensors(self) -> dict[str, gguf.ReaderTensor]:
        return {each.name: each for each in self._reader.tensors}

    def value(self, key: str, default: Any = None) -> Any:
        field = self._reader.get_field(key)
        return field.contents() if field else default

    @cached_property
    def architecture(self) -> str:
        kind, name = self.value("general.architecture"), self.path.name
        if self.value("split.count", 1) > 1:
            raise SmolvizError(
                f"{name} is one of several parts. Join them with llama-gguf-split --merge."
            )
        if (
            use := self.value("general.type", "model")
        ) != "model" or "token_embd.weight" not in self._tensors:
            raise SmolvizError(
                f"{name} is no whole language model (it is of type {use}, for {kind})."
            )
        if kind not in _FAMILIES or self.value(f"{kind}.expert_count"):
            raise SmolvizError(
                f"{name} holds a {kind} model{' with experts' * (kind in _FAMILIES)}. smolviz "
                f"reads GGUF files of {', '.join(_FAMILIES)}."
            )
        return str(kind)

    def _setting(self, key: str, default: Any = None) -> Any:
        return self.value(f"{self.architecture}.{key}", default)

    def quantisation(self) -> str:
        try:
            return gguf.LlamaFileType(self.value("general.file_type")).name.partition("_")[2]
        except ValueError:
            kinds = Counter(
                each.tensor_type.name for each in self._reader.tensors if each.shape[1:].size
            )
            return kinds.most_common(1)[0][0]

    def config(self) -> Config:
        config = {
            name: value
            for key, names in _SETTINGS.items()
            for name in names
            if (value := self._setting(key)) is not None
        }
        hidden, heads, tensors = config["hidden_size"], config["num_attention_heads"], self._tensors
        size, wide = (
            config.get("head_dim", hidden // heads),
            int(tensors["blk.0.ffn_down.weight"].shape[0]),
        )
        turned = (self._setting("rope.dimension_count", size) + 1e-9) / size
        is_largest = config["num_hidden_layers"] == _LARGEST_GEMMA
        return config | {
            "model_type": _FAMILIES[self.architecture][0],
            "vocab_size": int(tensors["token_embd.weight"].shape[1]),
            **dict.fromkeys(("intermediate_size", "n_inner"), wide),
            **dict.fromkeys(("partial_rotary_factor", "rotary_pct"), min(turned, 1)),
            "tie_word_embeddings": "output.weight" not in tensors,
            "attention_bias": True,  # Any that are not stored count as zero.
            "mlp_bias": True,
            "query_pre_attn_scalar": hidden // heads if is_largest else size,
            "quantisation": self.quantisation(),
            "weight_count": sum(int(each.n_elements) for each in tensors.values()),
            **self._rope(),
        }

    def _rope(self) -> Config:
        rope = {
            name: value
            for key, name in _ROPE.items()
            if (value := self._setting(f"rope.scaling.{key}")) is not None
        }
        if rope.get("rope_type") in (None, "none"):
            rope["rope_type"] = "default"
        trained = rope.get("original_max_position_embeddings", self._setting("context_length"))
        # Either tensor has a divisor for each pair's speed, as longrope's settings do.
        for name, length in {
            "rope_factors_short": trained,
            "rope_freqs": self._setting("context_length"),
        }.items():
            if f"{name}.weight" in self._tensors:
                rope |= {
                    "rope_type": "longrope",
                    "short_factor": self._read(f"{name}.weight").tolist(),
                }
                trained = length
        return {"rope_scaling": rope, "original_max_position_embeddings": trained}

    def checkpoint(self, config: Config) -> Checkpoint:
        names, readers = _FAMILIES[self.architecture][1] | {"output": "lm_head"}, {}
        layers = "h" if self.architecture == "gpt2" else "layers"
        for stored in self._tensors:
            if found := re.fullmatch(r"(?:blk\.(\d+)\.)?(?!rope_)(\w+)\.(weight|bias)", stored):
                layer, part, ending = found.groups()
                name = f"{layers}.{layer}." * bool(layer) + f"{names.get(part, part)}.{ending}"
                readers[name] = partial(self._read, stored)
            elif not stored.startswith("rope_"):
                readers[stored] = partial(self._read, stored)  # to be refused as left over
        checkpoint = Checkpoint(readers)
        heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
        # Each undoes something that llama.cpp's converter did.
        changes: dict[str, dict[str, Change]] = {
            "llama": {
                r".*q_proj\..*": partial(_regrouped, heads, -1, 2),
                r".*k_proj\..*": partial(_regrouped, shared, -1, 2),
            },
            "gptneox": {r".*query_key_value\..*": partial(_regrouped, 1, 3, heads)},
            "gemma3": {r".*norm\.weight": lambda scale: scale - 1},
            "gpt2": {r".*\.c_\w+\.weight": np.transpose},
        }
        for pattern, change in changes.get(self.architecture, {}).items():
            for name in checkpoint.matching(pattern):
                checkpoint.change(name, change)
        return checkpoint

    def _read(self, name: str) -> Floats:
        tensor = self._tensors[name]
        try:
            return np.array(gguf.dequantize(tensor.data, tensor.tensor_type), np.float32)
        except NotImplementedError as error:
            raise SmolvizError(
                f"smolviz cannot read weights of type {tensor.tensor_type.name}, which "
                f"{self.path.name} has."
            ) from error


def _regrouped(groups: int, outer: int, inner: int, rows: Floats) -> Floats:
    """In each group, `outer` blocks of `inner` parts become `inner` blocks of `outer`."""
    outer = len(rows) // (groups * inner) if outer < 0 else outer
    return rows.reshape(groups, outer, inner, -1).swapaxes(1, 2).reshape(rows.shape)
