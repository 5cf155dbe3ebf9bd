"""Finds text that is clipped or overlaps, and charts too small to read, in what a window paints."""

import itertools
from typing import NamedTuple

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QFontMetricsF, QPaintDevice, QPaintEngine, QPainter, QRegion
from PySide6.QtWidgets import (
    QAbstractScrollArea,
    QGraphicsItem,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from smolviz.ui.charts.bars import BarChart
from smolviz.ui.charts.canvas import Canvas
from smolviz.ui.charts.plot import Plot
from smolviz.ui.lessons.words import Prose

SMALLEST_TYPE = 10  # pixels, like all sizes here before the zoom
SMALLEST_PLOT = 110, 80
SHORTEST_BARS = 70


class Text(NamedTuple):
    words: str
    ink: QRectF
    size: float


class _Recorder(QPaintEngine):
    """Takes the place of the screen, and notes every piece of text, whoever draws it."""

    def __init__(self):
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.texts = []

    def drawTextItem(self, point, item):
        painter, words = self.painter(), item.text()
        if words.strip():
            metrics = QFontMetricsF(item.font())
            ink = painter.transform().mapRect(metrics.tightBoundingRect(words).translated(point))
            clip = painter.transform().mapRect(painter.clipBoundingRect())
            text = Text(words, ink, item.font().pixelSize())
            self.texts.append((text, clip if painter.hasClipping() else None))

    def type(self):
        return QPaintEngine.Type.User

    def _accept(self, *_):
        return True

    def _ignore(self, *_):
        pass

    begin = end = _accept
    updateState = drawPath = drawPixmap = drawImage = drawTiledPixmap = _ignore
    drawPolygon = drawLines = drawRects = drawPoints = drawEllipse = _ignore


class _Device(QPaintDevice):
    def __init__(self, widget):
        super().__init__()
        self.recorder = _Recorder()
        self._widget = widget

    def paintEngine(self):
        return self.recorder

    def metric(self, metric):
        return self._widget.metric(metric)


def _scrolls_by_design(widget):
    """Lists and chips hold any amount. A chart or a control must simply fit."""
    view = widget.parentWidget()
    is_list = isinstance(view, QAbstractScrollArea) and not isinstance(view, QScrollArea | Plot)
    return is_list and widget is view.viewport() and view.verticalScrollBar().maximum() > 0


def _name(widget):
    if isinstance(widget, Prose):
        return "Prose"
    while not widget.accessibleName() and widget.parentWidget():
        widget = widget.parentWidget()
    return widget.accessibleName()[:30]


def _inside(outer, ink):
    return outer.adjusted(-1.5, -1.5, 1.5, 1.5).contains(ink)


def faults(window):
    for chart in window.findChildren(BarChart):  # Or its axis would be painted as a picture.
        chart.plotItem.getAxis("top").setCacheMode(QGraphicsItem.CacheMode.NoCache)
    zoom, found, seen = window.context.theme.zoom, [], []
    for widget in filter(QWidget.isVisible, window.findChildren(QWidget)):
        device, room = _Device(widget), QRectF(widget.rect())
        if room.isEmpty():
            continue
        if isinstance(widget, Canvas):  # It would paint the picture that it keeps.
            with QPainter(device) as painter:
                widget._paint(painter, {})
        else:
            QWidget.render(widget, device, QPoint(), QRegion(), QWidget.RenderFlag(0))
        corner = widget.mapTo(window, QPoint())
        for ancestor in itertools.takewhile(bool, _ancestors(widget)):
            room &= QRectF(ancestor.rect().translated(ancestor.mapTo(window, QPoint()) - corner))
        for text, clip in device.recorder.texts:
            shown, where = room & clip if clip else room, f"“{text.words}” in {_name(widget)}"
            if isinstance(widget.parentWidget(), QPlainTextEdit):
                whole = True  # A text box scrolls either way.
            elif _scrolls_by_design(widget):
                whole = text.ink.left() > -2 and text.ink.right() < room.right() + 2
            else:
                whole = _inside(shown, text.ink)
            if not whole:
                found.append(f"{where} is clipped")
            is_long_token = (
                isinstance(widget, Canvas) and len(text.words) > 9 and " " not in text.words
            )
            if text.words.endswith("…") and not (is_long_token or _says(widget, text.words)):
                found.append(f"{where} is cut short")
            if 0 < text.size < int(SMALLEST_TYPE * zoom):
                found.append(f"{where} is too small")
            seen.append((where, (text.ink & shown).translated(corner).adjusted(1, 1, -1, -1)))
        found += _size_faults(widget, zoom)
    for (first, ink), (second, other) in itertools.combinations(seen, 2):
        is_prose = first.endswith(" in Prose") and second.endswith(
            " in Prose"
        )  # Qt sets its words.
        if not is_prose and ink.isValid() and other.isValid() and ink.intersects(other):
            found.append(f"{first} overlaps {second}")
    return found


def _ancestors(widget):
    while True:
        yield (widget := widget.parentWidget())


def _says(widget, words):
    """Whether the dots are its own, as in Export CSV…, or it is a list, which may shorten."""
    own = widget.placeholderText() if isinstance(widget, QLineEdit) else widget.accessibleName()
    view = widget.parentWidget()
    if isinstance(view, BarChart):
        own = view.content.placeholder
    return (
        own.endswith(words)
        or _name(widget) == "Tree of branches"
        or isinstance(view, QPlainTextEdit)
    )


def _size_faults(widget, zoom):
    if isinstance(widget, QScrollArea):
        bars = widget.horizontalScrollBar(), widget.verticalScrollBar()
        is_page = widget.widget().findChild(QWidget, "task")  # A lesson's page can be any length.
        is_frame = widget is widget.window().centralWidget()
        if any(bar.maximum() for bar in bars) and (is_frame or not is_page):
            names = filter(None, map(QWidget.accessibleName, widget.findChildren(QWidget)))
            yield f"the pane with {next(names, 'nothing')} needs scrolling"
    elif isinstance(widget, Plot) and widget.plotItem.isVisible():
        area = widget.plotItem.vb.size() / zoom
        width, height = (
            (SHORTEST_BARS, 16 * len(widget.bars))
            if isinstance(widget, BarChart)
            else SMALLEST_PLOT
        )
        if area.width() < width or area.height() < height:
            yield f"{_name(widget)} has only {area.width():.0f} by {area.height():.0f} to plot in"
