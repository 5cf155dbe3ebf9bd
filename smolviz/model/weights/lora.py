"""A LoRA adapter as PEFT saves it: pairs of thin matrices, whose products are added to the base."""

import math
import re
from functools import partial
from pathlib import Path

import numpy as np

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, number
from smolviz.model.files.checkpoint import Checkpoint, Reader, read_safetensors
from smolviz.sampling.prediction import Floats

_TABLES = "embed_tokens.weight", "wte.weight", "embed_in.weight"
_OUTPUT = "lm_head.weight"
_FACTOR = re.compile(r"(.+)\.lora_(embedding_)?([AB])(\.weight|\.bias)?")


class Adapter:
    """One adapter's tensors."""

    def __init__(self, file: Path, settings: Config) -> None:
        self._settings = settings
        self._factors: dict[str, dict[str, Reader]] = {}
        self._whole: dict[str, Reader] = {}  # those that it replaces outright
        for name, read in read_safetensors([file]).items():
            if found := _FACTOR.fullmatch(name):
                factor = "bias" if found[4] == ".bias" else found[3]
                self._factors.setdefault(found[1], {})[factor] = read
            else:
                self._whole[name.replace(".base_layer.", ".")] = read

    def vocabulary_size(self) -> int | None:
        """It may have been trained with added tokens."""
        return next((len(self._whole[name]()) for name in _TABLES if name in self._whole), None)

    def merge_into(self, base: Checkpoint) -> None:
        changed = {*self._whole, *(f"{module}.weight" for module in self._factors)}
        if changed & {*_TABLES, _OUTPUT} and _OUTPUT not in base:  # Tied tables now part ways.
            table = next(name for name in _TABLES if name in base)
            is_resized = table in self._whole and self.vocabulary_size() != len(
                base.readers[table]()
            )
            base.readers[_OUTPUT] = (self._whole if is_resized else base.readers)[table]
        if strange := sorted(changed - base.readers.keys()):
            raise SmolvizError(f"The adapter changes {strange[0]}, which its base model lacks.")
        base.readers |= self._whole
        for module, factors in self._factors.items():
            if not {"A", "B"} <= factors.keys():
                raise SmolvizError(f"The adapter has only half of its change to {module}.")
            base.change(f"{module}.weight", partial(self._add, module))
            if "bias" in factors:
                if f"{module}.bias" not in base:
                    raise SmolvizError(
                        f"The adapter adds a bias (lora_bias) to {module}, which has none."
                    )
                base.change(f"{module}.bias", partial(self._add_bias, module))

    def _scale(self, module: str) -> float:
        rank, alpha = len(self._factors[module]["A"]()), number(self._settings, "lora_alpha", 8)
        for pattern, own in (self._settings.get("alpha_pattern") or {}).items():
            prefixes = "model.", "transformer.", "gpt_neox.", "model.language_model."
            if any(re.fullmatch(rf"(.*\.)?({pattern})", prefix + module) for prefix in prefixes):
                alpha = own
                break
        return alpha / (math.sqrt(rank) if self._settings.get("use_rslora") else rank)

    def _add(self, module: str, matrix: Floats) -> Floats:
        factors = self._factors[module]
        change = self._scale(module) * (factors["B"]() @ factors["A"]())
        # A table, and every matrix of GPT-2's layers, has a row for each input.
        change = change.T if f"{module}.weight" in _TABLES or module.startswith("h.") else change
        if change.shape != matrix.shape:
            raise SmolvizError(
                f"The adapter was made for another base model: its {module} has shape "
                f"{change.shape}, not {matrix.shape}."
            )
        return np.asarray(matrix + change)

    def _add_bias(self, module: str, bias: Floats) -> Floats:
        return bias + self._scale(module) * self._factors[module]["bias"]()
