"""The bottom line: what is going on, and what survives each filter."""

from smolviz.formatting import counted, percent
from smolviz.sampling.distribution import Distribution
from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.layouts import row
from smolviz.ui.widgets.text import Caption


def _stages(distribution: Distribution) -> tuple[str, str]:
    """In full, and for when many filters leave no room."""
    parts = [counted(len(distribution.probabilities), "candidate")]
    parts += [
        f"{name} keeps {len(kept):,} ({percent(share)}{' of the whole' * bool(index)})"
        for index, (name, kept, share) in enumerate(distribution.cuts)
    ]
    if distribution.settings.temperature == 0:
        parts.append("greedy keeps 1")
    entropy = f"entropy of the draw {distribution.entropy_bits:.2f} bits"
    left = f"{parts[0]} → {len(distribution.stages[-1].tokens.ids):,} kept"
    return f"{' → '.join(parts)}  ·  {entropy}", f"{left}  ·  {entropy}"


class StatusPanel(Panel):
    """One line: any confirmation, the model's state, and the filters' counts."""

    follows = Change.NEXT | Change.SETTINGS | Change.LOADING | Change.PLAYER | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.line = Caption(self.theme, on_card=False)
        self._stages = "", ""
        self.setLayout(row(self.theme, self.line, margins=(12, 1, 12, 2)))

    def redraw(self) -> None:
        session = self.session
        if session.distribution or self.why_empty():
            self._stages = _stages(session.distribution) if session.distribution else ("", "")
        wordings = self._wordings()
        if notes := [each.text for each in session.notices.showing if not each.is_banner]:
            # The shortest come first, so that a long one cannot push them off the line.
            said = "  ·  ".join(sorted(notes, key=len))
            self.line.say(
                *(f"{said}  ·  {each}" for each in wordings[1:]), said, colour=self.theme.ink
            )
        else:
            self.line.say(*wordings)

    def _wordings(self) -> tuple[str, str, str]:
        session, length = self.session, len(self.session.history.context)
        state = "Playing" if self.bench.player.playing else "Ready"
        if progress := session.next.progress:
            state = (
                f"{progress.activity}: {percent(progress.done / progress.total)} (edit or undo to "
                "cancel)"
            )
        elif loading := session.models.loading:
            state = f"{loading.progress.activity}…"
        elif not session.predictor:
            state = "No model is loaded for this text"
        parts = [state]
        if session.predictor:
            parts.append(f"{length:,} of {session.predictor.model.engine.context_limit:,} tokens")
        line, short = ("  ·  ".join(filter(None, [*parts, each])) for each in self._stages)
        return f"{line}  ·  runs on this computer", line, short
