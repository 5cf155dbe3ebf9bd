"""An id selects a row of the embedding table, and alike tokens have alike rows."""

from functools import partial

from PySide6.QtWidgets import QWidget

from smolviz.analysis.inside.embedding import Neighbours, cosine
from smolviz.formatting import signed
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.panels.view_field import ViewField
from smolviz.ui.tabs.inside import sums
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene


class EmbeddingPanel(StagePanel):
    """The row among those around it, its nearest tokens, and its similarity to any other."""

    name = "Its row"
    tip = "The numbers that a token starts as, and the tokens most like it."
    figure_name = "Embedding"

    def controls(self) -> list[QWidget]:
        tips = {
            (
                "embed",
                "Any token",
            ): "Type a word, or an id such as #260, in place of the selected token.",
            ("similar_to", "Compare with"): "Type another, to see how similar the two rows are.",
        }
        self._fields = [ViewField(self.session, *names, tip) for names, tip in tips.items()]
        for field in self._fields:
            field.setFixedWidth(self.theme.px(116))
        return [*self._fields]

    def redraw(self) -> None:
        super().redraw()
        for field in self._fields:
            field.refresh()

    def _found(self) -> Neighbours | None:
        found = self.bench.inside.detail.result
        return found if isinstance(found, Neighbours) else None

    def heading(self, scene: Scene) -> Heading:
        if not (found := self._found()):
            return ("",)
        view = self.session.view
        notes = [
            note
            for typed in (view.embed, view.similar_to)
            if (note := scene.inside.find(typed).note)
        ]
        return (
            f"{scene.quote(found.token)} becomes {scene.shape.hidden:,} numbers",
            *notes,
            "Its id selects a row of the embedding table. Training gave similar rows to tokens "
            "that are used alike.",
            "Its id selects a row of a table.",
        )

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        if not (found := self._found()):
            return
        left, nearest = box.columns(-7, -3, gap=24)
        table, pair = left.split_top(-(62 if box.height > 190 else 42))
        self._draw_table(draw, table, scene, found.token)
        self._draw_pair(draw, pair, scene, found)
        rows_of = scene.weights.tables["tokens"]
        title, *rows = nearest.rows(min(len(found.nearest) + 1, nearest.fitting(16)), 26)
        draw.note(title, "The most similar rows (cosine)", "Most similar")
        room = draw.label_room(scene.name(token) for token, _ in found.nearest)
        names, numbers, bars = nearest.columns(room, 36, -1, gap=5)
        for (token, value), row in zip(found.nearest, rows, strict=False):
            name = scene.name(token)
            draw.token(name, names.at(row))
            draw.spot(
                names.at(row),
                f"Near {name}",
                f"{name}, id {token}. Click to compare the two rows.",
                partial(self.session.change_view, similar_to=f"#{token}"),
            )
            draw.number(
                signed(value),
                numbers.at(row),
                f"Cosine to {name}",
                partial(sums.cosine, rows_of[found.token], rows_of[token]),
            )
            draw.bar(bars.at(row), value, draw.theme.muted)

    def _draw_table(self, draw: Drawing, box: Box, scene: Scene, token: int) -> None:
        theme, table = draw.theme, scene.weights.tables["tokens"]
        count = min(5, box.fitting(17) - 1)
        first = min(max(0, token - count // 2), len(table) - count)
        title, *rows = box.rows(count + 1, 28)
        ids, names, strips = box.columns(46, 110, -1, gap=6)
        draw.note(ids.at(title), "id", anchor=1)
        numbers = ", ".join(signed(each, 3) for each in table[token, :4].tolist())
        size = f"{len(table):,} rows of {table.shape[1]:,} numbers"
        draw.note(
            strips.at(title),
            f"The table has {size}. This row starts {numbers}, and so on.",
            f"The table has {size}.",
        )
        for each, row in enumerate(rows, first):
            colour = None if each == token else theme.muted
            if each == token:
                draw.rect(row, theme.chip, theme.ink)
            draw.text(str(each), ids.right, row.y, colour, 1, bold=each == token)
            draw.token(scene.name(each), names.at(row), colour)
            draw.strip(
                strips.at(row).inset(3, 0).thin(20),
                table[each],
                f"Row {each}",
                1 if each == token else 0.35,
            )

    def _draw_pair(self, draw: Drawing, box: Box, scene: Scene, found: Neighbours) -> None:
        table = scene.weights.tables["tokens"]
        other = (*scene.inside.find(self.session.view.similar_to).tokens, found.nearest[0][0])[0]
        title, row = box.split_top(-min(28, box.height / 2))
        _, names, strips = row.columns(46, 110, -1, gap=6)
        draw.token(scene.name(other), names)
        draw.strip(strips.inset(3, 0).thin(20), table[other], f"Row of {scene.quote(other)}")
        value, title = (
            signed(float(cosine(table[found.token], table[other]))),
            strips.at(title.split_top(-19)[1]),
        )
        draw.note(
            title,
            f"Similarity of {scene.quote(found.token)} and {scene.quote(other)}: {value}",
            f"Similarity: {value}",
            colour=draw.theme.ink,
            size=13,
        )
        draw.spot(title, "Similarity", partial(sums.cosine, table[found.token], table[other]))
