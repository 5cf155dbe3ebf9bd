"""Asking before something is lost for good."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import label


class Question(QDialog):
    """Cancel is always offered, and is what Enter and Esc do."""

    def __init__(
        self,
        theme: Theme,
        parent: QWidget,
        title: str,
        text: str,
        answers: Mapping[str, Callable[[], object]],
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("smolviz")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        def button(name: str) -> Button:
            def answer() -> None:
                self.accept()
                answers[name]()

            return Button(name, name, answer)

        cancel = Button("Cancel", "Leave everything as it is.", self.reject, "primary")
        buttons = row(theme, None, *map(button, answers), cancel)
        parts = label(title, "heading"), label(text, wrap=True), buttons
        self.setLayout(column(theme, *parts, gap=14, margins=(20, 18, 20, 16)))
        self.ensurePolished()
        self.setFixedSize(theme.px(500), self.heightForWidth(theme.px(500)))
        cancel.setFocus()
