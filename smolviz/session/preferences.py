"""What the window remembers between launches."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from smolviz.analysis.csv_output import Separators
from smolviz.errors import SmolvizError
from smolviz.files import atomic_write
from smolviz.paths import data_dir

ThemeName = Literal["system", "light", "dark", "high-contrast"]
ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)
_MOST_RECENT = 8


class Preferences(Struct):
    """Choices that belong to the person, and not to any piece of work."""

    geometry: bytes = b""
    theme: ThemeName = "system"
    zoom: Annotated[float, Meta(ge=ZOOMS[0], le=ZOOMS[-1])] = 1.0
    recent: list[str] = []
    folder: str = ""
    lesson_offered: bool = False
    animate: bool = True
    slide_figures: bool = True  # 16:9, or else the shape that they have on screen
    bars: Annotated[int, Meta(ge=5, le=50)] = 10
    speed_index: Annotated[int, Meta(ge=0)] = 3
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 200
    panes: dict[str, list[Annotated[float, Meta(ge=0, le=1)]]] = {}  # shares, once dragged
    separators: Separators | None = None  # None follows the system's language.

    def remember_file(self, path: Path) -> None:
        self.recent = list(dict.fromkeys([str(path), *self.recent]))[:_MOST_RECENT]


class PreferencesFile:
    """Windows share the file, so each writes only what it has changed itself."""

    def __init__(self) -> None:
        self.values = _read()
        self._stored = structs.asdict(self.values)

    def take_changes(self) -> dict[str, Any]:
        before, self._stored = self._stored, structs.asdict(self.values)
        return {name: value for name, value in self._stored.items() if value != before[name]}


def _path() -> Path:
    return data_dir() / "preferences.json"


def _read() -> Preferences:
    """Each value on its own, so that a bad one costs no other."""
    values: dict[str, Any] = {}
    with suppress(OSError):
        data = _path().read_bytes()
        text = data.decode(json.detect_encoding(data), "replace")
        for field in structs.fields(Preferences):
            if key := re.search(rf'"{field.name}"\s*:\s*', text):
                with suppress(ValueError, RecursionError):
                    value, _ = json.JSONDecoder().raw_decode(text, key.end())
                    values[field.name] = msgspec.convert(value, field.type)
    return Preferences(**values)


def write_preferences(changes: dict[str, Any]) -> None:
    from filelock import FileLock

    # Autosave already reports a folder that cannot be written.
    with suppress(OSError, SmolvizError):
        _path().parent.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(_path().with_suffix(".lock"), timeout=2):
            stored = _read()
            merged = structs.replace(stored, **(changes | {"recent": stored.recent}))
            for name in changes.get("recent", [])[:1]:
                merged.remember_file(Path(name))
            with atomic_write(_path(), private=True) as file:
                # Unlike msgspec, json can spell a path that is not valid Unicode.
                file.write(json.dumps(msgspec.to_builtins(merged), indent=1).encode())
