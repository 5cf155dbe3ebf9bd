"""A trained model as an ordinary Hugging Face folder."""

import json
import os
from pathlib import Path

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, check_writable, explaining_write
from smolviz.sampling.prediction import Floats
from smolviz.training.learner import Learner
from smolviz.training.merges import END_TOKEN

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def check_folder(folder: Path) -> None:
    """Refuse now what `save_model` would refuse once the work is done."""
    with explaining_write(folder):
        if taken := [name for name in _FILES if (folder / name).exists()]:
            raise SmolvizError(
                f"{folder} already has a {taken[-1]}, and a model is never written over. Choose "
                "another folder."
            )
        nearest = next(
            each for each in (folder.absolute(), *folder.absolute().parents) if each.exists()
        )
        if not nearest.is_dir():
            raise SmolvizError(f"Cannot write {folder}: {nearest} is a file, not a folder.")
        check_writable(nearest / f".{os.urandom(4).hex()}")


def save_model(learner: Learner, weights: Floats, folder: Path) -> None:
    """The weights come last, so a folder that has them is whole."""
    from safetensors.numpy import save

    check_folder(folder)
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "bos_token": END_TOKEN,
        "eos_token": END_TOKEN,
    }
    texts = (
        json.dumps(learner.network.config, indent=2),
        learner.tokenizer_file,
        json.dumps(settings, indent=2),
    )
    contents = (
        *(f"{text}\n".encode() for text in texts),
        save(learner.network.tensors(weights), {"format": "pt"}),
    )
    with explaining_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
    for name, data in zip(_FILES, contents, strict=True):
        with atomic_write(folder / name) as file:
            file.write(data)
