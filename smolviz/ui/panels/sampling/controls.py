"""One control for each sampler."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QSizePolicy

from smolviz.sampling.filters.bias import BAN, bias_from
from smolviz.sampling.filters.table import Filter
from smolviz.sampling.programs.recipes import escaped, unescaped
from smolviz.sampling.settings import Settings
from smolviz.ui.context import PanelContext
from smolviz.ui.widgets.editor import Editor
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.slider import Slider
from smolviz.ui.widgets.text import described, label

BIAS_HELP = "Add to a token's score, or ban it. Right-click a bar, or type ID=VALUE. -inf bans."
STOP_HELP = "Stop once the model has written any of these. One to a line; \\n is a new line."


class Control(QFrame):
    """It shows one setting."""

    def show_settings(self, settings: Settings) -> None:
        raise NotImplementedError


class FilterControl(Control):
    """A slider under a name and a number."""

    def __init__(self, context: PanelContext, each: Filter, use: Callable[[float], object]) -> None:
        super().__init__()
        theme, name, self._filter = context.theme, each.title, each
        self._off = None if each.default in each.stops else each.default
        stops = each.stops if self._off is None else [each.default, *each.stops]
        self._slider = described(
            Slider(stops, use, lambda value: "off" if value == self._off else f"{value:g}"),
            name,
            each.help,
        )
        self._field = NumberField(
            context.bench.session.notices, f"{name} value", each, use, off=self._off
        )
        self._field.setObjectName("bare")
        self._field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._field.setFixedWidth(theme.px(46))
        head = row(
            theme, described(label(name, "small"), name, each.help), None, self._field, gap=0
        )
        self.setLayout(column(theme, None, head, self._slider, None, gap=0))
        self.setMaximumHeight(theme.px(62))

    def show_settings(self, settings: Settings) -> None:
        value = settings.value_of(self._filter)
        self._field.show_value(value)
        self._slider.show_value(value)
        if self._slider.property("off") != (off := value == self._off):
            self._slider.setProperty("off", off)
            self._slider.style().polish(self._slider)


class BiasControl(Control):
    """The ids and their numbers, over what they mean."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._bench, self._shown = context.bench, ""
        self._field = described(QLineEdit(placeholderText="ID=VALUE"), "Logit bias", BIAS_HELP)
        self._field.editingFinished.connect(self._commit)
        self._field.returnPressed.connect(self._field.clearFocus)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._words = label("", "muted", wrap=True)
        self.setLayout(
            column(
                context.theme,
                label("Logit bias", "small"),
                self._field,
                self._words,
                gap=2,
                margins=(0, 2, 0, 2),
            )
        )

    def _commit(self) -> None:
        if self._field.isVisible() and self._field.text() != self._shown:
            with self._bench.session.notices.attempt("logit_bias", "refusal"):
                self._bench.samplers.use_bias(bias_from(self._field.text()))

    def show_settings(self, settings: Settings) -> None:
        session = self._bench.session
        if settings.logit_bias != self._shown:
            self._shown = settings.logit_bias
            self._field.setText(self._shown)
            self._field.setCursorPosition(0)
        if (refused := session.notices.has("logit_bias")) != bool(self._field.property("refused")):
            self._field.setProperty("refused", refused)
            self._field.style().polish(self._field)
        words = [
            f"{session.vocabulary.label(token)[:16]} {'banned' if value == BAN else f'{value:+g}'}"
            for token, value in settings.bias.items()
            if session.predictor and token < session.vocabulary.size
        ]
        self._words.setText(", ".join(words[:6]) + ", …" * bool(words[6:]))
        self._words.setVisible(bool(words))


class StopControl(Control):
    """The stop strings, one to a line."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._bench = context.bench
        self._editor = described(Editor("message", "One to a line"), "Stop strings", STOP_HELP)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._editor.edited.connect(self._edit)
        self._shown: tuple[str, ...] = ()
        self.setLayout(
            column(
                context.theme,
                label("Stop strings", "small"),
                self._editor,
                gap=2,
                margins=(0, 2, 0, 2),
            )
        )

    def _edit(self, text: str) -> None:
        with self._bench.session.notices.attempt("stop", "refusal"):
            self._bench.samplers.use(
                "stop", stops := tuple(unescaped(line) for line in text.split("\n") if line)
            )
            self._shown = stops

    def show_settings(self, settings: Settings) -> None:
        if settings.stop != self._shown:
            self._shown = settings.stop
            self._editor.show_text("\n".join(map(escaped, settings.stop)))
