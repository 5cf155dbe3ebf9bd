"""A slider over a list of values."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from smolviz.ui.widgets.accessibility import announce


class Slider(QSlider):
    """It stops only at the listed values. `spoken` says one of them in words."""

    def __init__(
        self,
        stops: Sequence[float],
        on_value: Callable[[float], object],
        spoken: Callable[[float], str],
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._stops = stops
        self._on_value = on_value
        self._spoken = spoken
        self._shown = stops[0]
        self.setRange(0, len(stops) - 1)
        self.setPageStep(max(1, len(stops) // 10))
        self.valueChanged.connect(self._moved)

    def _moved(self, index: int) -> None:
        self._on_value(self._stops[index])
        announce(self, self._spoken(self._stops[index]))

    def show_value(self, value: float) -> None:
        """A value that was typed may lie between two stops."""
        self._shown = value
        if self._stops[self.value()] != value:
            nearest = min(self._stops, key=lambda stop: (stop != value, abs(stop - value)))
            with QSignalBlocker(self):
                self.setValue(self._stops.index(nearest))

    def read_out(self) -> str:
        return self._spoken(self._shown)
