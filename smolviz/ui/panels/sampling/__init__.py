"""The dial, the filters and the seed."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QWidget

from smolviz.formatting import counted
from smolviz.sampling.filters.table import FILTERS
from smolviz.sampling.settings import ORDERS, SEED, random_seed
from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history.text_so_far import TextSoFarPanel
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.sampling.controls import BiasControl, Control, FilterControl, StopControl
from smolviz.ui.panels.sampling.menus import OTHER_SAMPLERS, copy_menu, preset_menu, sampler_menu
from smolviz.ui.shield import shielded
from smolviz.ui.widgets.buttons import Button, chooser
from smolviz.ui.widgets.dial import Dial
from smolviz.ui.widgets.layouts import column, framed, row, scrolling
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import Caption, label


@shielded
class SamplingPanel(Panel):
    """A control for each sampling setting. Every filter is off at the left."""

    follows = Change.SETTINGS | Change.NOTICE | Change.VIEW | Change.MODEL

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, change, notices = self.theme, self.session.change_settings, self.session.notices
        self.dial = Dial(theme, notices, lambda value: change(temperature=value))
        self._controls: dict[str, Control] = {
            each.key: FilterControl(context, each, partial(self._set, each.key))
            for each in FILTERS
            if each.is_basic
        }
        self._known = self.session.view.samplers  # Only one that is added in view is scrolled to.
        self._sliders = column(theme, *self._controls.values(), gap=0)
        tip = "Whose order the samplers act in. llama.cpp applies the temperature last."
        self._order = chooser("Order", tip, ORDERS, lambda index: change(order=ORDERS[index]))
        option = replace(SEED, help=f"The seed fixes the random rolls. {SEED.help}")
        self._seed = NumberField(notices, "Seed", option, lambda seed: change(seed=seed))
        new_seed = Button(
            "New", "Choose a new seed at random.", lambda: change(seed=random_seed()), "quiet"
        )
        copy = Button("Copy ▾", "Copy these settings for another program.", style="quiet")
        copy.setMenu(copy_menu(self.bench, copy))
        add = Button(
            "Add a sampler",
            "More penalties and filters, logit bias and stop strings.",
            style="quiet",
        )
        add.setMenu(sampler_menu(self.bench, add))
        presets = Button(
            "Presets",
            "An engine's defaults, the model's own settings, or pasted ones.",
            style="quiet",
        )
        presets.setMenu(preset_menu(self.bench, presets))
        self._chain = Button.of(context.actions["chain"], "Chain", "quiet")
        more = framed(row(theme, add, None, presets, gap=0, margins=(3, 0, 3, 0)))
        names = [label(name, "muted") for name in ("Order", "Seed")]
        for name in names:
            name.setFixedWidth(theme.px(38))
        order = row(theme, names[0], (self._order, 1), gap=4)
        seed = row(theme, names[1], (self._seed, 1), new_seed, gap=2, margins=(0, 3, 0, 0))
        secondary = framed(column(theme, (self._sliders, 100), order, seed, None, gap=0))
        self._active = Caption(theme, size=12, lines=2)  # in place of the controls
        head = row(
            theme, label("Sampling", "title"), None, self._chain, copy, gap=0, margins=(9, 2, 0, 0)
        )
        content = column(
            theme,
            (self.dial, 90),
            (secondary, 60),
            self._active,
            None,
            gap=2,
            margins=(9, 2, 6, 2),
        )
        self._scroll = scrolling(framed(content))
        self.setLayout(column(theme, head, (self._scroll, 1), more, gap=0, margins=(3, 3, 3, 3)))
        self.setMinimumWidth(theme.px(192))
        if context.presenting:
            for widget in (secondary, copy, more):
                widget.hide()

    def sizeHint(self) -> QSize:
        return QSize(204 if self.window_size.width() > 1150 else 192, 196) * self.theme.zoom

    def hideEvent(self, event: QHideEvent) -> None:
        self._known = (*(each.key for each in FILTERS), *OTHER_SAMPLERS)

    def _set(self, key: str, value: float) -> None:
        self.session.change_settings(**{key: value})

    def _make(self, key: str) -> Control:
        for each in FILTERS:
            if each.key == key:
                return FilterControl(self.context, each, partial(self.bench.samplers.use, key))
        return BiasControl(self.context) if key == "logit_bias" else StopControl(self.context)

    def _show_added(self) -> None:
        """Each is built when it is first wanted, which keeps the launch quick."""
        keys = [*(each.key for each in FILTERS), *OTHER_SAMPLERS]
        for key in (*(each.key for each in FILTERS if not each.is_basic), *OTHER_SAMPLERS):
            is_added = self.bench.samplers.is_added(key)
            if is_added and key not in self._controls:
                place = sum(each in self._controls for each in keys[: keys.index(key)])
                self._controls[key] = self._make(key)
                self._sliders.insertWidget(place, self._controls[key])
            if (control := self._controls.get(key)) and is_added != control.isVisibleTo(
                control.parentWidget() or self
            ):
                control.setVisible(is_added)
                if is_added and key in self.session.view.samplers[-1:] and key not in self._known:
                    QTimer.singleShot(
                        0, control, partial(self._scroll.ensureWidgetVisible, control)
                    )

    def redraw(self) -> None:
        settings = self.session.settings
        filters = settings.describe_filters()[:-1]
        self._active.say(", ".join(filters), counted(len(filters), "filter"))
        self._active.setVisible(self.context.presenting and bool(filters))
        self.dial.show_value(settings.temperature)
        self._order.setCurrentIndex(ORDERS.index(settings.order))
        self._seed.show_value(settings.seed)
        self._show_added()
        self._known = self.session.view.samplers
        for control in self._controls.values():
            control.show_settings(settings)
        self._chain.setVisible(bool(filters))


def sampling_pane(context: PanelContext) -> QWidget:
    """When presented, the text so far takes the room of the filters."""
    if not context.presenting:
        return SamplingPanel(context)
    readable = TextSoFarPanel(context)
    readable.setObjectName("card")
    return Panes(context, "sampling", SamplingPanel(context), (readable, 1), vertical=True)
