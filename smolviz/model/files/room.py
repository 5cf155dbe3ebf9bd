"""Whether a model fits this computer's disk and memory."""

import shutil

from smolviz.errors import SmolvizError
from smolviz.formatting import file_size
from smolviz.machine import usable_memory
from smolviz.model.config import Config
from smolviz.paths import cache_dir


def full_size(config: Config, stored_bytes: int) -> int:
    """The size of stored weights once they are widened to 32 bits."""
    if "weight_count" in config:  # smolviz's own count, for a GGUF file
        return 4 * int(config["weight_count"])
    stored_type = config.get("dtype") or config.get("torch_dtype")
    return stored_bytes * (2 if stored_type in ("float16", "bfloat16") else 1)


def check_room(disk_bytes: int, weight_bytes: int) -> None:
    memory = usable_memory()
    if weight_bytes * 1.1 > memory:
        raise SmolvizError(
            f"At full precision this model needs {file_size(weight_bytes * 1.1)} of memory, "
            f"and {file_size(memory)} can be used here. Choose a smaller model."
        )
    free = shutil.disk_usage(cache_dir()).free if disk_bytes else 0
    if disk_bytes > free:
        raise SmolvizError(
            f"This model needs {file_size(disk_bytes)} in {cache_dir()}, and {file_size(free)} is "
            "free. Make room there, or set SMOLVIZ_CACHE_DIR to a folder on another disk."
        )
