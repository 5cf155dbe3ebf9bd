"""A model's stored weights, read by name, one at a time."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 type.
import numpy as np
from safetensors import SafetensorError, safe_open

from smolviz.errors import SmolvizError
from smolviz.sampling.prediction import Floats

type Reader = Callable[[], Floats]
type Change = Callable[[Floats], Floats]

# What wrappers such as PEFT and torch.compile put before a name.
_PREFIX = re.compile(r"((base_model|_orig_mod|model|transformer|gpt_neox|language_model)\.)*")
# Stored tensors with no part in the next token's scores.
_BUFFER = re.compile(r"(.*\.)?(rotary_emb\.inv_freq|(attn|attention)\.(masked_)?bias|position_ids)")
_OTHER_HEAD = re.compile(
    r"(v_head|value_head|score|multiple_choice_head|vision_tower|multi_modal_projector)\..*"
)
_QUANTISED = re.compile(r".*\.(qweight|weight_packed|weight_scale\w*|scales|SCB|absmax)")
_LAYER = re.compile(r"(?:layers|h)\.(\d+)\.")
QUANTISED = (
    "This model's weights are quantised in a form that smolviz cannot read. Choose the original "
    "model, or a GGUF file of it."
)


def read_safetensors(files: Sequence[Path]) -> dict[str, Reader]:
    readers: dict[str, Reader] = {}
    for path in files:
        try:
            with safe_open(path, "numpy") as file:
                stored_names = file.keys()
        except (SafetensorError, OSError) as error:
            raise SmolvizError(
                f"The weights in {path} are cut short or damaged ({error}). "
                "Delete that file and get the model again."
            ) from error
        for stored in stored_names:
            name = _PREFIX.sub("", stored, count=1).replace("embed_out.", "lm_head.")
            if name in readers:
                raise SmolvizError(f"The model's weights hold {name} twice.")
            if _QUANTISED.fullmatch(name):
                raise SmolvizError(QUANTISED)
            readers[name] = partial(_read, path, stored)
    return readers


def _read(path: Path, stored: str) -> Floats:
    """Widening from 16 bits loses nothing."""
    with safe_open(path, "numpy") as file:
        kind = file.get_slice(stored).get_dtype()
        if kind not in ("F32", "F16", "BF16"):
            raise SmolvizError(f"smolviz cannot read weights of type {kind} ({stored}).")
        return np.asarray(file.get_tensor(stored), dtype=np.float32)


class Checkpoint:
    """Tensors in 32 bits, under transformers' names."""

    def __init__(self, readers: Mapping[str, Reader]) -> None:
        self.readers = dict(readers)
        self._read: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self.readers

    def matching(self, pattern: str) -> list[str]:
        return [name for name in self.readers if re.fullmatch(pattern, name)]

    def read(self, name: str) -> Floats:
        if name not in self:
            raise SmolvizError(f"The model's weights lack {name}, which its config.json needs.")
        self._read.add(name)
        return self.readers[name]()

    def change(self, name: str, change: Change) -> None:
        read = self.readers[name]
        self.readers[name] = lambda: change(read())

    def take_apart(
        self, name: str, parts: Sequence[str], split: Callable[[Floats], Sequence[Floats]]
    ) -> None:
        def read_part(read: Reader, index: int) -> Floats:
            return split(read())[index]

        if read := self.readers.pop(name, None):
            self.readers |= {part: partial(read_part, read, at) for at, part in enumerate(parts)}

    def require_all_read(self, layers: int) -> None:
        """A weight left over means that the model was trained with other arithmetic."""
        for name in sorted(self.readers.keys() - self._read):
            layer = _LAYER.match(name)
            if _BUFFER.fullmatch(name) or _OTHER_HEAD.fullmatch(name):
                continue
            if layer and int(layer[1]) >= layers:  # The config asks for the first layers only.
                continue
            if name.endswith(".bias") and not self.read(name).any():
                continue
            switch = "mlp_bias" if ".mlp." in name else "attention_bias"
            raise SmolvizError(
                f"The model's weights hold {name}, which has no place in the model that its "
                "config.json describes"
                + (f": see {switch} and model_type." if name.endswith("_proj.bias") else ".")
            )
