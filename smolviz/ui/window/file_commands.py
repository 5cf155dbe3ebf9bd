"""The File menu's questions and lists."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from smolviz.analysis.table import Table
from smolviz.session.saving.lesson.answers import marks_table
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.earlier_work import EarlierWorkDialog
from smolviz.ui.dialogs.export import ExportDialog
from smolviz.ui.dialogs.files import (
    Then,
    ask_to_export,
    ask_to_open,
    ask_to_open_several,
    ask_to_save,
)
from smolviz.ui.lessons.editor import KINDS
from smolviz.ui.lessons.hand_in import HandIn
from smolviz.ui.panels.figures import visible_figures, whole_view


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
        save = partial(documents.save, replace=True)
        ask_to_save(
            self._context,
            self._window,
            "Save",
            documents.stem,
            ["smolviz session (*.smolviz)"],
            save,
        )

    def list_earlier(self) -> None:
        EarlierWorkDialog(self._context, self._window).open()

    def export(self) -> None:
        ExportDialog(self._context, self._window).open()

    def add_page(self) -> None:
        self._ask_for_lesson(
            "Add a page to a lesson, new or old", self._bench.author.append_current
        )

    def write_lesson(self) -> None:
        self._ask_for_lesson("Name a new lesson, or choose one to edit", self._bench.author.open)

    def _ask_for_lesson(self, title: str, then: Then) -> None:
        dialog = ask_to_save(
            self._context, self._window, title, "lesson", KINDS, then, appending=True
        )
        dialog.setLabelText(QFileDialog.DialogLabel.Accept, "Choose")

    def hand_in(self) -> None:
        HandIn(self._context, self._window, self.save_as).open()

    def collect_answers(self) -> None:
        context, notices = self._context, self._bench.session.notices
        notes: list[str] = []

        def export(table: Table) -> None:
            notices.show("answers", " ".join(notes[:3]), "caveat")
            ask_to_export(context, self._window, "answers", table)

        def read(paths: list[Path]) -> None:
            self._bench.disk.run("answers", partial(marks_table, paths, notes.append), export)

        ask_to_open_several(
            context, self._window, "Choose the students' files", ["Sessions (*.smolviz)"], read
        )

    def _list_recent(self, menu: QMenu) -> None:
        for name in self._bench.preferences.recent:
            menu.addAction(name.replace("&", "&&"), partial(self._bench.documents.open, Path(name)))

    def _list_figures(self, menu: QMenu) -> None:
        preferences, figures = self._context.preferences, visible_figures(self._window)
        if len(figures) > 1 and (whole := whole_view(self._context, self._window)):
            whole.fill_menu(menu.addMenu("The whole tab"))
        for figure in figures:
            figure.fill_menu(menu.addMenu(figure.title))
        menu.addSeparator()
        shape = menu.addAction("Shape them for a 16:9 slide")
        shape.setCheckable(True)
        shape.setChecked(preferences.slide_figures)
        shape.toggled.connect(partial(setattr, preferences, "slide_figures"))
