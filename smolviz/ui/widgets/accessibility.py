"""What a screen reader gets from widgets that paint themselves.

Any widget with a `read_out` method is described by what that returns. It is called only on demand.
"""

from functools import cache
from typing import Any

from PySide6.QtCore import QObject
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QAbstractSlider, QAccessibleWidget, QWidget


class _Interface(QAccessibleWidget):
    def text(self, kind: QAccessible.Text) -> str:
        widget: Any = self.object()
        is_value = kind == QAccessible.Text.Value and isinstance(widget, QAbstractSlider)
        if is_value or kind == QAccessible.Text.Description:
            return str(widget.read_out())
        return super().text(kind)


def _interface_for(_class_name: str, widget: QObject) -> QAccessibleWidget | None:
    if not (isinstance(widget, QWidget) and hasattr(widget, "read_out")):
        return None
    roles = QAccessible.Role
    return _Interface(widget, roles.Slider if isinstance(widget, QAbstractSlider) else roles.Chart)


@cache
def serve_screen_readers() -> None:
    QAccessible.installFactory(_interface_for)


def announce(widget: QWidget, text: str) -> None:
    """Speak the item or value that a key has moved to."""
    if QAccessible.isActive():
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(widget, text))
