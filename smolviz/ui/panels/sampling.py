"""The dial, the filters and the seed."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QMenu, QWidget

from smolviz.formatting import counted
from smolviz.sampling.filters import FILTERS, Filter
from smolviz.sampling.recipes import llama_cpp_flags, transformers_arguments
from smolviz.sampling.settings import ORDERS, SEED, random_seed
from smolviz.session.events import Change
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.history.text_so_far import TextSoFarPanel
from smolviz.ui.panels.panel import Panel
from smolviz.ui.panels.panes import Panes
from smolviz.ui.widgets.buttons import Button, chooser
from smolviz.ui.widgets.dial import Dial
from smolviz.ui.widgets.layouts import column, framed, row, scrolling
from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.slider import Slider
from smolviz.ui.widgets.text import Caption, described, label


class SamplingPanel(Panel):
    """A control for each sampling setting. Every filter is off at the left."""

    follows = Change.SETTINGS | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, change, notices = self.theme, self.session.change_settings, self.session.notices
        self.dial = Dial(theme, notices, lambda value: change(temperature=value))
        self._controls: dict[str, tuple[Slider, NumberField]] = {}
        tip = "transformers applies the temperature before the filters, and llama.cpp after them."
        self._order = chooser("Order", tip, ORDERS, lambda index: change(order=ORDERS[index]))
        option = replace(SEED, help=f"The seed fixes the random rolls. {SEED.help}")
        self._seed = NumberField(notices, "Seed", option, lambda seed: change(seed=seed))
        new_seed = Button(
            "New", "Choose a new seed at random.", lambda: change(seed=random_seed()), "quiet"
        )
        copy = Button("Copy ▾", "Copy these settings for another program.", style="quiet")
        menu = QMenu(copy)
        menu.addAction("As transformers arguments", partial(self._copy, "transformers"))
        menu.addAction("As llama.cpp flags", partial(self._copy, "llama.cpp"))
        copy.setMenu(menu)
        names = [label(name, "muted") for name in ("Order", "Seed")]
        for name in names:
            name.setFixedWidth(theme.px(38))
        order = row(theme, names[0], (self._order, 1), gap=4)
        seed = row(theme, names[1], (self._seed, 1), new_seed, gap=2, margins=(0, 3, 0, 0))
        secondary = framed(column(theme, *map(self._filter_control, FILTERS), order, seed, gap=0))
        secondary.setMaximumHeight(theme.px(70 + 62 * len(FILTERS)))
        self._active = Caption(theme, size=12, lines=2)  # in place of the controls
        head = row(theme, label("Sampling", "title"), None, copy)
        content = column(
            theme,
            head,
            (self.dial, 90),
            (secondary, 60),
            self._active,
            None,
            gap=2,
            margins=(9, 2, 6, 2),
        )
        self.setLayout(column(theme, scrolling(framed(content)), margins=(3, 3, 3, 3)))
        self.setMinimumWidth(theme.px(192))
        if context.presenting:
            secondary.hide()
            copy.hide()

    def sizeHint(self) -> QSize:
        return QSize(204 if self.window_size.width() > 1150 else 192, 196) * self.theme.zoom

    def _filter_control(self, each: Filter) -> QBoxLayout:
        def use(value: float) -> None:
            self.session.change_settings(**{each.key: value})

        def spoken(value: float) -> str:
            return "off" if value == each.default else f"{value:g}"

        name = each.name.capitalize()
        slider = described(Slider([each.default, *each.stops], use, spoken), name, each.help)
        field = NumberField(self.session.notices, f"{name} value", each, use, off=each.default)
        field.setObjectName("bare")
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        field.setFixedWidth(self.theme.px(46))
        self._controls[each.key] = slider, field
        head = row(self.theme, described(label(name, "small"), name, each.help), None, field, gap=0)
        return column(self.theme, None, head, slider, None, gap=0)

    def _copy(self, program: str) -> None:
        settings, model = self.session.settings, self.session.model
        if program == "transformers":
            text = transformers_arguments(settings)
        else:
            text = llama_cpp_flags(settings, model.engine.context_limit if model else 8192)
        QGuiApplication.clipboard().setText(text)
        without = ", without the parts that are off" * bool(settings.off)
        self.session.notices.replace("clipboard", f"Copied{without}: {text}", "confirmation")

    def redraw(self) -> None:
        settings = self.session.settings
        filters = settings.describe_filters()[:-1]
        self._active.say(", ".join(filters), counted(len(filters), "filter"))
        self._active.setVisible(self.context.presenting and bool(filters))
        self.dial.show_value(settings.temperature)
        self._order.setCurrentIndex(ORDERS.index(settings.order))
        self._seed.show_value(settings.seed)
        for each in FILTERS:
            value, (slider, field) = settings.value_of(each), self._controls[each.key]
            field.show_value(value)
            slider.show_value(value)
            if slider.property("off") != (off := value == each.default):
                slider.setProperty("off", off)
                slider.style().polish(slider)


def sampling_pane(context: PanelContext) -> QWidget:
    """When presented, the text so far takes the room of the filters."""
    if not context.presenting:
        return SamplingPanel(context)
    readable = TextSoFarPanel(context)
    readable.setObjectName("card")
    return Panes(context, "sampling", SamplingPanel(context), (readable, 1), vertical=True)
