"""The Sampling pane's three menus."""

from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.sampling.filters.table import FILTERS
from smolviz.sampling.programs.presets import ENGINES
from smolviz.sampling.programs.recipes import FORMS
from smolviz.session.features.samplers import NUDGE
from smolviz.session.workbench import Workbench
from smolviz.ui.panels.sampling.controls import BIAS_HELP, STOP_HELP
from smolviz.ui.widgets.text import tooltip

OTHER_SAMPLERS = {"logit_bias": ("Logit bias", BIAS_HELP), "stop": ("Stop strings", STOP_HELP)}


def copy_menu(bench: Workbench, parent: QWidget) -> QMenu:
    def copy(form: str) -> None:
        QGuiApplication.clipboard().setText(bench.samplers.copied(form))

    menu = QMenu(parent)
    for form in FORMS:
        menu.addAction(f"As {form}", partial(copy, form))
    return menu


def preset_menu(bench: Workbench, parent: QWidget) -> QMenu:
    menu, samplers = QMenu(parent), bench.samplers
    for program in ENGINES:
        menu.addAction(f"Defaults of {program}", partial(samplers.use_preset, program))
    menu.addSeparator()
    menu.addAction("The model's recommended settings", samplers.use_recommended)
    menu.addAction("Paste settings", lambda: samplers.paste(QGuiApplication.clipboard().text()))
    return menu


def sampler_menu(bench: Workbench, parent: QWidget) -> QMenu:
    """A tick marks those that are there, and choosing one of them takes it away."""
    own = {
        each.key: (each.title, each.help)
        for each in FILTERS
        if not each.is_basic and each.key != "xtc_threshold"
    }
    menu, actions = QMenu(parent, toolTipsVisible=True), {}
    for key, (name, tip) in (own | OTHER_SAMPLERS).items():
        action = actions[key] = menu.addAction(name)
        action.triggered.connect(lambda _=False, key=key: bench.samplers.toggle(key))
        action.setCheckable(True)
        action.setToolTip(tooltip(tip))

    menu.addSeparator()
    menu.addAction(f"Boost the end token by {NUDGE}", bench.samplers.boost_the_end)

    def tick() -> None:
        for key, action in actions.items():
            action.setChecked(bench.samplers.is_added(key))

    menu.aboutToShow.connect(tick)
    return menu
