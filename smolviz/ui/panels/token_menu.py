"""What the menu of a token offers: the way into Why, and a logit bias."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from smolviz.sampling.filters.bias import BAN
from smolviz.session.features.samplers import NUDGE
from smolviz.session.workbench import Workbench
from smolviz.ui.charts.bars import BarChart


def offer_why(menu: QMenu, bench: Workbench, token: int, position: int | None) -> None:
    """With no position, the token is a candidate to come next."""
    if bench.session.predictor and position != 0:
        name = bench.session.vocabulary.label(token).replace("&", "&&")
        menu.addAction(f"Why {name}?", partial(bench.why.ask, token, position))


def offer_bias(menu: QMenu, bench: Workbench, token: int) -> None:
    name, bias = (
        bench.session.vocabulary.label(token).replace("&", "&&"),
        partial(bench.samplers.bias, token),
    )
    now = bench.session.settings.bias.get(token, 0)
    if now != BAN:
        menu.addAction(f"Ban {name}", partial(bias, BAN))
        menu.addAction(f"Boost it by {NUDGE}", partial(bias, now + NUDGE))
        menu.addAction(f"Lower it by {NUDGE}", partial(bias, now - NUDGE))
    if now:
        menu.addAction(f"Remove the bias on {name}", partial(bias, 0))
    menu.addSeparator()


def menu_for_bars(
    bench: Workbench, chart: BarChart, position: Callable[[], int | None] = lambda: None
) -> Callable[[QMenu, QPoint], None]:
    def fill(menu: QMenu, point: QPoint) -> None:
        if (token := chart.token_at(point.y())) is not None:
            offer_why(menu, bench, token, position())
            offer_bias(menu, bench, token)

    return fill
