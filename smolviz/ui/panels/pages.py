"""One panel of several. Each is built when first shown, which keeps the launch quick."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QSizePolicy, QWidget

from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.layouts import column

type Maker = Callable[[PanelContext], Panel]


class Page(NamedTuple):
    """One of the panels to choose from."""

    name: str
    tip: str
    make: Maker


class Pages(QWidget):
    """Shows one panel at a time."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._context = context
        self._built: dict[Maker, Panel] = {}
        self._box = column(context.theme)
        self.setLayout(self._box)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def turn_to(self, make: Maker) -> None:
        for other, panel in self._built.items():
            if other is not make:
                panel.hide()
        if make not in self._built:
            self._built[make] = make(self._context)
            self._box.addWidget(self._built[make])
        self._built[make].show()
