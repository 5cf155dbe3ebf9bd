"""The failures that a user can do something about."""


class SmolvizError(Exception):
    """A failure whose message names the cause in plain words, and is shown as it is."""


class Cancelled(Exception):
    """The user stopped the work."""
