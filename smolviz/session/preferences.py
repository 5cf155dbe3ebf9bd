"""What the window remembers between launches."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from smolviz.errors import SmolvizError
from smolviz.files import atomic_write
from smolviz.paths import data_dir

ThemeName = Literal["system", "light", "dark", "high-contrast"]
ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0)


class Preferences(Struct):
    geometry: bytes = b""
    theme: ThemeName = "system"
    zoom: Annotated[float, Meta(ge=ZOOMS[0], le=ZOOMS[-1])] = 1.0
    recent: list[str] = []
    folder: str = ""
    lesson_offered: bool = False
    bars: Annotated[int, Meta(ge=5, le=50)] = 10
    speed_index: Annotated[int, Meta(ge=0)] = 3
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 200

    @classmethod
    def load(cls) -> "Preferences":
        with suppress(OSError, ValueError, msgspec.MsgspecError):
            return msgspec.json.decode(_path().read_bytes(), type=cls)
        return cls()

    def remember_file(self, path: Path) -> None:
        self.recent = list(dict.fromkeys([str(path), *self.recent]))[:8]

    def save(self) -> None:
        # Autosave already reports a folder that cannot be written.
        with suppress(OSError, UnicodeError, SmolvizError):
            _path().parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(_path()) as file:
                file.write(msgspec.json.encode(self))


def _path() -> Path:
    return data_dir() / "preferences.json"
