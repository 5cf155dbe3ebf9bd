"""Files that another program left in the Hugging Face cache. They are only ever read."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from smolviz.errors import SmolvizError
from smolviz.model.config import read_config


class Snapshot(NamedTuple):
    """Some of one commit's files: a program fetches only those that it needs."""

    repository: Path
    commit: str

    @property
    def folder(self) -> Path:
        return self.repository / "snapshots" / self.commit

    def listing(self) -> set[str] | None:
        """All of the commit's files, if the program kept a list of them."""
        with suppress(SmolvizError):
            tree = read_config(self.repository / "trees" / f"{self.commit}.json")
            if tree.get("format_version") == 1 and isinstance(tree.get("files"), dict):
                return set(tree["files"])
        return None

    def unchecked(self, names: Iterable[str]) -> tuple[str, ...]:
        """The files that are neither here, nor noted as missing from the commit."""
        places = self.folder, self.repository / ".no_exist" / self.commit
        return tuple(name for name in names if not any((each / name).is_file() for each in places))


def find_snapshot(repository_name: str, revision: str) -> Snapshot | None:
    """The snapshot of this revision, if it holds any weights."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, "models--" + repository_name.replace("/", "--"))
    branch = repository / "refs" / (revision or "main")
    snapshot = Snapshot(repository, branch.read_text().strip() if branch.is_file() else revision)
    return snapshot if any(snapshot.folder.glob("*.safetensors")) else None
