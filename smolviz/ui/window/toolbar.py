"""The row of main buttons."""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap

from smolviz.model.files.names import title_of
from smolviz.parsing import Option
from smolviz.session.events import Change
from smolviz.session.features.player import FLAT_OUT, SPEEDS
from smolviz.session.view import Tab
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.panel import Panel, TabPanel
from smolviz.ui.panels.prompt import PromptPanel
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import Part, framed, row
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.slider import Slider
from smolviz.ui.widgets.text import Caption, described, label

_LIMIT = Option("limit", 200, (1, 100_000), "Play stops after this many generated tokens.")


def _pace(speed: float) -> str:
    return "flat out" if speed == FLAT_OUT else f"{speed:g} tokens/s"


def _icon(theme: Theme, playing: bool) -> QIcon:
    picture = QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.ink)
        if playing:
            painter.drawRects([QRectF(4, 10, 15, 44), QRectF(29, 10, 15, 44)])
        else:
            painter.drawPolygon([QPointF(4, 8), QPointF(46, 32), QPointF(4, 56)])
    return QIcon(picture)


class Toolbar(Panel):
    """Stepping and the model, with the pace or, if the tab has none, the prompt."""

    follows = Change.PLAYER | Change.MODEL | Change.LOADING | Change.VIEW | Change.NOTICE

    def __init__(self, context: PanelContext, tabs: Mapping[Tab, type[TabPanel]]) -> None:
        super().__init__(context)
        self._tabs = tabs
        self.setObjectName("toolbar")
        theme, actions, player = self.theme, context.actions, self.bench.player
        self._step = Button.of(actions["step"], style="primary")
        self._play = Button.of(actions["play"], "Play")
        self._play.setFixedWidth(theme.px(90))
        self._play.setIconSize(QSize(theme.px(16), theme.px(16)))
        self._icons = [_icon(theme, playing) for playing in (False, True)]
        self._shown_playing: bool | None = None
        self._speed = Slider(SPEEDS, lambda speed: player.set_pace(speed, player.limit), _pace)
        described(self._speed, "Speed", "How fast Play goes.").setFixedWidth(theme.px(80))
        self._pace = Caption(theme, size=13)
        self._limit = NumberField(
            self.session.notices,
            "Length limit",
            _LIMIT,
            lambda limit: player.set_pace(player.speed, limit),
        )
        self._limit.setFixedWidth(theme.px(52))
        self._model = Button.of(actions["model"])
        self._speed_label = label("Speed", "muted")
        pace = row(
            theme,
            self._speed_label,
            self._speed,
            self._pace,
            label("Limit", "muted"),
            self._limit,
            gap=6,
        )
        self._pace_group = framed(pace)
        self._prompt = PromptPanel(context)
        again = (Button.of(actions[name]) for name in ("back", "reroll", "reset"))
        self._export = Button.of(actions["export"], "Export CSV…")
        left: list[Part] = [self._step, self._play, *again, self._pace_group, (self._prompt, 1000)]
        right = self._model, self._export
        self.setLayout(row(theme, *left, None, *right, gap=6, margins=(8, 4, 8, 2)))
        self.setMinimumHeight(theme.px(42))

    def redraw(self) -> None:
        theme, session, player = self.theme, self.session, self.bench.player
        self._step.say("Go on" if self.bench.walk.stage else "Reveal" if session.hidden else "Step")
        if player.playing != self._shown_playing:
            self._shown_playing = player.playing
            self._play.say("Pause" if player.playing else "Play")
            self._play.setIcon(self._icons[player.playing])
        self._speed.show_value(player.speed)
        self._limit.show_value(player.limit)
        is_narrow, presenting = self.window_size.width() < 1150, self.context.presenting
        has_prompt = presenting or not self._tabs[session.view.tab].has_prompt
        self._prompt.setVisible(has_prompt)
        self._pace_group.setVisible(not has_prompt)
        self._export.setVisible(not has_prompt)
        self._speed_label.setVisible(not is_narrow)
        self._pace.setFixedWidth(theme.px(50 if is_narrow else 84))
        self._pace.say(_pace(player.speed), f"{player.speed:g}/s")
        title = (
            session.model.title if session.model else title_of(session.history.prompt.model.name)
        )
        title = title.removesuffix(" (base)") if is_narrow else title
        room = theme.px(166 if is_narrow else 280)
        self._model.say(
            theme.face(14).metrics.elidedText(title, Qt.TextElideMode.ElideMiddle, room) + "  ▾"
        )
