"""The dial, the filters and the seed."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QBoxLayout, QMenu, QSlider

from smolviz.sampling.recipes import llama_cpp_flags, transformers_arguments
from smolviz.sampling.settings import ORDERS, RANGES, Settings, random_seed
from smolviz.session.events import Change
from smolviz.ui.panels.panel import Panel, PanelContext
from smolviz.ui.widgets.basics import (
    Button,
    chooser,
    column,
    described,
    framed,
    label,
    row,
    scrolling,
)
from smolviz.ui.widgets.dial import Dial
from smolviz.ui.widgets.number_field import NumberField


class _Filter(NamedTuple):
    key: str
    name: str
    tip: str
    stops: tuple[float, ...]  # the slider's positions, from left to right


_HUNDREDTHS = tuple(step / 100 for step in range(101))
_FILTERS = (
    _Filter(
        "top_k",
        "Top-k",
        "Keep only this many of the likeliest tokens.",
        (*range(1, 21), *range(25, 55, 5), 60, 80, 100, 200, 500, 1000, 0),
    ),
    _Filter(
        "top_p",
        "Top-p",
        "Keep the fewest tokens that together hold this share of the chance.",
        _HUNDREDTHS,
    ),
    _Filter(
        "min_p",
        "Min-p",
        "Keep the tokens that are at least this share as likely as the best.",
        _HUNDREDTHS,
    ),
    _Filter(
        "repetition_penalty",
        "Repetition penalty",
        "Lower the score of every token that is already in the text.",
        tuple(step / 100 for step in range(100, 201)),
    ),
)


class SamplingPanel(Panel):
    follows = Change.SETTINGS | Change.NOTICE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, change = self.theme, self.session.change_settings
        self.setFixedWidth(theme.px(170 if context.presenting else 204))
        self.dial = Dial(theme, self.session.notices, lambda value: change(temperature=value))
        self._controls: dict[_Filter, tuple[QSlider, NumberField]] = {}
        tip = "transformers applies the temperature before the filters, and llama.cpp after them."
        self._order = chooser("Order", tip, ORDERS, lambda index: change(order=ORDERS[index]))
        tip = "The seed fixes the random rolls: the same seed and settings give the same text."
        self._seed = NumberField(
            self.session.notices, "Seed", tip, RANGES["seed"], lambda seed: change(seed=seed)
        )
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
        self._secondary = framed(
            column(
                theme,
                *map(self._filter_control, _FILTERS),
                row(theme, names[0], (self._order, 1), gap=4),
                row(theme, names[1], (self._seed, 1), new_seed, gap=4, margins=(0, 2, 0, 0)),
                gap=2,
                margins=(0, 2, 0, 0),
            )
        )
        self._secondary.setMaximumHeight(theme.px(330))
        head = row(theme, label("Sampling", "title"), None, copy)
        content = column(
            theme, head, (self.dial, 90), (self._secondary, 60), None, gap=4, margins=(10, 4, 8, 4)
        )
        self.setLayout(column(theme, scrolling(framed(content)), margins=(3, 4, 3, 4)))
        self._secondary.setVisible(not context.presenting)
        copy.setVisible(not context.presenting)

    def _filter_control(self, each: _Filter) -> QBoxLayout:
        def use(value: float) -> None:
            self.session.change_settings(**{each.key: value})

        slider = described(QSlider(Qt.Orientation.Horizontal), each.name, each.tip)
        slider.setRange(0, len(each.stops) - 1)
        slider.valueChanged.connect(lambda index: use(each.stops[index]))
        off = getattr(Settings(), each.key)
        field = NumberField(
            self.session.notices,
            f"{each.name} value",
            each.tip,
            RANGES[each.key],
            use,
            whole=each.key == "top_k",
            off=off,
        )
        field.setObjectName("bare")
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        field.setFixedWidth(self.theme.px(44))
        self._controls[each] = slider, field
        name = described(label(each.name, "small"), each.name, each.tip)
        return column(
            self.theme, None, row(self.theme, name, None, field, gap=0), slider, None, gap=0
        )

    def _copy(self, program: str) -> None:
        settings, model = self.session.settings, self.session.model
        if program == "transformers":
            text = transformers_arguments(settings)
        else:
            text = llama_cpp_flags(settings, model.engine.context_limit if model else 8192)
        QGuiApplication.clipboard().setText(text)
        self.session.notices.replace("clipboard", f"Copied: {text}", "confirmation")

    def redraw(self) -> None:
        settings = self.session.settings
        self.dial.show_value(settings.temperature)
        self._order.setCurrentIndex(ORDERS.index(settings.order))
        self._seed.show_value(settings.seed)
        for each, (slider, field) in self._controls.items():
            value = getattr(settings, each.key)
            field.show_value(value)
            if each.stops[slider.value()] != value:
                slider.blockSignals(True)
                slider.setValue(
                    each.stops.index(min(each.stops, key=lambda stop: abs(stop - value)))
                )
                slider.blockSignals(False)
            if slider.property("off") != (off := value == getattr(Settings(), each.key)):
                slider.setProperty("off", off)
                slider.style().polish(slider)
