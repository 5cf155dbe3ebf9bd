"""Several continuations, streaming side by side."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from smolviz.analysis.runs import Group, name_of, summarise
from smolviz.formatting import counted
from smolviz.model.files.names import title_of
from smolviz.session.events import Change
from smolviz.session.features.runs import VARIABLE
from smolviz.session.history.experiment import Experiment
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
from smolviz.ui.tabs.runs.groups import GroupsPanel
from smolviz.ui.tabs.runs.plan import PlanPanel
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import card, column, row
from smolviz.ui.widgets.text import Caption


class RunsTab(TabPanel):
    """The dial beside the runs, and their statistics."""

    title = "Runs"
    tip = "Several continuations of this text, side by side."
    follows = Change.RUNS | Change.SETTINGS | Change.VIEW | Change.TEXT

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        self._shown: object = None
        self._groups = GroupsPanel(context, self._captions)
        self._cards = RunCards(context, self._captions)
        tip = (
            "Repetition: three-token phrases that a run had already used. "
            "Variety: different two-token phrases among all those in a group."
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
        self._both = Panes(
            context, "runs groups", self._groups, (self._results, 1), vertical=True, ruled=True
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
        runs = card(theme, PlanPanel(context), self._about, (self._both, 1), foot)
        self._sampling = sampling_pane(context)
        self._panes = Panes(context, "runs", self._sampling, (runs, 1))
        self.setLayout(column(theme, self._panes))
        context.filling.changed.connect(self.redraw_soon)

    def _confirm(self) -> None:
        text = f"{self._about.accessibleName()}\n\nThis cannot be undone."
        answers = {"Delete": self.bench.runs.delete}
        Question(self.theme, self, "Delete these runs?", text, answers).open()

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
        brief = f"{self._state(experiment)}: {quoted_end(start.ending(), 30)}"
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
            self._hint.say(
                f"{made}. Click a run to take up its text and settings.",
                f"{made}. Click a run to open it.",
                made,
            )

    def redraw(self) -> None:
        runs, shown = self.bench.runs, self.bench.runs.shown
        self._panes.want(self._sampling, self.has_room_for_sampling)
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
        self._both.want(self._groups, bool(shown))
        key, *more = (shown.varied if shown else []) or [""]
        is_sweep = key in VARIABLE and not more and self.window_size.height() > 750
        self._results.want(self._plots, is_sweep and not (filling.on and not filling.target))
        if (state := (shown, runs.running)) != self._shown and shown and is_sweep:
            self._shown = state
            self._plot(key, [] if shown is runs.running else shown.groups)

    def _plot(self, key: str, groups: Sequence[Group]) -> None:
        found = {
            each.settings.value_of(key): summary
            for each in groups
            if (summary := summarise(each.runs))
        }
        theme, across = self.theme, sorted(found)
        repeats = [100 * found[at].repetition.value for at in across]
        variety = [100 * found[at].variety.value for at in across]
        bits = [found[at].surprisal_bits.value for at in across]
        self._shares.show_lines(
            [
                Line("repetition", across, repeats, theme.pick, dashed=True),
                Line("variety", across, variety, theme.accent),
            ]
        )
        self._bits.show_lines([Line("mean surprisal", across, bits, theme.second)])
        for plot in (self._shares, self._bits):
            plot.name_across(name_of(key))

    def _list_earlier(self, menu: QMenu) -> None:
        menu.clear()
        for number, each in enumerate(self.bench.runs.experiments, 1):
            text = f"{number}: {each.describe_settings()}, {quoted_end(each.start.ending(), 30)}"
            show = partial(self.session.change_view, experiment=number)
            menu.addAction(text.replace("&", "&&").replace("\t", "⇥"), show)


TAB = RunsTab
