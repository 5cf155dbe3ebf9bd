"""The File menu's questions and lists."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.earlier_work import EarlierWorkDialog
from smolviz.ui.dialogs.export import ExportDialog
from smolviz.ui.dialogs.files import ask_to_open, ask_to_save
from smolviz.ui.panels.figures import visible_figures


class FileCommands:
    """Asks which file, and passes it on to the workbench."""

    def __init__(self, context: PanelContext, window: QWidget) -> None:
        self._context = context
        self._window = window
        self._bench = context.bench
        self.lists = {
            "Open &recent": self._list_recent,
            "&Figures": self._list_figures,
        }

    def open(self) -> None:
        kinds = [
            "Sessions, lessons, text and chats (*.smolviz *.autosave *.toml *.txt *.md *.json)",
            "Models (*.gguf *.onnx)",
            "Any file, as a prompt (*)",
        ]
        ask_to_open(self._context, self._window, "Open", kinds, self._bench.open)

    def save(self) -> None:
        if path := self._bench.documents.path:
            self._bench.documents.save(path, replace=False)
        else:
            self.save_as()

    def save_as(self) -> None:
        documents = self._bench.documents
        stem = documents.path.stem if documents.path else "session"
        save = partial(documents.save, replace=True)
        ask_to_save(
            self._context, self._window, "Save", stem, ["smolviz session (*.smolviz)"], save
        )

    def list_earlier(self) -> None:
        EarlierWorkDialog(self._context, self._window).open()

    def export(self) -> None:
        ExportDialog(self._context, self._window).open()

    def add_page(self) -> None:
        title, append = "Add a page to a lesson, new or old", self._bench.lessons.append_current
        ask_to_save(
            self._context,
            self._window,
            title,
            "lesson",
            ["smolviz lesson (*.toml)"],
            append,
            appending=True,
        )

    def _list_recent(self, menu: QMenu) -> None:
        for name in self._bench.preferences.recent:
            menu.addAction(name.replace("&", "&&"), partial(self._bench.documents.open, Path(name)))

    def _list_figures(self, menu: QMenu) -> None:
        for figure in visible_figures(self._window):
            figure.fill_menu(menu.addMenu(figure.widget.accessibleName()))
