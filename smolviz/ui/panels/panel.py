"""What panels have in common: they redraw once after any burst of changes, and only if visible."""

from typing import ClassVar

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.shield import shielded

_PRESENTED_BARS = 6


@shielded
class Panel(QFrame):
    """A view of part of the session. Its `redraw` only reads; its controls call actions."""

    follows: ClassVar[Change] = Change(0)

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self.context = context
        self.bench = context.bench
        self.session = context.bench.session
        self.theme = context.theme
        context.redraws.follow(self.follows, self, self.redraw)

    def redraw(self) -> None:
        pass

    def redraw_soon(self) -> None:
        self.context.redraws.add(self, self.redraw)

    @property
    def bar_count(self) -> int:
        bars = self.session.view.bars
        return min(bars, _PRESENTED_BARS) if self.context.presenting else bars

    @property
    def window_size(self) -> QSize:
        """As it would be with no zoom."""
        return self.window().size() / self.theme.zoom

    def why_empty(self) -> str:
        """Why there is no prediction to show, or nothing if one is moments away."""
        session = self.session
        if not session.predictor:
            return (
                "Waiting for the model…"
                if session.models.loading
                else "No model is loaded for this text."
            )
        if not session.history.context:
            return session.history.prompt.hint
        return "Reading the text…" if session.next.progress or session.next.is_first else ""

    def showEvent(self, event: QShowEvent) -> None:
        self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.redraw_soon()


class TabPanel(Panel):
    """A tab. It lays out the whole window below the tab bar, with only the panes that it uses."""

    title: ClassVar[str]
    tip: ClassVar[str]
    has_prompt: ClassVar[bool] = False  # Otherwise the toolbar has the prompt's editor.

    @property
    def has_room_for_sampling(self) -> bool:
        """A lesson's pane on a small screen leaves none."""
        return self.width() >= self.theme.px(780)
