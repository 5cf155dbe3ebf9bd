"""The feed-forward network: widen, activate, narrow."""

from functools import partial

import numpy as np

from smolviz.analysis.inside.layer import Activity
from smolviz.formatting import signed
from smolviz.sampling.prediction import best
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.layer.attention import draw_pushes
from smolviz.ui.tabs.inside.layer.page import LayerPanel
from smolviz.ui.tabs.inside.page import Heading
from smolviz.ui.tabs.inside.scene import Scene

_MOST_NEURONS = 8
_MOST_COLUMNS = 200


def draw_network(draw: Drawing, box: Box, scene: Scene, *, in_full: bool) -> None:
    """`in_full` shows the neurons before their activation too."""
    theme, trace, layer, detail = draw.theme, scene.trace, scene.layer, scene.layer_detail
    shapes, foot = box.split_top(-15)
    shapes = shapes.inset(0, 2)
    first, *middle, last = shapes.columns(12, -1, 12, -1.2 * in_full, 12 * in_full, -1, 12, gap=0)[
        ::2
    ]
    wide, active = middle[0], middle[in_full]
    first, last = (each.inset(0, shapes.height * 0.24) for each in (first, last))
    fan = draw.tint(theme.second, 0.2)
    for narrow, x, broad, other in (
        (first, first.right, wide, wide.left),
        (last, last.left, active, active.right),
    ):
        draw.polygon(
            [(x, narrow.top), (other, broad.top), (other, broad.bottom), (x, narrow.bottom)], fan
        )
    draw.strip(first, trace.feed_forward_inputs[layer], f"The state of {scene.own}, after the norm")
    draw.strip(active, trace.neurons[layer], "The neurons, after the activation", 0.5)
    draw.strip(
        last,
        trace.feed_forward_added[layer],
        "What the feed-forward adds",
        about=(
            f"The neurons times the down matrix{', then a norm' * scene.weights.norms_additions}."
        ),
    )
    words = {"widen": (first, wide), "narrow": (active, last)}
    if in_full:
        words["activate"] = wide, active
        draw.arrow([(wide.right + 8, wide.y), (active.left - 8, wide.y)], theme.second, 1.5)
        tip = "Each neuron goes through a curve that flattens negative numbers toward 0."
        draw.spot(
            Box(wide.right, wide.top, active.left - wide.right, wide.height), "The activation", tip
        )
        for name, widened in list(detail.widened.items())[:1] if detail else ():
            draw.strip(
                wide,
                widened,
                "The neurons, before the activation",
                about=f"The state times the {name} matrix.",
            )
    for word, (left, right) in words.items():
        draw.text(word, (left.x + right.x) / 2, foot.y, theme.second, 0.5, size=11)


def _draw_size(draw: Drawing, box: Box, share: float) -> None:
    """A hollow bar is negative."""
    amber, bar = draw.theme.second, box.thin(16)._replace(width=max(1, box.width * abs(share)))
    draw.rect(bar, amber if share >= 0 else None, amber, 2)


def draw_neurons(draw: Drawing, box: Box, scene: Scene) -> None:
    theme, neurons = draw.theme, scene.trace.neurons[scene.layer]
    title, *rows = box.rows(min(_MOST_NEURONS + 1, box.fitting(15)), 26)
    numbers, values, bars = box.columns(44, 40, -1, gap=5)
    draw.note(
        title, "Most active neurons. Hollow: it subtracts", "Most active neurons", "Most active"
    )
    chosen = scene.inside.neuron(scene.diagram) if scene.session.view.inside == "neurons" else None
    for number, row in zip(best(np.abs(neurons), len(rows)).tolist(), rows, strict=False):
        if number == chosen:
            draw.rect(row, theme.chip)
        choose = partial(
            scene.session.change_view, inside="neurons", layer=scene.layer + 1, neuron=number
        )
        draw.spot(
            row, f"Neuron {number}", "Click to see where in the text this neuron is active.", choose
        )
        draw.text(f"#{number}", numbers.right, row.y, anchor=1)
        value = float(neurons[number])
        tip = partial(sums.neuron, scene, number)
        draw.number(
            signed(value, 2 if abs(value) < 100 else 0),
            values.at(row),
            f"Activation of {number}",
            tip,
        )
        _draw_size(draw, bars.at(row), value / (float(np.abs(neurons).max()) or 1))


class FeedForwardPanel(LayerPanel):
    """The network, its most active neurons, and one of them over the text."""

    name = "Feed-forward"
    tip = "What a layer works out from one token's state alone."
    figure_name = "The feed-forward network"
    switches = ("feed-forward",)

    def heading(self, scene: Scene) -> Heading:
        sizes = f"{scene.shape.hidden:,} → {scene.shape.feed_forward:,} → {scene.shape.hidden:,}"
        return (
            f"Feed-forward of layer {scene.layer + 1}",
            f"It sees only the state of {scene.own} ({sizes} numbers). Each neuron tests that "
            "state "
            "for one learned pattern, and the active ones add what training has tied to it.",
            "It sees one token alone. Each neuron tests for a pattern, and the active ones add "
            "to the state.",
            f"One token alone: {sizes}.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        left, text = box.columns(-6, -4, gap=24)
        left, foot = left.split_top(-17)
        network, neurons = left.columns(-1.1, -1, gap=20)
        draw_network(draw, network, scene, in_full=True)
        draw_neurons(draw, neurons, scene)
        if detail := scene.layer_detail:
            draw_pushes(draw, foot, scene, "What it adds", detail.feed_forward_pushes)
        found = scene.inside.sweep.result
        if isinstance(found, Activity) and found.context == scene.text:
            self._draw_activity(draw, text, scene, found)
        else:
            draw.note(text, "Going through the text…", anchor=0.5)

    def _draw_activity(self, draw: Drawing, box: Box, scene: Scene, found: Activity) -> None:
        theme, number = draw.theme, scene.inside.neuron(scene.diagram)
        values, count = found.neurons[:, number], len(found.context)
        sizes, (title, rest) = np.abs(values), box.split_top(17)
        largest = float(sizes.max()) or 1
        words = f"Neuron #{number} at each token"
        if count > rest.fitting(15):
            words = f"Neuron #{number} over all {count:,} tokens, and where it is most active"
            chart, rest = rest.split_top(rest.height * 0.3)
            edges = np.linspace(0, count, min(count, _MOST_COLUMNS), endpoint=False).astype(int)
            wide = chart.width / len(edges)
            for index, size in enumerate(np.maximum.reduceat(sizes, edges).tolist()):
                tall = (chart.height - 6) * size / largest
                draw.fill(
                    Box(chart.left + index * wide, chart.bottom - 4 - tall, wide * 0.85, tall),
                    theme.second,
                )
            draw.line(
                [(chart.left, chart.bottom - 4), (chart.right, chart.bottom - 4)], theme.faint
            )
            draw.spot(
                chart,
                "The whole text",
                "The size of its activation, from the first token to the last.",
            )
        if found.start:
            words = f"Neuron #{number}: {count - found.start:,} of {count:,} tokens so far"
        draw.note(title, words, f"Neuron #{number} over {count:,} tokens", colour=theme.ink)
        shown = sorted((found.start + best(sizes[found.start :], rest.fitting(15))).tolist())
        room = scene.name_room(draw, shown, 52)
        names, numbers, bars = rest.columns(room, 44, -1, gap=5)
        for position, row in zip(shown, rest.rows(len(shown), 26), strict=True):
            label, value = scene.name(found.context[position]), float(values[position])
            if position == scene.position:
                draw.rect(row, theme.chip)
            scene.draw_name(draw, names.at(row), position)
            draw.text(signed(value, 2 if abs(value) < 100 else 0), numbers.right, row.y, anchor=1)
            _draw_size(draw, bars.at(row), value / largest)
            tip = f"{label}, position {position:,}. Click to follow this token, and see the sum."
            draw.spot(
                row, f"Activity at {position}", tip, partial(self._go_to, scene, number, position)
            )

    def _go_to(self, scene: Scene, number: int, position: int) -> None:
        self.session.change_view(layer=scene.layer + 1, neuron=number)
        scene.select(position)
