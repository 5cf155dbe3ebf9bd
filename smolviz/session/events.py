"""What the session tells its listeners."""

from collections.abc import Callable
from enum import Flag, auto

type Callback = Callable[[], object]


class Change(Flag):
    """A part of the session that has changed."""

    TEXT = auto()  # the current tokens, or the tree around them
    JUMP = auto()  # with TEXT, when it did not simply grow
    NEXT = auto()  # the prediction for the coming token
    SELECTION = auto()  # the chosen token, or the prediction that it came from
    SETTINGS = auto()
    VIEW = auto()
    MODEL = auto()
    LOADING = auto()
    PLAYER = auto()
    SCORES = auto()
    NOTICE = auto()
    FILE = auto()
    PICKS = auto()
    RUNS = auto()
    INSIDE = auto()
    WHY = auto()
    TRAIN = auto()
    LOOKS = auto()  # at a training's checkpoints
    COMPARE = auto()
    WORD = auto()  # the chance of the word in Find
    LESSON = auto()
    RESPONSE = auto()  # to a lesson's question
    DRAFT = auto()  # the lesson that is being written
    FETCH = auto()
