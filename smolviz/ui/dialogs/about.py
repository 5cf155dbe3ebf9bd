"""The version, and the licences of all that smolviz carries."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QWidget

from smolviz import __version__
from smolviz.paths import RESOURCES, cache_dir, data_dir
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import Button, chooser
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label


class About(QDialog):
    """Shows the version, the folders in use and each licence."""

    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About smolviz")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        files = sorted((RESOURCES / "licences").glob("*.txt"), key=lambda path: path.name.lower())
        text = described(QPlainTextEdit(readOnly=True), "Licence text", "The chosen licence.")

        def show(index: int) -> None:
            text.setPlainText(files[index].read_text("utf-8"))

        names = chooser(
            "Licences", "The parts that others made.", [path.stem for path in files], show
        )
        show(0)
        about = label(
            "See how a real language model picks its next token. Everything runs on this computer."
            f"\n\nModels: {cache_dir()}\nAutosaves, preferences and the log: {data_dir()}",
            wrap=True,
        )
        title = label(f"smolviz {__version__}", "heading")
        choice = row(theme, label("Third-party licences"), (names, 1))
        close = row(theme, None, Button("Close", "Close this window.", self.accept))
        self.setLayout(column(theme, title, about, choice, text, close, gap=10, margins=(16,) * 4))
        self.resize(theme.px(700), theme.px(540))
