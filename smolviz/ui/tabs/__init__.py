"""One file or folder for each name in `session.view.Tab`. Each gives its panel as `TAB`."""

from importlib import import_module
from typing import get_args

from smolviz.session.view import Tab
from smolviz.ui.panels.panel import TabPanel


def all_tabs() -> dict[Tab, type[TabPanel]]:
    return {name: import_module(f"{__name__}.{name}").TAB for name in get_args(Tab)}
