"""The weights in a model's safetensors files."""

from collections.abc import Sequence
from pathlib import Path

import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 type.
import numpy as np
from safetensors import SafetensorError, safe_open

from smolviz.errors import SmolvizError
from smolviz.sampling.prediction import Floats


class Checkpoint:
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
                self._places[name] = path, stored

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def read(self, name: str) -> Floats:
        """One tensor in 32 bits. Widening from 16 loses nothing."""
        if name not in self:
            raise SmolvizError(f"The model's weights lack {name}, which its config.json needs.")
        path, stored = self._places[name]
        with safe_open(path, "numpy") as file:
            kind = file.get_slice(stored).get_dtype()
            if kind not in ("F32", "F16", "BF16"):
                raise SmolvizError(f"smolviz cannot read weights of type {kind} ({name}).")
            return np.asarray(file.get_tensor(stored), dtype=np.float32)
