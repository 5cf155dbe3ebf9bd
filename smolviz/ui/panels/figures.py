"""Any chart as a captioned picture for a slide."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QBuffer, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QGuiApplication, QImage, QPaintDevice, QPainter
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.files import atomic_write
from smolviz.model.files.names import title_of
from smolviz.sampling.parts import switched_off
from smolviz.session.session import Session
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_save
from smolviz.ui.widgets.text import described

_PIXELS_ACROSS = 1920


def caption(
    session: Session, text: str = "", model: str = "", settings: str = "", about: str = ""
) -> list[str]:
    """The prompt, model and settings: the session's own, unless a chart shows others.

    A chart that no setting but the parts switched off affects says what it is `about` instead.
    """
    if about:
        settings = ", ".join([about, *switched_off(session.settings.off)])
    history = session.history
    own_model = session.model.title if session.model and session.predictor else ""
    return [
        quoted_end(text or history.transcript().text(), 70),
        f"{model or own_model or title_of(history.prompt.model.name)} · "
        f"{settings or session.settings.describe()}",
    ]


@dataclass
class Figure:
    """Paints a chart between its title and its captions, to copy or save."""

    context: PanelContext
    widget: Any  # It has figure_size and paint_figure.
    captions: Callable[[], list[str]]

    def fill_menu(self, menu: QMenu) -> None:
        menu.addAction("Copy figure", self.copy)
        menu.addAction("Save figure as PNG or SVG…", self._ask_where)

    def copy(self) -> None:
        QGuiApplication.clipboard().setImage(self.image())
        self.context.bench.session.notices.replace("clipboard", "Copied the figure", "confirmation")

    def _ask_where(self) -> None:
        kinds = ["PNG picture (*.png)", "SVG drawing (*.svg)"]
        ask_to_save(self.context, self.widget, "Save figure", "figure", kinds, self.save)

    def save(self, path: Path) -> None:
        drawing = self._svg() if path.suffix.lower() == ".svg" else self.image()

        def write() -> None:
            with atomic_write(path) as file:
                file.write(drawing if isinstance(drawing, bytes) else _png(drawing))

        bench = self.context.bench
        report = partial(bench.session.notices.show, "figure", f"Saved {path.name}", "confirmation")
        bench.disk.run("figure", write, lambda _: report())

    def image(self) -> QImage:
        size = self._size()
        factor = max(2, math.ceil(_PIXELS_ACROSS / size.width()))
        image = QImage(size * factor, QImage.Format.Format_RGB32)
        self._paint(image, factor)
        return image

    def _svg(self) -> bytes:
        from PySide6.QtSvg import QSvgGenerator

        buffer, generator, size = QBuffer(), QSvgGenerator(), self._size()
        generator.setOutputDevice(buffer)
        # pyqtgraph replays recorded pictures, which Qt scales by the device's resolution.
        generator.setResolution(self.widget.logicalDpiX())
        generator.setSize(size)
        generator.setViewBox(QRectF(0, 0, size.width(), size.height()))
        generator.setTitle(self.widget.accessibleName())
        self._paint(generator, 1)
        return bytes(buffer.data().data())

    def _size(self) -> QSize:
        theme, inner = self.context.theme, self.widget.figure_size()
        width = max(
            inner.width(), *(math.ceil(theme.face(12).width(line)) for line in self.captions())
        )
        return QSize(width + theme.px(40), inner.height() + theme.px(122))

    def _paint(self, device: QPaintDevice, factor: int) -> None:
        theme, size = self.context.theme, self._size()
        with QPainter(device) as painter:
            painter.scale(factor, factor)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(0, 0, size.width(), size.height(), theme.card)
            title, margin = self.widget.accessibleName(), theme.px(20)
            theme.face(17, bold=True).draw(painter, title, margin, theme.px(28), theme.ink)
            for index, line in enumerate(self.captions()):
                y = size.height() - theme.px(44 - 19 * index)
                theme.face(12).draw(painter, line, margin, y, theme.muted)
            painter.translate(margin, theme.px(54))
            self.widget.paint_figure(painter)


def _png(image: QImage) -> bytes:
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stub asks for bytes, wrongly.
    return bytes(buffer.data().data())


def figure[Control: QWidget](
    context: PanelContext,
    widget: Control,
    name: str,
    tip: str,
    captions: Callable[[], list[str]] | None = None,
    more: Callable[[QMenu, QPoint], None] | None = None,
) -> Control:
    """Name a chart, and give it the menu that copies or saves it. `more` adds to that menu."""
    described(widget, name, f"{tip} Right-click to enlarge, copy or save it.")
    made = Figure(context, widget, captions or partial(caption, context.bench.session))
    setattr(widget, "figure", made)  # noqa: B010

    def fill(menu: QMenu, point: QPoint) -> None:
        if more:
            more(menu, point)
        if context.filling.on:
            menu.addAction("Show all the panes", context.filling.stop)
        if context.filling.target is not widget:
            menu.addAction("Fill the screen", partial(context.filling.start, widget))
        made.fill_menu(menu)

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
