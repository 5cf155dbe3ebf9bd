"""Where smolviz keeps things."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent

# Inside the package in a wheel or a frozen build, beside it in a checkout.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent) / "resources"


def cache_dir() -> Path:
    """Downloaded models and built graphs: everything here can be made again."""
    return Path(
        os.environ.get("SMOLVIZ_CACHE_DIR") or platformdirs.user_cache_dir("smolviz", False)
    )


def data_dir() -> Path:
    """Autosaved work, settings and the log."""
    return Path(os.environ.get("SMOLVIZ_DATA_DIR") or platformdirs.user_data_dir("smolviz", False))


def training_dir() -> Path:
    """A folder for each training, with the models that were made from it."""
    return data_dir() / "training"
