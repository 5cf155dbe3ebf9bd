"""Values that transformers produced. The scripts in tests/reference make them."""

import json
from functools import cache
from pathlib import Path

import pytest

from smolviz.model.files.catalog import DEFAULT_MODEL
from smolviz.model.load import load
from smolviz.session.saving.format.reader import read

REFERENCE = Path(__file__).parent / "reference"
FIXTURES = Path(__file__).parent / "fixtures"
CAPITAL = "The capital of France is"


@cache
def expected(name):
    return json.loads((REFERENCE / "expected" / f"{name}.json").read_bytes())


def checkpoint(name):
    return REFERENCE / "checkpoints" / name


def saved_work(path):
    return read(path).contents.workspace.history


def open_model(name):
    return load(str(name), lambda _: None)


def with_marks(names):
    """Models to test, with those that must be downloaded left to --all-models."""

    def is_at_hand(name):
        return name == DEFAULT_MODEL or name.startswith("toy") or "/" not in name

    return [
        pytest.param(name, marks=[] if is_at_hand(name) else pytest.mark.all_models)
        for name in names
    ]
