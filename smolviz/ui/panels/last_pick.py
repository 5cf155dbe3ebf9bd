"""The chart that a token was drawn from, or what the model expected at a token of the prompt."""

from smolviz.sampling.draw import shortlist
from smolviz.sampling.settings import Settings
from smolviz.session.events import Change
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.figures import caption, figure, quoted_end
from smolviz.ui.panel import Panel, Stage
from smolviz.ui.panels.candidates import candidate_bars
from smolviz.ui.widgets.basics import Button, Caption, column, row, scrolling

_UNCHANGED = Settings(temperature=1)


class LastPickPanel(Panel):
    follows = Change.SELECTION | Change.VIEW

    def __init__(
        self, stage: Stage, when_empty: str = "Press Step, and the pick appears here."
    ) -> None:
        super().__init__(stage)
        look, session = self.look, self.session
        self._when_empty = when_empty
        self._drawn: object = None
        tip = "The chances as they were when this token was chosen. Click another bar to branch."
        self.chart = figure(stage, BarChart(look), "Last pick", tip, self._captions)
        self.chart.chosen.connect(self._force)
        self._title = Caption(look, size=15, bold=True)
        self._hint = Caption(look)
        tip = "Go back to this token and carry on from it. What came after is kept as a branch."
        self._return = Button(
            "Continue from here", tip, lambda: session.keep_first(session.focus + 1), "quiet"
        )
        self._return.setFixedHeight(self._title.height())
        self._scroll = scrolling(self.chart)
        head = row(look, (self._title, 1), self._return, gap=0)
        self.setLayout(column(look, head, self._hint, (self._scroll, 1), gap=2))

    def _identity(self) -> object:
        return self.session.work.place, self.session.focus

    def _force(self, token: int) -> None:
        session = self.session
        if self._drawn == self._identity() and token != session.work.context[session.focus]:
            self.bench.player.force_at(session.focus, token)

    def _before(self) -> str:
        focus = self.session.focus
        return self.session.vocabulary.text(self.session.work.context[max(0, focus - 80) : focus])

    def _captions(self) -> list[str]:
        step = self.session.work.step_at(self.session.focus)
        settings = step.pick.settings.describe() if step else "the model's own probabilities"
        return caption(self.session, text=self._before(), settings=settings)

    def redraw(self) -> None:
        session, work, focus, top = (
            self.session,
            self.session.work,
            self.session.focus,
            self.bar_count,
        )
        step, is_last = work.step_at(focus), focus == len(work.context) - 1
        self._return.setVisible(not is_last and session.selected is not None)
        if not step and session.selected is None:
            self._title.say("Last pick")
            self._hint.say("")
            self.chart.show_nothing(self._when_empty)
            return
        after = f"After {quoted_end(self._before(), 22)}" if focus else ""
        token = work.context[focus]
        if step:
            self._title.say(
                "Last pick" if is_last else f"Step {focus - len(work.prompt.tokens) + 1:,}"
            )
            settings = step.pick.settings
            self._hint.say(
                after
                if settings == session.settings and is_last
                else f"{after}, {settings.describe()}"
            )
            rows, role = step.pick.rows(top), "forced" if step.pick.forced else "picked"
        else:
            self._title.say("Expected")
            self._hint.say(after)
            if not (expected := session.origin.under(_UNCHANGED)):
                if why := (self.why_empty() if focus else "Nothing comes before the first token."):
                    self.chart.show_nothing(why)
                return
            rows, role = shortlist(expected, top, [token]).rows(top, [token]), "typed"
        self._drawn = self._identity()
        bars = candidate_bars(rows, session.vocabulary, top, picked=token, picked_as=role)
        self.chart.show_bars(bars, log=session.view.log_scale)
        picked = self.chart.row_rect([bar.key for bar in bars].index(token))
        self._scroll.ensureVisible(0, round(picked.center().y()), 0, round(picked.height()))
