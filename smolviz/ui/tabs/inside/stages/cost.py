"""What the key/value cache holds, and what it saves."""

from PySide6.QtWidgets import QWidget

from smolviz.analysis.inside.cost import Kept
from smolviz.formatting import counted, file_size
from smolviz.session.events import Change
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.buttons import Button


class CostPanel(StagePanel):
    """One layer's keys and values, beside the positions and the time that keeping them spares."""

    follows = StagePanel.follows | Change.NEXT
    name = "Cost"
    tip = "What the cache holds, and what it saves."
    figure_name = "The cache"

    def controls(self) -> list[QWidget]:
        tip = "Run the current text from nothing, then only its last token."
        self._time = Button(
            "Time this step with and without the cache", tip, self.bench.inside.time_cache, "offer"
        )
        return [self._time]

    def redraw(self) -> None:
        super().redraw()
        self._time.setEnabled(bool(self.session.predictor) and not self.bench.inside.is_timing)

    def state(self) -> object:
        inside = self.bench.inside
        return super().state(), inside.timing, inside.is_timing, id(self.session.next.cached)

    def heading(self, scene: Scene) -> Heading:
        return self.heading_alone()

    def heading_alone(self) -> Heading:
        return (
            "The cache spares rereading",
            "Attention needs a key and a value for every earlier token. They never change, so they "
            "are kept, and a new token costs one position's work.",
            "Keys and values never change, so they are kept.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        cache, savings = box.columns(-3, -2, gap=24)
        self.draw_alone(draw, savings)
        if not isinstance(found := scene.inside.detail.result, Kept):
            return
        theme, length = draw.theme, len(found.context)
        positions = found.positions[-(cache.fitting(17) - 1) :]
        title, *rows = cache.rows(len(positions) + 1, 28)
        room = draw.label_room((scene.name(found.context[at]) for at in positions), 76)
        names, keys, values, states = cache.columns(room, -1, -1, 58, gap=6)
        if len(positions) < length:
            draw.note(
                names.at(title),
                f"last {len(positions)} of {length:,}",
                f"last {len(positions)}",
                anchor=1,
                size=10.5,
            )
        draw.note(
            keys.at(title),
            f"Keys kept in layer {scene.layer + 1}",
            f"Keys, layer {scene.layer + 1}",
        )
        draw.note(values.at(title), "Values")
        for at, row in zip(positions, rows, strict=True):
            index, is_new = (
                (scene.layer, at - found.positions.start),
                at >= length - scene.diagram.cached.computed,
            )
            draw.token(scene.name(found.context[at]), names.at(row))
            draw.strip(keys.at(row).thin(20), found.keys[index], f"Keys at {at}")
            draw.strip(values.at(row).thin(20), found.values[index], f"Values at {at}")
            draw.note(
                states.at(row),
                "computed" if is_new else "reused",
                colour=theme.ink if is_new else theme.accent,
            )

    def draw_alone(self, draw: Drawing, box: Box) -> None:
        """An ONNX export has no diagram, but it has a cost."""
        theme, session, inside = draw.theme, self.session, self.bench.inside
        cached = inside.diagram.cached if inside.diagram else session.next.cached
        if not (session.predictor and cached):
            return
        length, each = len(cached.context), session.predictor.model.engine.bytes_per_position
        size, *rows = box.rows(7, 28)
        held = f"{file_size(length * each)} for this text: {file_size(each)} a token"
        wordings = (f"The cache holds {held}.", held) if each else ("This export has no cache.",)
        draw.note(size, *wordings, colour=theme.ink, size=12)
        if inside.diagram:
            shape = inside.diagram.weights.shape
            tip = (
                f"A key and a value × {shape.layers} layers × {shape.key_value_heads} heads of "
                f"them × {shape.head_size} numbers × 4 bytes = {each:,} bytes a token"
            )
            draw.spot(size, "Size of the cache", tip)
        counts = {"computed": cached.computed, "reused": length - cached.computed}
        bars = {
            name: (count / length, counted(count, "position")) for name, count in counts.items()
        }
        self._draw_bars(draw, rows[:3], "For this prediction", bars)
        if timing := inside.timing:
            times = {"with cache": timing.with_cache, "without": timing.without_cache}
            bars = {
                name: (time / max(times.values()), f"{time * 1000:,.1f} ms")
                for name, time in times.items()
            }
            self._draw_bars(draw, rows[3:], "Timed on this computer", bars)
        elif inside.is_timing:
            draw.note(rows[3], "Timing now.")

    def _draw_bars(
        self, draw: Drawing, rows: list[Box], title: str, bars: dict[str, tuple[float, str]]
    ) -> None:
        draw.note(rows[0], title)
        for (name, (share, value)), row in zip(bars.items(), rows[1:], strict=True):
            label, number, bar = row.columns(66, 92, -1, gap=6)
            draw.text(name, label.right, row.y, anchor=1)
            draw.text(value, number.right, row.y, anchor=1)
            draw.bar(
                bar,
                share,
                draw.theme.accent if name in ("reused", "with cache") else draw.theme.muted,
            )
