"""Several continuations, streaming side by side."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu

from smolviz.analysis.runs import MOST_RUNS, Summary, summarise
from smolviz.formatting import counted
from smolviz.model.files.catalog import title_of
from smolviz.parsing import Option, parse_numbers
from smolviz.sampling.settings import TEMPERATURE
from smolviz.session.events import Change
from smolviz.session.history.experiment import Experiment
from smolviz.session.view import LONGEST_FIELD, MOST_RUN_LENGTH
from smolviz.text import quoted_end
from smolviz.ui.charts.lines import Line, LinePlot
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.export import ExportDialog
from smolviz.ui.dialogs.question import Question
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import TabPanel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.sampling import sampling_pane
from smolviz.ui.tabs.runs.cards import RunCards
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import card, column, row
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import Caption, described, label

_SUBJECT = "runs"
_EACH = Option(
    "runs_each",
    3,
    (1, MOST_RUNS),
    "Runs at each temperature, each with its own seed. Temperature 0 needs only one.",
)
_LENGTH = Option("run_length", 48, (1, MOST_RUN_LENGTH), "How long each run is.")


class RunsTab(TabPanel):
    """The dial beside the runs, and their statistics."""

    title = "Runs"
    tip = "Several continuations of this text, side by side."
    follows = Change.RUNS | Change.SETTINGS | Change.VIEW | Change.TEXT | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme, notices = self.theme, self.session.notices
        self._shown: object = None
        tip = "Temperatures to try, with commas between them. Left empty: 0 and the dial's."
        self._temperatures = described(QLineEdit(maxLength=LONGEST_FIELD), "Temperatures", tip)
        self._temperatures.textEdited.connect(lambda text: self._plan(temperatures=text))
        self._temperatures.returnPressed.connect(self._start)
        self._each_field = NumberField(
            notices, "Runs each", _EACH, lambda count: self._plan(runs_each=count)
        )
        self._steps_field = NumberField(
            notices, "Tokens per run", _LENGTH, lambda count: self._plan(run_length=count)
        )
        self._each_field.setFixedWidth(theme.px(36))
        self._steps_field.setFixedWidth(theme.px(48))
        self._go = Button(
            "Run", "Continue the current text several times over, or stop doing so.", self._toggle
        )
        self._go.setFixedWidth(theme.px(76))
        controls = row(
            theme,
            *(label("Temperatures", "small"), (self._temperatures, 1)),
            *(label("Runs each", "small"), self._each_field),
            *(label("Tokens", "small"), self._steps_field, self._go),
            gap=6,
        )
        self._cards = RunCards(context, self._captions)
        tip = (
            "Repetition: three-token phrases that a run had already used. "
            "Variety: different two-token phrases among all those at a temperature."
        )
        self._shares = figure(
            context,
            LinePlot(theme, "temperature", "%", whole_x=False),
            "Repetition and variety",
            tip,
            self._captions,
        )
        tip = "How unlikely the model itself found the tokens that were picked."
        self._bits = figure(
            context,
            LinePlot(theme, "temperature", "bits", whole_x=False),
            "Mean surprisal",
            tip,
            self._captions,
        )
        self._plots = Panes(
            context, "runs plots", (self._shares, 1), (self._bits, 1), vertical=True
        )
        self._results = Panes(
            context, "runs results", (self._cards, 7), (self._plots, 3), ruled=True
        )
        self._hint = Caption(theme)
        self._export = Button(
            "Export runs…", "Save every run as a table.", self._ask_layout, "quiet"
        )
        self._about = Caption(theme, size=13, lines=1 if context.presenting else 2)
        tip = "Every press of Run is kept, until you delete it."
        self._earlier = Button("", tip, style="quiet")
        menu = QMenu(self._earlier)
        menu.aboutToShow.connect(partial(self._list_earlier, menu))
        self._earlier.setMenu(menu)
        self._delete = Button("Delete…", "Delete the runs shown here.", self._confirm, "quiet")
        foot = row(theme, self._earlier, (self._hint, 1), self._delete, self._export)
        runs = card(theme, controls, self._about, (self._results, 1), foot)
        self.setLayout(column(theme, Panes(context, "runs", sampling_pane(context), (runs, 1))))

        context.filling.changed.connect(self.redraw_soon)

    def _plan(self, **values: object) -> None:
        self.session.notices.clear(_SUBJECT)
        self.session.change_view(**values)

    def _confirm(self) -> None:
        text = f"{self._about.accessibleName()}\n\nThis cannot be undone."
        answers = {"Delete": self.bench.runs.delete}
        Question(self.theme, self, "Delete these runs?", text, answers).open()

    def _toggle(self) -> None:
        if self.bench.runs.running:
            self.bench.runs.cancel()
        else:
            self._start()

    def _start(self) -> None:
        if not (self._each_field.commit() and self._steps_field.commit()):
            return
        view = self.session.view
        typed = view.temperatures.strip() or self._temperatures.placeholderText()
        with self.session.notices.attempt(_SUBJECT, "refusal"):
            listed = parse_numbers(typed, "Each temperature", TEMPERATURE.limits)
            self.bench.runs.start(list(dict.fromkeys(listed)), view.runs_each, view.run_length)

    def _ask_layout(self) -> None:
        ExportDialog(self.context, self, runs=True).open()

    def _captions(self) -> list[str]:
        if not (shown := self.bench.runs.shown):
            return caption(self.session)
        count = counted(len(shown.runs), "run")
        about = f"{count}, {self._state(shown).lower()}, {shown.describe_settings()}"
        model = title_of(shown.start.prompt.model.name)
        return caption(self.session, shown.start.text(), model, about)

    def _state(self, experiment: Experiment) -> str:
        if experiment is self.bench.runs.running:
            return "Running"
        if experiment.finished:
            return "Finished"
        return "Cancelled" if experiment.cancelled else "Unfinished"

    def _describe(self, experiment: Experiment) -> list[str]:
        start = experiment.start
        brief = f"{self._state(experiment)}: {quoted_end(start.text(), 30)}"
        settings = experiment.describe_settings()
        model = title_of(start.prompt.model.name)
        return [f"{brief}, {model}, {settings}", f"{brief}, {settings}", brief]

    def _say_hint(self, experiment: Experiment | None) -> None:
        if not experiment:
            self._hint.say("")
        elif changes := self.bench.runs.changes_since(experiment):
            texts = (
                f"You have changed the {' and '.join(changes)} since.",
                "Not for what is set now.",
                "Outdated",
            )
            self._hint.say(*texts, colour=self.theme.second)
        else:
            made = counted(experiment.token_count, "token")
            self._hint.say(f"{made}. Click a run to open it.", made)

    def redraw(self) -> None:
        runs, view, shown = self.bench.runs, self.session.view, self.bench.runs.shown
        self._temperatures.setPlaceholderText(f"0, {self.session.settings.temperature:g}")
        if view.temperatures != self._temperatures.text():
            self._temperatures.setText(view.temperatures)
        self._each_field.show_value(view.runs_each)
        self._steps_field.show_value(view.run_length)
        self._go.say("Cancel" if runs.running else "Run")
        self._export.setEnabled(bool(shown))
        for control in (self._about, self._delete):
            control.setVisible(bool(shown))
        self._about.say(*self._describe(shown) if shown else [""])
        self._earlier.setVisible(len(runs.experiments) > 1)
        if shown:
            number = runs.experiments.index(shown) + 1
            self._earlier.say(f"Runs {number} of {len(runs.experiments)} ▾")
        self._say_hint(shown)
        filling = self.context.filling
        self._results.want(self._plots, bool(shown) and not (filling.on and not filling.target))
        if (state := (shown, runs.running)) != self._shown:
            self._shown = state
            self._plot(summarise(shown.runs) if shown and shown is not runs.running else [])

    def _plot(self, summaries: Sequence[Summary]) -> None:
        theme, across = self.theme, [each.temperature for each in summaries]
        repeats = [100 * each.repetition for each in summaries]
        variety = [100 * each.variety for each in summaries]
        bits = [each.surprisal_bits for each in summaries]
        self._shares.show_lines(
            [
                Line("repetition", across, repeats, theme.pick, dashed=True),
                Line("variety", across, variety, theme.accent),
            ]
        )
        self._bits.show_lines([Line("mean surprisal", across, bits, theme.second)])

    def _list_earlier(self, menu: QMenu) -> None:
        menu.clear()
        for number, each in enumerate(self.bench.runs.experiments, 1):
            text = f"{number}: {each.describe_settings()}, {quoted_end(each.start.text(), 30)}"
            show = partial(self.session.change_view, experiment=number)
            menu.addAction(text.replace("&", "&&").replace("\t", "⇥"), show)


TAB = RunsTab
