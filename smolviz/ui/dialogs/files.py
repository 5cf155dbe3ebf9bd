"""Asking for a file. The dialogs do not block, so the model keeps running behind them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from smolviz.session.tables import Table
from smolviz.ui.panel import Stage

Then = Callable[[Path], object]
CSV = ["CSV table (*.csv)"]


def _dialog(
    stage: Stage, parent: QWidget, title: str, kinds: Sequence[str], then: Then
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, stage.preferences.folder)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(kinds)

    def chosen() -> None:
        path = Path(dialog.selectedFiles()[0])
        stage.preferences.folder = str(path.parent)
        then(path)

    dialog.accepted.connect(chosen)
    return dialog


def ask_to_open(
    stage: Stage, parent: QWidget, title: str, kinds: Sequence[str], then: Then
) -> None:
    """With no kinds, it asks for a folder."""
    dialog = _dialog(stage, parent, title, kinds, then)
    modes = QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFile if kinds else modes.Directory)
    dialog.open()


def ask_to_save(
    stage: Stage,
    parent: QWidget,
    title: str,
    stem: str,
    kinds: Sequence[str],
    then: Then,
    *,
    appending: bool = False,
) -> None:
    def suffix(kind: str) -> str:
        return kind.rpartition("*.")[2].rstrip(")")

    dialog = _dialog(stage, parent, title, kinds, then)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, appending)
    dialog.setDefaultSuffix(suffix(kinds[0]))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffix(kind)))
    dialog.selectFile(f"{stem}.{suffix(kinds[0])}")
    dialog.open()


def ask_to_export(stage: Stage, parent: QWidget, stem: str, table: Table) -> None:
    export = partial(stage.bench.documents.export, table=table)
    ask_to_save(stage, parent, "Export CSV", stem, CSV, export)
