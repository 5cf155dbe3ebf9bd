"""Models made on the spot from the toy, for sizes that no small real model has."""

import json
import shutil

import numpy as np
from safetensors.numpy import load_file, save_file

from smolviz.paths import RESOURCES


def toy_copy(folder, **config_changes):
    shutil.copytree(RESOURCES / "toy" / "trained", folder, dirs_exist_ok=True)
    config = json.loads((folder / "config.json").read_bytes()) | config_changes
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def wide_model(folder, vocabulary):
    toy_copy(folder, vocab_size=vocabulary)
    weights = load_file(folder / "model.safetensors")
    table = weights["model.embed_tokens.weight"]
    extra = np.random.default_rng(0).normal(
        0, table.std(), (vocabulary - len(table), table.shape[1])
    )
    weights["model.embed_tokens.weight"] = np.vstack([table, extra.astype(np.float32)])
    save_file(weights, folder / "model.safetensors")
    return folder
