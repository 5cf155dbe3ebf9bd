"""The model picker."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from smolviz.formatting import file_size
from smolviz.model.files.inventory import StoredModel, free_space, inventory
from smolviz.model.files.names import canonical, parse_name
from smolviz.session.loading.slot import ModelSlot
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_open
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label


class ModelPicker(QDialog):
    """Chooses a model from the list, by name or by folder, and frees their space."""

    def __init__(
        self,
        context: PanelContext,
        parent: QWidget,
        slot: ModelSlot,
        on_choice: Callable[[str], object],
        title: str = "Choose a model",
    ) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        self._slot = slot
        self._on_choice = on_choice
        self._stock: list[StoredModel] = []
        self._open = True
        theme = context.theme
        self.list = described(QTreeWidget(), "Models", "Double-click a model to use it.")
        self.list.setHeaderLabels(["Model", "", "Download", "Licence", "On this computer"])
        self.list.setRootIsDecorated(False)
        self.list.currentItemChanged.connect(self._show_choice)
        self.list.itemActivated.connect(self._use_listed)
        tip = "A Hugging Face id or address, a folder, a LoRA adapter, or a GGUF or .onnx file."
        self._other = described(QLineEdit(), "Another model", tip)
        self._other.setPlaceholderText("owner/model, an address, a folder or a file")
        self._other.textChanged.connect(self._show_choice)
        self._other.returnPressed.connect(self._use_current)
        browse = Button("Folder…", "Choose a model's folder on this computer.", self._browse)
        tip = "Delete what smolviz downloaded and built for this model. Your own folders stay."
        self._free = Button("Free space", tip, self._free_space)
        self._use = Button(
            "Use", "Load this model. The prompt is kept.", self._use_current, "primary"
        )
        file = Button(
            "File…",
            "Choose a GGUF or .onnx file.",
            partial(self._browse, ["Models (*.gguf *.onnx)", "Any file (*)"]),
        )
        tip = "For a checkpoint that has no tokenizer: a hub id or a folder that has the right one."
        self._tokenizer = described(QLineEdit(placeholderText="its own"), "Tokenizer", tip)
        self._tokenizer.returnPressed.connect(self._use_current)
        other = row(
            theme,
            label("Another model"),
            (self._other, 5),
            browse,
            file,
            label("Tokenizer"),
            (self._tokenizer, 2),
        )
        buttons = row(
            theme, self._free, None, Button("Close", "Change nothing.", self.reject), self._use
        )
        self.setLayout(column(theme, self.list, other, buttons, gap=12, margins=(16, 16, 16, 16)))
        self.resize(theme.px(940), theme.px(430))
        self.finished.connect(self._note_closed)
        self._show_choice()
        self._list()

    def _list(self) -> None:
        bench = self._context.bench
        in_use = [model.name for model in (bench.session.model, bench.compare.slot.model) if model]
        bench.disk.run("model list", partial(inventory, in_use), self._show_stock)

    def _note_closed(self) -> None:
        self._open = False

    def _show_stock(self, stock: list[StoredModel]) -> None:
        if not self._open:
            return
        self._stock, model = stock, self._slot.model
        self.list.clear()
        for entry, present, taken in stock:
            size = file_size(entry.download_bytes) if entry.download_bytes else ""
            where = ("Yes" if present else "No") + (f", takes {file_size(taken)}" if taken else "")
            item = QTreeWidgetItem(
                self.list, [entry.title, entry.about, size, entry.licence, where]
            )
            if model and model.name == entry.name:
                self.list.setCurrentItem(item)
        for index in range(self.list.columnCount()):
            self.list.resizeColumnToContents(index)

    def _current(self) -> StoredModel | None:
        index = self.list.currentIndex().row()
        return self._stock[index] if 0 <= index < len(self._stock) else None

    def _show_choice(self) -> None:
        bench, stock, typed = self._context.bench, self._current(), self._other.text().strip()
        slots = bench.session.models, bench.compare.slot
        in_use = [slot.model.name for slot in slots if slot.model]
        in_use += [slot.loading.name for slot in slots if slot.loading]
        self._free.setEnabled(bool(stock and stock.taken and stock.entry.name not in in_use))
        self._use.setEnabled(bool(stock or typed))
        self._use.say("Download and use" if stock and not stock.present and not typed else "Use")

    def _use_current(self) -> None:
        if self._other.text().strip():
            self._choose(self._other.text())
        else:
            self._use_listed()

    def _use_listed(self) -> None:
        if stock := self._current():
            self._choose(stock.entry.name)

    def _choose(self, name: str) -> None:
        self.accept()
        whole = parse_name(name.strip())
        self._on_choice(
            canonical(
                str(whole._replace(tokenizer=self._tokenizer.text().strip() or whole.tokenizer))
            )
        )

    def _browse(self, kinds: Sequence[str] = ()) -> None:
        ask_to_open(
            self._context, self, "Choose a model", kinds, lambda path: self._choose(str(path))
        )

    def _free_space(self) -> None:
        if stock := self._current():
            self._context.bench.disk.run("free space", partial(free_space, stock.entry.name))
            self._list()
