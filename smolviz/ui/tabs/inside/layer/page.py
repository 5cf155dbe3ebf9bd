"""What the pages about one layer share."""

from functools import partial
from typing import ClassVar

from PySide6.QtWidgets import QWidget

from smolviz.sampling.parts import Part
from smolviz.ui.tabs.inside.page import StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.buttons import Button, Switch


def _part(scene: Scene, kind: str) -> Part:
    return Part(scene.layer, scene.head if kind == "head" else None)


class LayerPanel(StagePanel):
    """A page with buttons that go from layer to layer, and perhaps switch its parts off."""

    switches: ClassVar[tuple[str, ...]] = ()

    def controls(self) -> list[QWidget]:
        tip = "Run the model without it, at every position, until it is restored."
        self._switches = {
            kind: Switch(f"{kind.capitalize()} off", tip, partial(self._switch, kind))
            for kind in self.switches
        }
        tip = "Let each token open on its own busiest layer and head, as at first."
        self._busiest = Button(
            "Busiest layer", tip, partial(self.bench.inside.choose_layer, -1), "quiet"
        )
        return [
            *self._switches.values(),
            self._busiest,
            Button("‹ Layer", "Go to the layer before.", partial(self._move, -1), "quiet"),
            Button("Layer ›", "Go to the next layer.", partial(self._move, 1), "quiet"),
        ]

    def redraw(self) -> None:
        super().redraw()
        scene = Scene.of(self.bench)
        for kind, switch in self._switches.items():
            switch.setEnabled(scene is not None)
            switch.setChecked(bool(scene and _part(scene, kind) in scene.off))
        self._busiest.setEnabled(bool(self.session.view.layer))
        self._busiest.say("Busiest layer" if self.width() > self.theme.px(900) else "Busiest")

    def _switch(self, kind: str, _on: bool) -> None:
        if scene := Scene.of(self.bench):
            scene.inside.choose_head(scene.layer, scene.head)  # Another would become the busiest.
            self.bench.switches.toggle(_part(scene, kind))

    def _move(self, by: int) -> None:
        if (scene := Scene.of(self.bench)) and 0 <= scene.layer + by < scene.shape.layers:
            scene.inside.choose_layer(scene.layer + by)
