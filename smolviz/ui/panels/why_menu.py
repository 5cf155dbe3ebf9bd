"""The way into the Why tab, from the menu of any token."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu

from smolviz.session.workbench import Workbench
from smolviz.ui.charts.bars import BarChart


def offer_why(menu: QMenu, bench: Workbench, token: int, position: int | None) -> None:
    """With no position, the token is a candidate to come next."""
    if bench.session.predictor and position != 0:
        name = bench.session.vocabulary.label(token).replace("&", "&&")
        menu.addAction(f"Why {name}?", partial(bench.why.ask, token, position))


def why_for_bars(
    bench: Workbench, chart: BarChart, position: Callable[[], int | None] = lambda: None
) -> Callable[[QMenu, QPoint], None]:
    def fill(menu: QMenu, point: QPoint) -> None:
        if (token := chart.token_at(point.y())) is not None:
            offer_why(menu, bench, token, position())

    return fill
