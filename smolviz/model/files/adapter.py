"""An adapter's settings: whether smolviz can merge it, and where its base model is."""

import re
from pathlib import Path

from smolviz.errors import SmolvizError
from smolviz.model.config import Config, read_config

ADAPTER_FILE, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
# Every other key switches on some variant, if it has a value.
_PLAIN = re.compile(
    r"r|lora_(alpha|dropout|bias)|(rank|alpha|layers)_pattern|use_rslora|fan_in_fan_out|bias"
    r"|(target|exclude)_modules|modules_to_save|layers_to_transform|init_lora_weights|eva_config"
    r"|peft_(type|version)|task_type|base_model_name_or_path|revision|inference_mode|auto_mapping"
    r"|megatron_core|qalora_group_size|runtime_config"
)
# The others move part of the base's weights into the adapter.
_PLAIN_STARTS = True, False, "gaussian", "eva", "orthogonal"


def read_adapter(folder: Path) -> Config:
    settings = read_config(folder / ADAPTER_FILE)
    odd = [key for key, value in settings.items() if value and not _PLAIN.fullmatch(key)]
    if settings.get("init_lora_weights", True) not in _PLAIN_STARTS:
        odd.append(f"init_lora_weights {settings['init_lora_weights']}")
    if settings.get("task_type") not in (None, "CAUSAL_LM"):
        odd.append(f"task_type {settings['task_type']}")
    if (kind := settings.get("peft_type")) != "LORA" or odd:
        raise SmolvizError(
            "smolviz merges plain LoRA adapters, and this one is "
            f"{kind if kind != 'LORA' else f'LoRA with {odd[0]}'}. "
            "If PEFT's merge_and_unload can merge it, save the result in a new folder."
        )
    return settings


def base_name(folder: Path, settings: Config, *, is_own: bool) -> str:
    """A hub id or, for the user's own adapter, perhaps a folder that it was trained beside."""
    name = str(settings.get("base_model_name_or_path") or "")
    if re.match(r"\s*[/\\]{2}", name):  # Opening a model must not make this computer call another.
        raise SmolvizError(
            f"The adapter's base, {name}, is on a network share. Copy it beside the adapter."
        )
    places = [parent / name for parent in (folder, *folder.parents[:3], Path.cwd())]
    places += [folder.parent / Path(name).name]
    for place in places if name and is_own else ():
        if place.resolve() != folder.resolve() and (place / "config.json").is_file():
            return str(place.resolve())
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise SmolvizError(
            f"The adapter's base model, “{name}”, is not on this computer. Set "
            f"base_model_name_or_path in {folder / ADAPTER_FILE} to its folder or its hub id."
        )
    return f"{name}@{settings['revision']}" if settings.get("revision") else name
