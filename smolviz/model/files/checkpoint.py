"""The weights in a model's safetensors files."""

import re
from collections.abc import Sequence
from pathlib import Path

import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 type.
import numpy as np
from safetensors import SafetensorError, safe_open

from smolviz.errors import SmolvizError
from smolviz.sampling.prediction import Floats

# Stored tensors with no part in the next token's scores.
_BUFFER = re.compile(r"(.*\.)?(rotary_emb\.inv_freq|attn\.(masked_)?bias|position_ids)")
_OTHER_HEAD = re.compile(r"(v_head|value_head|score|multiple_choice_head)\..*")
_LAYER = re.compile(r"(?:layers|h)\.(\d+)\.")


class Checkpoint:
    """A model's stored weights, read by name."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._places: dict[str, tuple[Path, str]] = {}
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
                name = stored.removeprefix("model.").removeprefix("transformer.")
                if name in self._places:
                    raise SmolvizError(f"The model's weights hold {name} twice.")
                self._places[name] = path, stored
        self._unread = set(self._places)

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def read(self, name: str) -> Floats:
        """One tensor in 32 bits. Widening from 16 loses nothing."""
        if name not in self:
            raise SmolvizError(f"The model's weights lack {name}, which its config.json needs.")
        path, stored = self._places[name]
        self._unread.discard(name)
        with safe_open(path, "numpy") as file:
            kind = file.get_slice(stored).get_dtype()
            if kind not in ("F32", "F16", "BF16"):
                raise SmolvizError(f"smolviz cannot read weights of type {kind} ({name}).")
            return np.asarray(file.get_tensor(stored), dtype=np.float32)

    def require_all_read(self, layers: int) -> None:
        """A weight left over means that the model was trained with other arithmetic."""
        for name in sorted(self._unread):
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
