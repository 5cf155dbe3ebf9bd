"""One panel of several. Each is built when first shown, which keeps the launch quick."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QSizePolicy, QWidget

from smolviz.ui.panel import Panel, Stage
from smolviz.ui.widgets.basics import column

Maker = Callable[[Stage], Panel]


class Page(NamedTuple):
    name: str
    tip: str
    make: Maker


class Pages(QWidget):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._built: dict[Maker, Panel] = {}
        self._box = column(stage.look)
        self.setLayout(self._box)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def turn_to(self, make: Maker) -> None:
        for other, panel in self._built.items():
            if other is not make:
                panel.hide()
        if make not in self._built:
            self._built[make] = make(self._stage)
            self._box.addWidget(self._built[make])
        self._built[make].show()
