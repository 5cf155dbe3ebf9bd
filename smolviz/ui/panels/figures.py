"""Any chart, or all those on view, as a captioned picture to copy or save."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QMenu, QTabBar, QWidget

from smolviz import __version__
from smolviz.files import atomic_write
from smolviz.formatting import counted
from smolviz.model.files.names import title_of
from smolviz.sampling.parts import switched_off
from smolviz.session.session import Session
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_save
from smolviz.ui.dialogs.glossary import offer_terms
from smolviz.ui.panels.slide import Slide, Tile, png
from smolviz.ui.widgets.text import described

_LONGEST_TEXT = 400
_ABOUT_THE_MOUSE = re.compile(r"[^.]*\b([Cc]lick|Point at|Drag)[^.]*\.")


def caption(
    session: Session, text: str = "", model: str = "", settings: str = "", about: str = ""
) -> list[str]:
    """The text, model and settings: the session's own, unless a chart shows others.

    A chart that no setting but the parts switched off affects says what it is `about` instead.
    """
    if about:
        settings = ", ".join([about, *switched_off(session.settings.off)])
    history = session.history
    whole, own = history.transcript().text(), session.model if session.predictor else None
    quoted = quoted_end(text or whole, _LONGEST_TEXT)
    quoted += f" (the end of {len(text or whole):,} characters)" * (
        len(text or whole) > _LONGEST_TEXT
    )
    if history.steps and text in ("", whole):
        quoted += f", after {counted(len(history.steps), 'step')}"
    title = own.title if own else title_of(history.prompt.model.name)
    if model in ("", title) and (revision := history.prompt.model.revision):
        model = f"{title}, revision {revision.rpartition(':')[2][:7]}"
    return [quoted, f"{model or title} · {settings or session.settings.describe()}"]


def _place_of(widget: QWidget) -> QRect:
    """On screen, where a scroll area may hide some of it."""
    place, parent = QRect(widget.mapToGlobal(QPoint()), widget.size()), widget.parentWidget()
    return (place & _place_of(parent) if parent else place) or place


@dataclass
class Chart:
    """What a figure says about one widget."""

    widget: Any  # It is Paintable.
    key: Callable[[], str]
    captions: Callable[[], list[str]]


@dataclass
class Figure:
    """One chart, or several as they lie on screen."""

    context: PanelContext
    title: str
    charts: list[Chart]

    def fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Copy figure", self.copy)
        menu.addAction("Save figure as PNG or SVG…", self._ask_where)

    def copy(self) -> None:
        QGuiApplication.clipboard().setImage(self.image())
        self.context.bench.session.notices.replace("clipboard", "Copied the figure", "confirmation")

    def _ask_where(self) -> None:
        kinds = ["PNG picture (*.png)", "SVG drawing (*.svg)"]
        ask_to_save(self.context, self.charts[0].widget, "Save figure", "figure", kinds, self.save)

    def save(self, path: Path) -> None:
        is_svg = path.suffix.lower() == ".svg"
        drawing = self._slide().svg(self.charts[0].widget.logicalDpiX()) if is_svg else self.image()

        def write() -> None:
            with atomic_write(path) as file:
                file.write(drawing if isinstance(drawing, bytes) else png(drawing))

        bench = self.context.bench
        report = partial(bench.session.notices.show, "figure", f"Saved {path.name}", "confirmation")
        bench.disk.run("figure", write, lambda _: report())

    def image(self) -> QImage:
        return self._slide().image()

    def captions(self) -> list[str]:
        """Each fact once, even if several charts give it."""
        texts, *others = zip(*([*each.captions(), ""][:2] for each in self.charts), strict=True)
        facts = dict.fromkeys(
            fact for lines in others for line in lines for fact in line.split(" · ")
        )
        if (selected := self.context.bench.session.selected) is not None:
            facts[f"position {selected:,} selected"] = None
        longest = [
            each
            for each in dict.fromkeys(texts)
            if not any(other != each and other.startswith(each.rstrip("”")) for other in texts)
        ]
        return [*longest, " · ".join(filter(None, [*facts, f"smolviz {__version__}"]))]

    def _slide(self) -> Slide:
        tiles = [
            Tile(each.widget, each.widget.accessibleName(), each.key(), _place_of(each.widget))
            for each in self.charts
        ]
        context = self.context
        return Slide(
            context.theme, self.title, tiles, self.captions(), context.preferences.slide_figures
        )


def figure[Control: QWidget](
    context: PanelContext,
    widget: Control,
    name: str,
    tip: str,
    captions: Callable[[], list[str]] | None = None,
    more: Callable[[QMenu, QPoint], None] | None = None,
    key: Callable[[], str] | None = None,
) -> Control:
    """Name a chart, and give it the menu that copies or saves it. `more` adds to that menu.

    Its `key` tells a figure's reader what the marks mean. The tip serves if there is none.
    """
    described(widget, name, f"{tip} Right-click to enlarge, copy or save it.")

    def said() -> str:
        return _ABOUT_THE_MOUSE.sub("", key() if key else tip).strip()

    chart = Chart(widget, said, captions or partial(caption, context.bench.session))
    made = Figure(context, name, [chart])
    setattr(widget, "figure", made)  # noqa: B010

    def fill(menu: QMenu, point: QPoint) -> None:
        if more:
            more(menu, point)
        if context.filling.on:
            menu.addAction("Show all the panes", context.filling.stop)
        if context.filling.target is not widget:
            menu.addAction("Fill the screen", partial(context.filling.start, widget))
        made.fill_menu(menu)
        if (whole := whole_view(context, widget.window())) and len(whole.charts) > 1:
            whole.fill_menu(menu.addMenu("The whole tab"))
        offer_terms(menu, context.theme, widget, f"{name} {said()}")

    give_menu(widget, fill)
    return widget


def give_menu(widget: QWidget, fill: Callable[[QMenu, QPoint], None]) -> None:
    def show(point: QPoint) -> None:
        menu = QMenu(widget)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        fill(menu, point)
        menu.popup(widget.mapToGlobal(point))

    widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    widget.customContextMenuRequested.connect(show)


def visible_figures(window: QWidget) -> list[Figure]:
    found = (
        getattr(each, "figure", None) for each in window.findChildren(QWidget) if each.isVisible()
    )
    return [each for each in found if isinstance(each, Figure)]


def whole_view(context: PanelContext, window: QWidget) -> Figure | None:
    charts, tabs = (
        [each.charts[0] for each in visible_figures(window)],
        window.findChildren(QTabBar)[0],
    )
    charts = [each for each in charts if getattr(each.widget, "bars", True)]
    charts.sort(key=lambda each: _place_of(each.widget).left())
    return Figure(context, tabs.tabText(tabs.currentIndex()), charts) if charts else None
