"""Asking for a file. The dialogs do not block, so the model keeps running behind them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from smolviz.analysis.csv_output import Separators
from smolviz.analysis.table import Table
from smolviz.analysis.transcript import Prompt
from smolviz.ui.context import PanelContext

type Then = Callable[[Path], object]
SEPARATORS: dict[Separators, str] = {
    "comma": "Commas, with decimal points",
    "semicolon": "Semicolons, with decimal commas",
}


def _dialog(
    context: PanelContext, parent: QWidget, title: str, kinds: Sequence[str], then: Then
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, context.preferences.folder)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(kinds)

    def chosen() -> None:
        path = Path(dialog.selectedFiles()[0])
        context.preferences.folder = str(path.parent)
        then(path)

    dialog.accepted.connect(chosen)
    return dialog


def ask_to_open(
    context: PanelContext, parent: QWidget, title: str, kinds: Sequence[str], then: Then
) -> None:
    """With no kinds, it asks for a folder."""
    dialog = _dialog(context, parent, title, kinds, then)
    modes = QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFile if kinds else modes.Directory)
    dialog.open()


def ask_to_open_several(
    context: PanelContext,
    parent: QWidget,
    title: str,
    kinds: Sequence[str],
    then: Callable[[list[Path]], object],
) -> None:
    dialog = _dialog(
        context, parent, title, kinds, lambda _: then(list(map(Path, dialog.selectedFiles())))
    )
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.open()


def ask_to_save(
    context: PanelContext,
    parent: QWidget,
    title: str,
    stem: str,
    kinds: Sequence[str],
    then: Then,
    *,
    appending: bool = False,
) -> QFileDialog:
    def suffix(kind: str) -> str:
        return kind.rpartition("*.")[2].rstrip(")")

    dialog = _dialog(context, parent, title, kinds, then)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, appending)
    dialog.setDefaultSuffix(suffix(kinds[0]))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffix(kind)))
    dialog.selectFile(f"{stem}.{suffix(kinds[0])}")
    dialog.open()
    return dialog


def ask_for_new_folder(
    context: PanelContext, parent: QWidget, title: str, name: str, then: Then
) -> None:
    """It is named as a file would be."""
    dialog = _dialog(context, parent, title, ["Folder (*)"], then)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    dialog.open()


def usual_separators(context: PanelContext) -> Separators:
    """As last chosen, or else what a spreadsheet expects in the system's language."""
    local: Separators = "semicolon" if QLocale().decimalPoint() == "," else "comma"
    return context.preferences.separators or local


def ask_to_export(
    context: PanelContext, parent: QWidget, stem: str, table: Table, prompts: Sequence[Prompt] = ()
) -> None:
    usual = usual_separators(context)
    order = sorted(SEPARATORS, key=lambda each: each != usual)
    kinds = {f"CSV: {SEPARATORS[each].lower()} (*.csv)": each for each in order}

    def export(path: Path) -> None:
        if (chosen := kinds.get(dialog.selectedNameFilter(), usual)) != usual:
            context.preferences.separators = chosen
        context.bench.exports.write(table, path, chosen, prompts)

    dialog = ask_to_save(context, parent, "Export CSV", stem, list(kinds), export)
