"""Each training's folder. docs/formats.md describes it."""

import shutil
import zipfile
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import msgspec
import numpy as np

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write, check_version, explaining_write
from smolviz.model.files.inventory import free_space
from smolviz.paths import training_dir
from smolviz.session.features.train.training import Checkpoint, Training
from smolviz.training.adam import Adam
from smolviz.training.folder import save_model
from smolviz.training.learner import Learner
from smolviz.training.merges import Merge
from smolviz.training.options import Recipe
from smolviz.training.trainer import Point

_FORMAT, _VERSION = "smolviz-training", 1
_DAMAGE = OSError, ValueError, KeyError, EOFError, msgspec.MsgspecError, zipfile.BadZipFile


class _Record(msgspec.Struct):
    format: str
    version: int
    name: str
    credit: str
    recipe: Recipe
    steps: int
    merges: list[Merge]
    points: list[Point]
    blew_up: bool


def _folder(number: int) -> Path:
    return training_dir() / str(number)


def _numbers() -> list[int]:
    return sorted(int(path.name) for path in training_dir().glob("[1-9]*") if path.name.isdecimal())


def _read_record(number: int) -> _Record:
    record = msgspec.json.decode((_folder(number) / "training.json").read_bytes(), type=_Record)
    check_version(f"Training {number}", record.format, _FORMAT, record.version, _VERSION)
    return record


def titles() -> dict[int, str]:
    """The newest first."""
    found = {}
    for number in reversed(_numbers()):
        found[number] = "damaged"
        with suppress(*_DAMAGE, SmolvizError):
            record = _read_record(number)
            progress = f"step {record.points[-1].step:,}" if record.points else "not started"
            found[number] = f"{record.name}, {progress} ({record.recipe.describe()})"
    return found


def create(training: Training) -> Training:
    """Give it a folder, if it has none."""
    if training.number:
        return training
    with explaining_write(training_dir()):
        training_dir().parent.mkdir(0o700, parents=True, exist_ok=True)
        training_dir().mkdir(0o700, exist_ok=True)
        for number in count(max(_numbers(), default=0) + 1):
            with suppress(FileExistsError):  # Another window took it first.
                _folder(number).mkdir()
                break
    with atomic_write(_folder(number) / "text.txt") as file:
        file.write(training.text.encode())
    save(training := replace(training, number=number))
    return training


def save(training: Training) -> None:
    """With its last checkpoint. The optimiser's file comes last, and says which step is whole."""
    folder = _folder(training.number)
    for last in training.checkpoints[-1:]:
        with atomic_write(folder / f"step-{training.step}.npy") as file:
            np.save(file, last.weights)
    chosen = training.name, training.credit, training.recipe, training.steps
    record = _Record(
        _FORMAT, _VERSION, *chosen, list(training.merges), training.points, training.blew_up
    )
    with atomic_write(folder / "training.json") as file:
        file.write(msgspec.json.encode(record))
    if adam := training.adam:
        with atomic_write(folder / "adam.npz") as file:
            np.savez(file, step=training.step, mean=adam.mean, mean_square=adam.mean_square)


def load(number: int) -> Training:
    folder = _folder(number)
    try:
        record, text = _read_record(number), (folder / "text.txt").read_bytes().decode()
        training = Training(record.name, text, record.credit, record.recipe, record.steps, number)
        if not (record.points and (folder / "adam.npz").exists()):
            return training
        with (folder / "adam.npz").open("rb") as file, np.load(file) as saved:
            step, adam = int(saved["step"]), Adam(saved["mean"], saved["mean_square"])
        checkpoints = tuple(
            Checkpoint(point, np.load(folder / f"step-{point.step}.npy"))
            for point in record.points
            if point.step <= step
        )
        learner = Learner(record.recipe, record.merges)
        arrays = adam.mean, adam.mean_square, *(each.weights for each in checkpoints)
        if {each.shape for each in arrays} != {(learner.network.size,)}:
            raise ValueError("its weights do not fit its shape")
    except _DAMAGE as error:
        raise SmolvizError(f"Training {number} is damaged ({error}). It is in {folder}.") from error
    training = replace(training, merges=tuple(record.merges), learner=learner)
    return replace(training, checkpoints=checkpoints, adam=adam, blew_up=record.blew_up)


def model_folder(training: Training, checkpoint: Checkpoint) -> Path:
    """It is written once and never changed, so the sessions that are made with it reopen."""
    assert training.learner
    folder = _folder(training.number) / f"Training {training.number}, step {checkpoint.point.step}"
    if not (folder / "model.safetensors").exists():
        shutil.rmtree(folder, ignore_errors=True)
        save_model(training.learner, checkpoint.weights, folder)
    return folder.absolute()


def delete(number: int) -> None:
    for path in _folder(number).glob("*/model.safetensors"):
        with suppress(SmolvizError):  # Its graph can be freed later, in the model picker.
            free_space(str(path.parent.absolute()))
    with explaining_write(_folder(number)), suppress(FileNotFoundError):
        shutil.rmtree(_folder(number))
