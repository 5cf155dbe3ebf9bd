"""The row of main buttons."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSlider

from smolviz.model.files.catalog import title_of
from smolviz.session.events import Change
from smolviz.session.features.player import FLAT_OUT, SPEEDS
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.basics import Button, Caption, described, framed, label, row
from smolviz.ui.widgets.number_field import NumberField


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
    follows = (
        Change.PLAYER | Change.MODEL | Change.LOADING | Change.VIEW | Change.NEXT | Change.NOTICE
    )

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("toolbar")
        theme, actions, player = self.theme, context.actions, self.bench.player
        self._step = Button.of(actions["step"], style="primary")
        self._play = Button.of(actions["play"], "Play")
        self._play.setFixedWidth(theme.px(92))
        self._play.setIconSize(QSize(theme.px(16), theme.px(16)))
        self._icons = [_icon(theme, playing) for playing in (False, True)]
        self._shown_playing: bool | None = None
        self._speed = described(QSlider(Qt.Orientation.Horizontal), "Speed", "How fast Play goes.")
        self._speed.setRange(0, len(SPEEDS) - 1)
        self._speed.setPageStep(1)
        self._speed.setFixedWidth(theme.px(80))
        self._speed.valueChanged.connect(lambda index: player.set_pace(SPEEDS[index], player.limit))
        self._pace = Caption(theme, size=13)
        tip = "Play stops after this many generated tokens."
        self._limit = NumberField(
            self.session.notices,
            "Length limit",
            tip,
            (1, 100_000),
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
        steps = [
            self._step,
            self._play,
            *(Button.of(actions[name]) for name in ("back", "reroll", "reset")),
        ]
        if context.presenting:
            last = Button.of(actions["present"], "Exit")
        else:
            last = Button.of(actions["export"], "Export CSV…")
        self._pace_group = framed(pace)
        self.setLayout(
            row(theme, *steps, self._pace_group, None, self._model, last, margins=(14, 9, 14, 9))
        )
        self._pace_group.setVisible(not context.presenting)

    def redraw(self) -> None:
        theme, session, player = self.theme, self.session, self.bench.player
        self._step.say("Reveal" if session.hidden else "Step")
        if player.playing != self._shown_playing:
            self._shown_playing = player.playing
            self._play.say("Pause" if player.playing else "Play")
            self._play.setIcon(self._icons[player.playing])
        self._speed.setValue(SPEEDS.index(player.speed))
        self._limit.show_value(player.limit)
        is_narrow = self.window().width() < theme.px(1150)
        self._speed_label.setVisible(not is_narrow)
        self._pace.setFixedWidth(theme.px(50 if is_narrow else 84))
        rate = f"{player.speed:g}{'' if is_narrow else ' tokens'}/s"
        self._pace.say("flat out" if player.speed == FLAT_OUT else rate)
        title = (
            session.model.title if session.model else title_of(session.history.prompt.model.name)
        )
        title = title.removesuffix(" (base)") if is_narrow else title
        room = theme.px(166 if is_narrow else 280)
        self._model.say(
            theme.face(14).metrics.elidedText(title, Qt.TextElideMode.ElideMiddle, room) + "  ▾"
        )
