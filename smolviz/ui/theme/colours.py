"""Colours that are worked out from others."""

from PySide6.QtGui import QColor

# Lightness falls all along it, so it reads the same with any colour vision.
_HEAT = ("#fcf6dd", "#fdd08a", "#f58d53", "#c9435f", "#762a7d", "#2a1255")


def blend(start: QColor, end: QColor, share: float) -> QColor:
    def mix(low: int, high: int) -> int:
        return round(low + (high - low) * share)

    return QColor(
        mix(start.red(), end.red()), mix(start.green(), end.green()), mix(start.blue(), end.blue())
    )


def heat(share: float) -> QColor:
    place = min(max(share, 0), 1) * (len(_HEAT) - 1)
    low = min(int(place), len(_HEAT) - 2)
    return blend(QColor(_HEAT[low]), QColor(_HEAT[low + 1]), place - low)


def ink_on(fill: QColor) -> QColor:
    brightness = 0.299 * fill.red() + 0.587 * fill.green() + 0.114 * fill.blue()
    return QColor("#11151f" if brightness > 135 else "#ffffff")
