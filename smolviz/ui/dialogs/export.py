"""Which table to export."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QRadioButton, QWidget

from smolviz.analysis.tables import Layout, marking_runs
from smolviz.session.history.tree import transcript
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import SEPARATORS, ask_to_export, usual_separators
from smolviz.ui.widgets.buttons import Button, chooser
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label


class ExportDialog(QDialog):
    """Asks for the layout, the branches and the separators."""

    def __init__(self, context: PanelContext, parent: QWidget, *, runs: bool = False) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Export CSV")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        self._runs = runs
        theme, bars = context.theme, context.bench.session.view.bars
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
        separators.setCurrentIndex(list(SEPARATORS).index(usual_separators(context)))
        marks = row(theme, label("Separators", "small"), (separators, 1))
        export = Button("Export…", "Choose where to write the file.", self._ask_where, "primary")
        export.setDefault(True)
        buttons = row(theme, None, Button("Cancel", "Export nothing.", self.reject), export)
        parts = self._tokens, label(tokens_tip, "muted"), candidates, label(candidates_tip, "muted")
        self.setLayout(
            column(theme, *parts, self._all, marks, buttons, gap=10, margins=(18, 16, 18, 16))
        )
        self._all.setVisible(not runs)

    def _set_separators(self, index: int) -> None:
        self._context.preferences.separators = list(SEPARATORS)[index]

    def _ask_where(self) -> None:
        bench = self._context.bench
        layout: Layout = "tokens" if self._tokens.isChecked() else "candidates"
        history = bench.session.history
        ends = history.tree.ends() if self._all.isChecked() else [history.node]
        experiment = bench.runs.shown if self._runs else None
        runs = experiment.transcripts() if experiment else [transcript(end) for end in ends]
        prompts = [run.prompt for run in runs] if layout == "tokens" else []
        self.accept()
        with bench.session.notices.attempt("export"):
            table = bench.exports.table_of(layout, runs)
            if experiment:
                table = marking_runs(table, [experiment.start] * len(runs))
            ask_to_export(self._context, self.parentWidget() or self, layout, table, prompts)
