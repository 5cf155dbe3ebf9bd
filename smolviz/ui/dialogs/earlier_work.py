"""The list of unsaved work that no window has open."""

import time
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from smolviz.formatting import counted, file_size
from smolviz.session.saving import earlier_work
from smolviz.session.saving.document import file_of
from smolviz.session.saving.documents import OTHER_VERSION
from smolviz.session.saving.earlier_work import Entry
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.question import Question
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label, tooltip

_ABOUT = (
    "Work that is in no file stays here until you delete it. "
    "What a window has open now is not listed."
)


def _cells(entry: Entry) -> list[str]:
    summary = entry.summary
    text = summary.text.replace("\n", "↵") or "(empty prompt)"
    if summary.lesson_digest:
        text = f"Lesson “{text}”, page {summary.page + 1}"
    if path := file_of(summary):
        text = f"Changes to {path.name}: {text}"
    counts = {"prompt": summary.prompts, "step": summary.steps, "run": summary.runs}
    holds = ", ".join(counted(count, noun) for noun, count in counts.items() if count)
    when = time.strftime("%d %b %Y, %H:%M", time.localtime(entry.changed)).lstrip("0")
    return [entry.problem or text, holds, file_size(entry.size), when]


class EarlierWorkDialog(QDialog):
    """Opens or deletes an entry of Earlier work."""

    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Earlier work")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        self._entries: list[Entry] = []
        self._open = True
        theme = context.theme
        self.list = described(QTreeWidget(), "Earlier work", "Double-click an entry to open it.")
        self.list.setHeaderLabels(["Text", "Holds", "Size", "Last changed"])
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.itemSelectionChanged.connect(self._show_choice)
        self.list.itemActivated.connect(self._recover)
        self._about = label("Looking…", "muted", wrap=True)
        self._recover_button = Button(
            "Open", "Open this work. What is open now is kept.", self._recover, "primary"
        )
        self._delete = Button(
            "Delete…", "Delete the selected work.", lambda: self._confirm(self._chosen())
        )
        self._delete_all = Button(
            "Delete all…", "Delete everything in this list.", lambda: self._confirm(self._entries)
        )
        QShortcut(QKeySequence.StandardKey.Delete, self, self._delete.click)
        close = Button("Close", "Close this list.", self.reject)
        buttons = row(theme, self._delete, self._delete_all, None, close, self._recover_button)
        self.setLayout(column(theme, self._about, self.list, buttons, gap=12, margins=(16,) * 4))
        self.resize(parent.window().size().boundedTo(QSize(theme.px(860), theme.px(430))))
        self.finished.connect(self._note_closed)
        self._show_choice()
        self._refresh()

    def _note_closed(self) -> None:
        self._open = False

    def _refresh(self) -> None:
        self._context.bench.disk.run("earlier work list", earlier_work.entries, self._show_entries)

    def _show_entries(self, entries: list[Entry]) -> None:
        if not self._open:
            return
        self.list.clear()
        self._entries = entries
        for entry in entries:
            item = QTreeWidgetItem(self.list, cells := _cells(entry))
            item.setToolTip(0, tooltip(f"{cells[0]} ({entry.path})"))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self._about.setText(_ABOUT if entries else f"There is no earlier work. {_ABOUT}")
        self._show_choice()

    def _chosen(self) -> list[Entry]:
        return [self._entries[index.row()] for index in self.list.selectionModel().selectedRows()]

    def _show_choice(self) -> None:
        chosen = self._chosen()
        self._recover_button.setEnabled(len(chosen) == 1 and not chosen[0].problem)
        self._delete.setEnabled(bool(chosen))
        self._delete_all.setEnabled(bool(self._entries))

    def _recover(self) -> None:
        if self._recover_button.isEnabled():
            self._context.bench.documents.recover(self._chosen()[0].path)
            self.accept()

    def _confirm(self, entries: list[Entry]) -> None:
        def delete() -> None:
            paths = [entry.path for entry in entries]
            self._context.bench.disk.run("earlier work", partial(earlier_work.delete, paths))
            self._context.bench.session.notices.clear(OTHER_VERSION)
            self._refresh()

        is_one = len(entries) == 1
        title = "Delete this work?" if is_one else f"Delete these {len(entries):,} entries?"
        named = f"{_cells(entries[0])[0]}\n\n" if is_one else ""
        text = f"{named}This cannot be undone. Saved files are not touched."
        Question(self._context.theme, self, title, text, {"Delete": delete}).open()
