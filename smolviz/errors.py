"""The failures that a user can do something about."""


class SmolvizError(Exception):
    """A failure whose message names the cause in plain words, and is shown as it is."""


class Cancelled(Exception):
    """The user stopped the work."""


class NotDownloaded(SmolvizError):
    """The model is on the hub, and nobody has asked for it to be fetched."""
