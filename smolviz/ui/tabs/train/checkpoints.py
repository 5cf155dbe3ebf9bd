"""The slider that goes back through the checkpoints, and the ways to take one elsewhere."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_for_new_folder
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import row
from smolviz.ui.widgets.text import Caption, described


class CheckpointsPanel(Panel):
    """Which step is on view."""

    follows = Change.TRAIN

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, train = self.theme, self.bench.train
        self._slider = described(
            QSlider(Qt.Orientation.Horizontal),
            "Checkpoint",
            "Go back to an earlier step of this training.",
        )
        self._slider.setPageStep(1)
        self._slider.valueChanged.connect(train.look_at)
        self._step = Caption(theme, size=13, bold=True)
        self._step.setFixedWidth(theme.px(150))
        tip = "Load this checkpoint in every other tab. It stays in the list of models."
        self._use = Button(
            "Use this model", tip, lambda: train.use_model(self.bench.looks.prompt), "offer"
        )
        tip = "Save this checkpoint as a Hugging Face folder, which transformers opens too."
        self._save = Button("Save…", tip, self._ask_where, "quiet")
        self.setLayout(row(theme, self._step, (self._slider, 1), self._use, self._save, gap=6))

    def _ask_where(self) -> None:
        ask_for_new_folder(
            self.context,
            self,
            "Save the model as a folder",
            "my-model",
            self.bench.train.save_model,
        )

    def redraw(self) -> None:
        train = self.bench.train
        now, shown = train.current, train.shown
        for control in (self._slider, self._use, self._save):
            control.setEnabled(shown is not None)
        with QSignalBlocker(self._slider):
            self._slider.setRange(0, len(now.checkpoints) - 1 if now and shown else 0)
            if not self._slider.isSliderDown():
                self._slider.setValue(now.checkpoints.index(shown) if now and shown else 0)
        if not (now and shown):
            self._step.say("No step yet")
            return
        is_live = train.thread and shown is now.checkpoints[-1]
        step = train.thread.step if train.thread and is_live else shown.point.step
        self._step.say(f"Step {step:,} of {max(now.steps, now.step):,}", f"Step {step:,}")
