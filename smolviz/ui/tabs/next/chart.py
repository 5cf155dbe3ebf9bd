"""The live chart of the coming token."""

import math

from smolviz.formatting import exponential
from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import Candidate, shortlist
from smolviz.session.events import Change
from smolviz.session.features.lookahead import Coming
from smolviz.ui.charts.bar_layout import Content
from smolviz.ui.charts.bars import BarChart
from smolviz.ui.panels.candidates import candidate_bars
from smolviz.ui.panels.figures import figure
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.widgets.basics import Caption, column, label, scrolling


class NextChartPanel(Panel):
    follows = Change.NEXT | Change.SETTINGS | Change.VIEW | Change.LOADING

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        tip = (
            "Each bar is a token's chance of being picked. The tick is the model's own probability."
        )
        self.chart = figure(context, BarChart(self.theme), "What comes next?", tip)
        self.chart.chosen.connect(self._force)
        self.chart.hovered.connect(self.bench.lookahead.hover)
        self._drawn: Distribution | None = None
        self._watched: tuple[int, ...] = ()
        self._scrolled = False
        self._hint = Caption(self.theme)
        self._scroll = scrolling(self.chart)
        self.setLayout(
            column(
                self.theme,
                label("What comes next?", "title"),
                self._hint,
                (self._scroll, 1),
                gap=2,
            )
        )

    def _force(self, token: int) -> None:
        if self._drawn and self._drawn.prediction is getattr(
            self.session.distribution, "prediction", None
        ):
            self.bench.player.press(token)

    def redraw(self) -> None:
        session = self.session
        distribution = session.distribution
        if session.hidden and (distribution or not self.why_empty()):
            self._hint.say("Guess first.")
            self.chart.show_nothing("Which token would you pick?\nPress Reveal to see the chances.")
        elif distribution:
            moved = not self._drawn or self._drawn.prediction is not distribution.prediction
            self._drawn = distribution
            self._explain(distribution)
            self.chart.show_content(self._content(distribution))
            self._reveal_watched(moved)
        elif why := self.why_empty():
            self.chart.show_nothing(why)

    def _reveal_watched(self, moved: bool) -> None:
        """A token that was just found or pinned may be below the bars in view."""
        new = [token for token in self.session.watched if token not in self._watched]
        self._watched = self.session.watched
        if moved and self._scrolled:
            self._scrolled = False
            self._scroll.verticalScrollBar().setValue(0)
        elif new and not moved:
            self._scrolled = True
            self.chart.resize(self.chart.size().expandedTo(self.chart.minimumSize()))
            row = self.chart.row_rect([bar.key for bar in self.chart.bars].index(new[0]))
            self._scroll.ensureVisible(0, round(row.center().y()), 0, round(row.height()))

    def rehearse(self, coming: Coming) -> None:
        self.chart.prepare(self._content(coming.distribution))

    def _content(self, distribution: Distribution) -> Content:
        session, top = self.session, self.bar_count
        rows = shortlist(distribution, top, session.watched).rows(top, session.watched)
        bars = candidate_bars(rows, session.vocabulary, top, pinned=session.watched)
        headings: tuple[str, ...] = ()
        if session.view.show_math:
            penalised = distribution.settings.repetition_penalty != 1
            headings = ("penalised" if penalised else "logit", "÷ T", "exp")
            bars = [
                bar._replace(cells=_working(distribution, row))
                for bar, row in zip(bars, rows, strict=True)
            ]
        return Content(bars, session.view.log_scale, headings)

    def _explain(self, distribution: Distribution) -> None:
        with_math, temperature = self.session.view.show_math, distribution.settings.temperature
        if with_math and temperature:
            total = exponential(distribution.log_total)
            self._hint.say(
                f"Chance = exp(logit ÷ {temperature:g}) ÷ {total}, the total for all tokens kept."
            )
        elif with_math:
            self._hint.say("At temperature 0 nothing is divided: the top score simply wins.")
        else:
            self._hint.say_first_that_fits(
                "Bar: chance with these settings.  Tick: the model's own.  Click to force.",
                "Bar: chance.  Tick: the model's own.  Click to force.",
                "Tick: model's own. Click a bar to force it.",
            )


def _working(distribution: Distribution, row: Candidate) -> tuple[str, str, str]:
    temperature = distribution.settings.temperature
    if row.token is None:
        if not temperature or not row.probability:
            return "", "", ""
        return "", "", exponential(distribution.log_total + math.log(row.probability))
    score = float(distribution.scores[row.token])
    if not temperature:
        return f"{score:.2f}", "–", "–"
    scaled = f"{score / temperature:{'.2f' if temperature >= 0.01 else '.3g'}}"
    return f"{score:.2f}", scaled, exponential(score / temperature)
