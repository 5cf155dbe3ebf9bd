"""The chart that a token was drawn from, or what the model expected at a token of the prompt."""

from smolviz.sampling.records import shortlist
from smolviz.sampling.settings import Settings
from smolviz.session.events import Change
from smolviz.text import quoted_end
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.candidates import candidate_chart
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.token_menu import menu_for_bars
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row, scrolling
from smolviz.ui.widgets.text import Caption

_UNCHANGED = Settings(temperature=1)


class LastPickPanel(Panel):
    """The candidates at the token in focus. Clicking another makes a branch."""

    follows = Change.SELECTION | Change.VIEW

    def __init__(
        self, context: PanelContext, when_empty: str = "Press Step, and the pick appears here."
    ) -> None:
        super().__init__(context)
        theme, session = self.theme, self.session
        self._when_empty = when_empty
        self._drawn: object = None
        tip = "The chances as they were when this token was chosen. Click another bar to branch."
        why = menu_for_bars(self.bench, chart := BarChart(theme), lambda: session.focus)
        self.chart = figure(context, chart, "Last pick", tip, self._captions, why)
        self.chart.chosen.connect(self._force)
        self._title = Caption(theme, size=15, bold=True)
        self._hint = Caption(theme, lines=2)
        tip = "Go back to this token and carry on from it. What came after is kept as a branch."
        self._return = Button(
            "Continue from here", tip, lambda: session.keep_first(session.focus + 1), "quiet"
        )
        self._return.setFixedHeight(self._title.height())
        self._scroll = scrolling(self.chart)
        head = row(theme, (self._title, 1), self._return, gap=0)
        self.setLayout(column(theme, head, self._hint, (self._scroll, 1), gap=0))

    def _identity(self) -> object:
        return self.session.history.node, self.session.focus

    def _force(self, token: int) -> None:
        session = self.session
        if self._drawn == self._identity() and token != session.history.context[session.focus]:
            self.bench.player.force_at(session.focus, token)

    def _before(self, position: int) -> str:
        session = self.session
        return session.vocabulary.text(session.history.context[max(0, position - 80) : position])

    def _after(self, position: int) -> str:
        return f"After {quoted_end(self._before(position), 22)}" if position else ""

    def _captions(self) -> list[str]:
        step = self.session.history.step_at(self.session.focus)
        text = self._before(self.session.focus)
        if step:
            return caption(self.session, text, settings=step.pick.settings.describe())
        return caption(self.session, text, about="the model's own probabilities")

    def redraw(self) -> None:
        session, history, focus = self.session, self.session.history, self.session.focus
        step, is_last = history.step_at(focus), focus == len(history.context) - 1
        self._return.setVisible(not is_last and session.selected is not None)
        self._return.say("Continue from here" if self.width() > self.theme.px(230) else "Continue")
        if not step and session.selected is None:
            self._title.say("Last pick" if session.view.tab == "next" else "What was expected")
            self._hint.say("")
            self.chart.show_nothing(self._when_empty * (not session.hidden))
            return
        after, token = self._after(focus), history.context[focus]
        if step:
            self._title.say(
                "Last pick" if is_last else f"Step {focus - len(history.prompt.tokens) + 1:,}"
            )
            settings = step.pick.settings
            self._hint.say(
                after
                if settings == session.settings and is_last
                else f"{after}, {settings.describe()}",
                f"{after}, temperature {settings.temperature:g}"
                + f", {settings.off} off" * bool(settings.off),
            )
            candidates, role = step.pick.candidates, "forced" if step.pick.forced else "picked"
        else:
            self._title.say("Expected")
            self._hint.say(after)
            if not (expected := session.origin.under(_UNCHANGED)):
                if why := (self.why_empty() if focus else "Nothing comes before the first token."):
                    self.chart.show_nothing(why)
                return
            candidates, role = shortlist(expected, self.bar_count, [token]), "typed"
        content = candidate_chart(
            session,
            candidates,
            self.bar_count,
            picked=token,
            picked_as=role,
            settings=step.pick.settings if step else None,
        )
        self._drawn = self._identity()
        self.chart.show_content(content)
        picked = self.chart.row_rect([bar.key for bar in content.bars].index(token))
        self._scroll.ensureVisible(0, round(picked.center().y()), 0, round(picked.height()))
