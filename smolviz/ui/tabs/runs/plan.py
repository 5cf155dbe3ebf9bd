"""What to vary, how many runs, and Run."""

from PySide6.QtWidgets import QLineEdit

from smolviz.analysis.runs import MOST_RUNS, name_of
from smolviz.parsing import Option
from smolviz.sampling.settings import TEMPERATURE
from smolviz.session.events import Change
from smolviz.session.features.runs import VARIABLE
from smolviz.session.view import A_BESIDE_B, LONGEST_FIELD, MOST_RUN_LENGTH
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.buttons import Button, chooser
from smolviz.ui.widgets.layouts import framed, row
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import Caption, described, label

_SUBJECT = "runs"
_EACH = Option(
    "runs_each",
    3,
    (1, MOST_RUNS),
    "Runs in each group, on the same seeds. Temperature 0 needs only one.",
)
_LENGTH = Option("run_length", 48, (1, MOST_RUN_LENGTH), "The most that a run may write.")
_CHOICES = {key: f"Vary {name_of(key)}" for key in VARIABLE} | {A_BESIDE_B: "A beside B"}
_VALUES_TIP = "The values to try, with commas between them. Left empty, it tries those in grey."


class PlanPanel(Panel):
    """The row of controls over the runs."""

    follows = Change.RUNS | Change.SETTINGS | Change.VIEW | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, session, keys = self.theme, self.session, list(_CHOICES)
        tip = "Try one setting at several values, or two whole sets of settings."
        self._vary = chooser(
            "Vary", tip, list(_CHOICES.values()), lambda at: self._plan(vary=keys[at], values="")
        )
        self._vary.setMaxVisibleItems(len(keys))
        self._values = described(QLineEdit(maxLength=LONGEST_FIELD), "Temperatures", _VALUES_TIP)
        self._values.textEdited.connect(lambda text: self._plan(**{self._typed_in: text}))
        self._values.returnPressed.connect(self._start)
        tip = "Keep the settings at the left as A. Then change them: those are B."
        keep = Button("Keep as A", tip, lambda: self._plan(settings_a=session.settings), "offer")
        self._kept = Caption(theme, size=12, lines=2)
        self._pair = framed(row(theme, keep, (self._kept, 1), gap=6))
        self._each = NumberField(
            session.notices, "Runs each", _EACH, lambda count: self._plan(runs_each=count)
        )
        self._length = NumberField(
            session.notices, "Tokens per run", _LENGTH, lambda count: self._plan(run_length=count)
        )
        self._each.setFixedWidth(theme.px(36))
        self._length.setFixedWidth(theme.px(48))
        self._go = Button(
            "Run", "Continue the current text several times over, or stop doing so.", self._toggle
        )
        self._go.setFixedWidth(theme.px(76))
        counts = label("Runs each", "small"), self._each, label("Tokens", "small"), self._length
        self.setLayout(
            row(theme, self._vary, (self._values, 1), (self._pair, 1), *counts, self._go, gap=6)
        )

    @property
    def _typed_in(self) -> str:
        return "temperatures" if self.session.view.vary == TEMPERATURE.key else "values"

    def _plan(self, **values: object) -> None:
        self.session.notices.clear(_SUBJECT)
        self.session.change_view(**values)

    def _toggle(self) -> None:
        if self.bench.runs.running:
            self.bench.runs.cancel()
        else:
            self._start()

    def _start(self) -> None:
        if self._each.commit() and self._length.commit():
            runs, view = self.bench.runs, self.session.view
            with self.session.notices.attempt(_SUBJECT, "refusal"):
                runs.start(runs.planned(), view.runs_each, view.run_length)

    def redraw(self) -> None:
        runs, view = self.bench.runs, self.session.view
        self._vary.setCurrentText(_CHOICES.get(view.vary, ""))
        self._values.setVisible(view.vary != A_BESIDE_B)
        self._pair.setVisible(view.vary == A_BESIDE_B)
        self._values.setAccessibleName(self._typed_in.capitalize())
        self._values.setPlaceholderText(runs.usual_values)
        if (typed := getattr(view, self._typed_in)) != self._values.text():
            self._values.setText(typed)
        if kept := view.settings_a:
            about = ", ".join([f"A: temperature {kept.temperature:g}", *kept.describe_filters()])
            self._kept.say(
                f"{about}. B is what is set at the left.",
                "A is kept. B is what is set at the left.",
                "A is kept.",
            )
        else:
            self._kept.say("Then change the settings at the left, to make B.", "Then set B.")
        self._each.show_value(view.runs_each)
        self._length.show_value(view.run_length)
        self._go.say("Cancel" if runs.running else "Run")
