"""Session format 1, which had one set of settings and no runs, pins, view or lesson."""

import msgspec
from msgspec import Raw, Struct

from smolviz.session.saving.format import schema


# It let a person add keys of their own.
class _Model(schema.Model, forbid_unknown_fields=False):
    pass


class _Prompt(schema.Prompt, forbid_unknown_fields=False):
    pass


class Step(schema.Step, forbid_unknown_fields=False):
    """A step, which may have keys of a person's own."""


class _Session(Struct):
    format: str
    version: int
    settings: Raw
    current: int
    models: list[_Model]
    prompts: list[_Prompt]
    steps: list[Raw]


def upgrade(text: str | bytes) -> schema.Session:
    old = msgspec.json.decode(text, type=_Session)
    return schema.Session(
        old.format,
        old.version,
        workspaces=[schema.Workspace(old.current, old.settings, view=Raw())],
        models=[*old.models],
        prompts=[*old.prompts],
        steps=old.steps,
    )
