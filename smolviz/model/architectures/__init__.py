"""One file per architecture. Each has `read_shape` and `describe`."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, Shape, require

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph


# Each model_type of config.json, and the name of its file here.
_TYPES = {
    kind: kind
    for kind in ("gpt2", "gpt_neox", "llama", "mistral", "phi3", "qwen2", "qwen3", "gemma3")
} | {"gemma3_text": "gemma3"}
_PREDICTING = "ForCausalLM", "LMHeadModel", "GPT2Model", "Gemma3ForConditionalGeneration"


class Architecture(Protocol):
    """What each of those files has."""

    def read_shape(self, config: Config) -> Shape:
        """The model's sizes. Refuses any variant that `describe` would get wrong."""

    def describe(self, graph: Graph, config: Config) -> None:
        """Write the model's arithmetic into the graph."""


def architecture_of(config: Config, name: str = "MODEL") -> Architecture:
    kind = str(config.get("model_type"))
    if kind not in _TYPES:
        raise SmolvizError(
            f"smolviz cannot build a model of type {kind!r}, but it runs ONNX exports. Make one "
            "with: "
            'pip install "optimum-onnx[onnxruntime]" && optimum-cli export onnx '
            f'--task text-generation-with-past --model "{name}" exported'
        )
    # Phi-3's repositories still name the code that transformers has since taken in.
    own_code = () if kind == "phi3" else config.get("auto_map") or ()
    if {"AutoConfig", "AutoModel", "AutoModelForCausalLM"} & set(own_code):
        raise SmolvizError(
            "This model has code of its own (auto_map in config.json), "
            "and smolviz never runs a model's code."
        )
    require(config, "is_causal", True)
    require(config, "transformers_weights", None)  # It names another file of weights.
    for key in ("configuration_files", "per_layer_config", "kv_sharing_modes"):
        require(config, key, None, [], {})
    for layer in config.get("layer_types") or []:
        if layer not in ("full_attention", "sliding_attention"):
            raise SmolvizError(f"smolviz cannot run a model whose layer_types has {layer!r}.")
    classes = config.get("architectures") or ["ForCausalLM"]
    if not any(str(name).endswith(_PREDICTING) for name in classes):
        raise SmolvizError(f"This model is a {classes[0]}, which does not predict the next token.")
    return import_module(f"{__name__}.{_TYPES[kind]}")
