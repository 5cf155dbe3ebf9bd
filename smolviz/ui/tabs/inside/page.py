"""What the pages of the Inside tab share: a heading, a sentence, and the findings or why none."""

from typing import ClassVar

from PySide6.QtWidgets import QLayout

from smolviz.session.events import Change
from smolviz.session.features.inside import Findings
from smolviz.session.view import InsidePage
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.figures import caption
from smolviz.ui.panels.panel import Panel
from smolviz.ui.widgets.layouts import column, framed
from smolviz.ui.widgets.text import Caption, label


class FindingsPanel(Panel):
    """A page that waits for the worker's findings."""

    follows = Change.INSIDE | Change.VIEW | Change.LOADING
    page: ClassVar[InsidePage]

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.title = Caption(self.theme, size=15, bold=True)
        self.about = label(style="muted", wrap=True)
        self._content = framed(column(self.theme, self.build(), margins=(0, 4, 0, 0)))
        layout = column(self.theme, self.title, self.about, (self._content, 1000), None, gap=3)
        self.setLayout(layout)

    def build(self) -> QLayout:
        raise NotImplementedError

    def show_findings(self, findings: Findings, token: str) -> None:
        raise NotImplementedError

    def captions(self) -> list[str]:
        text = self.session.vocabulary.text(self.bench.inside.context)
        return caption(self.session, text, settings=self.title.text)

    def redraw(self) -> None:
        findings = self.bench.inside.findings
        if findings and findings.page == self.page and not findings.problem:
            self._content.show()
            self.show_findings(findings, f"“{self.session.vocabulary.label(findings.context[-1])}”")
        else:
            self._content.hide()
            self.title.say("Not available" if findings and findings.problem else "")
            self.about.setText(
                findings.problem if findings else self.why_empty() or "Looking inside…"
            )
