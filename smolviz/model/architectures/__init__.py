"""One file per architecture. Each has `read_shape` and `describe`."""

from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, Shape, require

if TYPE_CHECKING:
    from smolviz.model.graph.operations import Graph


# Each is a model_type of config.json, and the name of a file here.
_TYPES = ("gpt2", "llama", "qwen2", "qwen3")


class Architecture(Protocol):
    """What each of those files has."""

    def read_shape(self, config: Config) -> Shape:
        """The model's sizes. Refuses any variant that `describe` would get wrong."""

    def describe(self, graph: Graph, config: Config) -> None:
        """Write the model's arithmetic into the graph."""


def architecture_of(config: Config) -> Architecture:
    kind = str(config.get("model_type"))
    if kind not in _TYPES:
        raise SmolvizError(
            f"smolviz cannot build a model of type {kind!r}. "
            f"It builds {', '.join(_TYPES)}, and runs ONNX exports of other decoders."
        )
    if config.get("quantization_config"):
        raise SmolvizError("This model's weights are quantised. Choose the original model.")
    if {"AutoConfig", "AutoModel", "AutoModelForCausalLM"} & set(config.get("auto_map") or ()):
        raise SmolvizError(
            "This model has code of its own (auto_map in config.json), "
            "and smolviz never runs a model's code."
        )
    require(config, "is_causal", True)
    require(config, "transformers_weights", None)  # It names another file of weights.
    for key in ("configuration_files", "per_layer_config", "kv_sharing_modes"):
        require(config, key, None, [], {})
    for layer in config.get("layer_types") or []:
        if layer != "full_attention":
            raise SmolvizError(f"smolviz cannot run a model whose layer_types has {layer!r}.")
    classes = config.get("architectures") or ["ForCausalLM"]
    if not any(str(name).endswith(("ForCausalLM", "LMHeadModel", "GPT2Model")) for name in classes):
        raise SmolvizError(f"This model is a {classes[0]}, which does not predict the next token.")
    return import_module(f"{__name__}.{kind}")
