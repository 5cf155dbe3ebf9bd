"""The failures that a user can do something about."""


class SmolvizError(Exception):
    """A failure whose message names the cause in plain words, and is shown as it is."""


class Cancelled(Exception):
    """The user stopped the work."""


class NotDownloaded(SmolvizError):
    """The model is on the hub, and nobody has asked for it to be fetched."""


class BaseNotDownloaded(NotDownloaded):
    """That model is the base that an adapter names."""


class SeveralModels(SmolvizError):
    """A folder or a repository holds more than one, so the user must choose."""

    def __init__(self, place: str, names: list[str]) -> None:
        listed = ", ".join(name.replace("\\", "/").rpartition("/")[2] for name in names[:12])
        more = ", …" * bool(names[12:])
        super().__init__(f"{place} has {listed}{more}. Choose one, such as {names[0]}")
        self.names = names
