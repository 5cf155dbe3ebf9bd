"""Where the roll landed, and where it would have landed with today's settings."""

from msgspec.structs import replace

from smolviz.sampling.distribution import Distribution
from smolviz.sampling.records import Pick
from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import caption, figure
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.layouts import column
from smolviz.ui.widgets.strip import Band, Stretch, Strip, stretches
from smolviz.ui.widgets.text import Caption


class RollPanel(Panel):
    """The strip for the token in focus or, before any step, for the coming one."""

    follows = Change.SELECTION | Change.SETTINGS | Change.NEXT | Change.VIEW

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        theme = self.theme
        tip = (
            "Every token owns a stretch between 0 and 1, as wide as its chance. "
            "A random number, the roll, lands in one stretch, and that token is the pick."
        )
        self.strip = figure(
            context,
            Strip(theme),
            "The roll",
            tip,
            self._captions,
            key=lambda: f"{self.title.accessibleName()}. {self.note.accessibleName()}",
        )
        self.title = Caption(theme, size=13, bold=True)
        self.note = Caption(theme, size=12)
        self.setLayout(
            column(theme, self.title, self.strip, self.note, gap=0, margins=(0, 2, 0, 0))
        )

    def _captions(self) -> list[str]:
        session = self.session
        if not (step := session.history.step_at(session.focus)):
            return caption(session)
        before = session.vocabulary.text(session.history.context[: session.focus])
        text, about = caption(session, text=before, settings=step.pick.settings.describe())
        return [text, about]

    def _stretches(self, distribution: Distribution | None) -> list[Stretch]:
        return stretches(distribution, self.session.vocabulary) if distribution else []

    def _outcome(self, pick: Pick) -> str:
        name = self.session.vocabulary.label(pick.token)
        if pick.roll is None:
            return f"No roll: you forced {name}"
        return f"The roll: {pick.roll:.3f} landed on {name}"

    def redraw(self) -> None:
        session, label = self.session, self.session.vocabulary.label
        step = session.history.step_at(session.focus)
        if not step:
            self.title.say("Step rolls a number from 0 to 1", "Step rolls from 0 to 1")
            self._explain()
            if session.distribution or session.hidden or self.why_empty():
                self.strip.show_bands(
                    [Band(self._stretches(None if session.hidden else session.distribution))], None
                )
            return
        pick = step.pick
        bands = [
            Band(
                self._stretches(session.origin.under(pick.settings)),
                Stretch(*pick.span, label(pick.token)),
            )
        ]
        today = replace(session.settings, seed=pick.settings.seed)
        other = session.origin.under(today) if today != pick.settings else None
        self.title.say(outcome := self._outcome(pick), outcome.removeprefix("The roll: "))
        if other and pick.roll is not None:
            token = other.ruler.token_at(pick.roll)
            bands.append(
                Band(self._stretches(other), Stretch(*other.ruler.span(token), label(token)))
            )
            texts = (
                f"With the settings now, it would land on {label(token)}",
                f"Now it would be {label(token)}",
            )
            self.note.say(*texts, colour=self.theme.second)
        else:
            self._explain()
        self.strip.show_bands(bands, pick.roll)

    def _explain(self) -> None:
        size = self.session.vocabulary.size
        every = f"all {size:,} tokens" if size else "all tokens"
        self.note.say(
            f"{every} in vocabulary order, each as wide as its chance",
            f"{every}, each as wide as its chance",
            "each token as wide as its chance",
            "width is chance",
        )
