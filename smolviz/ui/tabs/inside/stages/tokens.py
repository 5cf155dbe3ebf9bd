"""The text as large chips, and a replay of how one word was merged from its bytes."""

from functools import partial
from itertools import accumulate

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu, QWidget

from smolviz.analysis.inside.merges import Merge, Word
from smolviz.formatting import counted
from smolviz.model.text.vocabulary import label_of
from smolviz.session.events import Change
from smolviz.session.examples import TOKEN_EXAMPLES
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.panels.panes import Panes
from smolviz.ui.panels.tokens import TokensPanel
from smolviz.ui.tabs.inside.page import Heading, StagePanel
from smolviz.ui.tabs.inside.scene import Scene
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import Part

_MERGE_MILLISECONDS = 900
_MOST_LINES = 8


def _spelled(word: Word, start: int, end: int) -> str:
    return label_of(b"".join(word.pieces[start:end]) or b"?")


class TokenisingPanel(StagePanel):
    """The chips, beside the merges of the selected one's word."""

    follows = StagePanel.follows | Change.TEXT
    name = "Tokens"
    tip = "How the text is cut into tokens."
    figure_name = "Merges"
    roomy = 480, 190

    def controls(self) -> list[QWidget]:
        self._replayed: Word | None = None
        self._done = 0  # how many of its merges are on show
        self._timer = QTimer(self, interval=_MERGE_MILLISECONDS)
        self._timer.timeout.connect(self._go_on)
        examples = Button(
            "Try ▾", "Texts that show how tokens are cut. Yours is kept.", style="quiet"
        )
        menu = QMenu(examples)
        for name, text in TOKEN_EXAMPLES.items():
            menu.addAction(name, partial(self.session.set_prompt, text))
        examples.setMenu(menu)
        return [
            examples,
            Button(
                "Replay the merges",
                "Build the word again, one merge at a time.",
                self._replay,
                "quiet",
            ),
        ]

    def body(self) -> Part:
        chips = TokensPanel(self.context, rows=2, framed=False)
        return Panes(self.context, "tokenising", (chips, 1), (self.canvas, 1), ruled=True), 1

    @property
    def _word(self) -> Word | None:
        found = self.bench.inside.detail.result
        return found if isinstance(found, Word) else None

    def _replay(self) -> None:
        self._show(self._word, 0)
        self._timer.start()

    def _go_on(self) -> None:
        word = self._word
        if word and word == self._replayed and self._done < len(word.merges) and self.isVisible():
            self._done += 1
        else:
            self._show(None, 0)
        self.canvas.refresh()

    def _show(self, word: Word | None, done: int) -> None:
        self._timer.stop()
        self._replayed, self._done = word, done
        self.canvas.refresh()

    def state(self) -> object:
        return super().state(), self.session.history.context

    def heading(self, scene: Scene) -> Heading:
        return self.heading_alone()

    def heading_alone(self) -> Heading:
        vocabulary, context = self.session.vocabulary, self.session.history.context
        if not context:
            return (self.name,)
        characters = len(vocabulary.text(context))
        title = f"{characters / len(context):.1f} characters per token"
        counts = f"{counted(characters, 'character')} in {counted(len(context), 'token')}."
        ends = [at + 1 for at, token in enumerate(context) if b"\n" in vocabulary.piece(token).data]
        if 1 < len(ends) < _MOST_LINES:
            lengths = [
                end - start for start, end in zip([0, *ends], [*ends, len(context)], strict=True)
            ]
            lines = f"Tokens per line: {', '.join(str(each) for each in lengths if each)}."
            return title, f"{counts} {lines}", lines
        about = (
            "The model gets only the ids, never the letters. Click a chip to see how it was built."
        )
        return title, f"{counts} {about}", counts

    def draw(self, draw: Drawing, box: Box, scene: Scene) -> None:
        self.draw_alone(draw, box)

    def draw_alone(self, draw: Drawing, box: Box) -> None:
        theme, word = draw.theme, self._word
        if not word:
            draw.note(box, self.bench.inside.detail.problem, anchor=0.5, size=12.5)
            return
        done = self._done if word == self._replayed else len(word.merges)
        words, tree = box.split_top(32)
        draw.note(words, *self._about(word, done), size=12)
        # A piece sits one level above the higher of the two that made it.
        heights, levels = (
            [0] * len(word.pieces),
            {(at, at + 1): 0 for at in range(len(word.pieces))},
        )
        for start, _, end, _ in word.merges:
            levels[start, end] = max(heights[start:end]) + 1
            heights[start:end] = [levels[start, end]] * (end - start)
        rows = tree.rows(max(heights) + 1, 36)[::-1]
        sizes = [1 if len(piece) > 1 or piece.isascii() else 1.5 for piece in word.pieces]
        edges = [
            tree.left + each * min(44, tree.width / sum(sizes))
            for each in accumulate(sizes, initial=0.0)
        ]
        for number, ((start, end), level) in enumerate(levels.items(), 1 - len(word.pieces)):
            if number > done:
                break
            piece = Box(
                edges[start], rows[level].top, edges[end] - edges[start], rows[level].height
            ).inset(1, 1.5)
            token, is_newest = (
                word.tokens.get((start, end)),
                number == done and word == self._replayed and number > 0,
            )
            draw.rect(
                piece,
                theme.chip if token is None else theme.card,
                theme.pick if is_newest else None if token is None else theme.ink,
                4,
                1.5,
            )
            label = _spelled(word, start, end)
            draw.token(
                label if number > 0 or len(label) == 1 else label.strip("⟨⟩"),
                piece.inset(0.5, 0),
                anchor=0.5,
                size=13,
            )
            tip = (
                self._rule(word, word.merges[number - 1])
                if number > 0
                else f"Bytes: {word.pieces[start].hex(' ').upper()}"
            )
            tip += f"\nThis is a token of the text, with id {token}." * (token is not None)
            draw.spot(
                piece, f"Piece {start} to {end}", tip, partial(self._show, word, max(0, number))
            )

    def _about(self, word: Word, done: int) -> list[str]:
        if word != self._replayed:
            made = f"{counted(len(word.merges), 'merge')} made {counted(len(word.tokens), 'token')}"
            return [
                "From the bottom up: neighbours join by a learned list of rules, the earliest "
                f"rule first. Here {made}, outlined.",
                f"From the bottom up, {made}, outlined.",
            ]
        if not done:
            return [f"The word starts as {counted(len(word.pieces), 'piece')}."]
        return [f"Merge {done} of {len(word.merges)}. {self._rule(word, word.merges[done - 1])}"]

    def _rule(self, word: Word, merge: Merge) -> str:
        start, middle, end, rule = merge
        if rule is None:
            return f"{_spelled(word, start, end)} is in the vocabulary, and is taken whole."
        return (
            f"{_spelled(word, start, middle)} + {_spelled(word, middle, end)}, by rule "
            f"{rule + 1:,} of {word.rules:,}."
        )
