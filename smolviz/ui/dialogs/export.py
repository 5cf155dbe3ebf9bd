"""Which table to export."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QRadioButton, QWidget

from smolviz.session.tables import Layout
from smolviz.session.tree import transcript
from smolviz.ui.dialogs.files import SEPARATORS, ask_to_export, usual_separators
from smolviz.ui.panel import Stage
from smolviz.ui.widgets.basics import Button, chooser, column, described, label, row


class ExportDialog(QDialog):
    def __init__(self, stage: Stage, parent: QWidget, *, runs: bool = False) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Export CSV")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._stage = stage
        self._runs = runs
        look, bars = stage.look, stage.bench.session.view.bars
        tokens_tip = "The prompt and every step, with its chance, surprise and settings."
        candidates_tip = f"The top {bars} tokens of every step, and a row for all the others."
        self._tokens = described(QRadioButton("One row per token"), "One row per token", tokens_tip)
        name = "One row per candidate"
        candidates = described(QRadioButton(name), name, candidates_tip)
        self._tokens.setChecked(True)
        name = "All branches, not only the current one"
        self._all = described(QCheckBox(name), name, "Each branch gets its own run number.")
        tip = "Excel expects semicolons in languages that write one half as 0,5."
        separators = chooser("Separators", tip, list(SEPARATORS.values()), self._set_separators)
        separators.setCurrentIndex(list(SEPARATORS).index(usual_separators(stage)))
        marks = row(look, label("Separators", "small"), (separators, 1))
        export = Button("Export…", "Choose where to write the file.", self._ask_where, "primary")
        export.setDefault(True)
        buttons = row(look, None, Button("Cancel", "Export nothing.", self.reject), export)
        parts = self._tokens, label(tokens_tip, "muted"), candidates, label(candidates_tip, "muted")
        self.setLayout(
            column(look, *parts, self._all, marks, buttons, gap=10, margins=(18, 16, 18, 16))
        )
        self._all.setVisible(not runs)

    def _set_separators(self, index: int) -> None:
        self._stage.preferences.separators = list(SEPARATORS)[index]

    def _ask_where(self) -> None:
        bench = self._stage.bench
        layout: Layout = "tokens" if self._tokens.isChecked() else "candidates"
        work = bench.session.work
        ends = work.tree.ends() if self._all.isChecked() else [work.place]
        experiment = bench.runs.shown if self._runs else None
        runs = experiment.transcripts() if experiment else [transcript(end) for end in ends]
        prompts = [run.prompt for run in runs] if layout == "tokens" else []
        self.accept()
        with bench.session.notices.attempt("export"):
            table = bench.exports.table_of(layout, runs)
            ask_to_export(self._stage, self.parentWidget() or self, layout, table, prompts)
