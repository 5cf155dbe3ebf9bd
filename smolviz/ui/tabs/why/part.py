"""One part: what it read, what it pushes toward, and the chances without it."""

from smolviz.analysis.why.parts import Explanation, Split
from smolviz.analysis.why.sweep import standing
from smolviz.formatting import counted, percent, signed
from smolviz.sampling.parts import Part
from smolviz.sampling.prediction import best
from smolviz.ui.charts.box import Box
from smolviz.ui.charts.drawing import Drawing
from smolviz.ui.tabs.why.card import Card
from smolviz.ui.tabs.why.measure import own_standing
from smolviz.ui.widgets import layouts
from smolviz.ui.widgets.buttons import Button

_MOST_BARS = 7


class PartCard(Card):
    """The part that is chosen on the map, over the model's own chances."""

    name = "Switch a part off"
    tip = "The model's own chances, beside what they were with every part on."
    roomy = 420, 200
    lines = 3

    def body(self) -> list[layouts.Part]:
        tip = "Step, Play and Runs then use the changed model, with the same rolls."
        self._switch = Button("Switch it off", tip, self._toggle, "offer")
        self._inside = Button(
            "See it in Inside", "Open this part in the diagram.", self._go_inside, "quiet"
        )
        return [(self.canvas, 1), layouts.row(self.theme, self._switch, None, self._inside, gap=2)]

    def _toggle(self) -> None:
        if part := self.why.part:
            self.session.change_view(part=str(part))
            self.bench.switches.toggle(part)

    def _go_inside(self) -> None:
        if part := self.why.part:
            session = self.session
            if session.selected is not None:  # Inside follows the token that makes the prediction.
                session.select(session.selected - 1)
            page, head = ("neurons", 0) if part.head is None else ("attention", part.head + 1)
            session.change_view(
                tab="inside", inside=page, layer=part.layer + 1, head=head, neuron=None
            )

    def redraw(self) -> None:
        super().redraw()
        part, is_off = self.why.part if self.found else None, self.why.part_is_off
        if part:
            colour = self.theme.pick if is_off else None
            self.title.say(
                f"{part.name.capitalize()}{' is off' * is_off}",
                f"{part}{' is off' * is_off}",
                colour=colour,
            )
            self._switch.say("Switch it on" if is_off else "Switch it off")
        elif not self.why.now.running:
            self.title.say(self.name)
        for button in (self._switch, self._inside):
            button.setEnabled(part is not None)

    def describe(self, found: Explanation) -> tuple[str, ...]:
        """A part that is off is described as it was when on."""
        part, is_off = self.why.part, self.why.part_is_off
        source = self.why.whole.result if is_off else found
        if not (part and source and source.split):
            return (self.tip,)
        term, reads = (
            signed(source.split.parts[part.layer, part.place]),
            self._reading(part, source.split),
        )
        does = f"{'When on, it' if is_off else 'It'} reads {reads}, and adds {term} to the score."
        if (tried := self.why.removal()) and (
            share := standing(tried[0].chances[part.layer, part.place])
        ) >= 0:
            does += (
                f" Without it, {percent(own_standing(tried[1]))} becomes {percent(float(share))}."
            )
        return f"{does} {self._pushing(part)}".strip(), does

    def _reading(self, part: Part, split: Split) -> str:
        context, quote = self.why.context, self.session.vocabulary.quote
        if part.head is None:
            return f"only {quote(context[-1])}"
        weights = split.trace.attention[part.layer, part.head]
        read = [at for at in best(weights, 2).tolist() if weights[at] > weights.max() / 3]
        return " and ".join(f"{quote(context[at])} ({weights[at]:.0%})" for at in read)

    def _pushing(self, part: Part) -> str:
        if not (detail := self.why.detail.result):
            return ""
        label = self.session.vocabulary.label
        tokens = [*detail.head_pushes, detail.feed_forward_pushes][part.place]
        return f"By itself it pushes toward {', '.join(f'“{label(each)}”' for each in tokens[:3])}."

    def draw(self, draw: Drawing, box: Box, found: Explanation) -> None:
        theme, now, whole = draw.theme, found.cached.prediction, self.why.whole.result
        before, (box, foot) = whole.cached.prediction if whole else now, box.split_top(-31)
        room = max(2, min(_MOST_BARS, box.fitting(19) - 1))
        ranked = zip(before.top(room).tolist(), now.top(room).tolist(), strict=True)
        wanted = dict.fromkeys([*found.tokens, *(token for pair in ranked for token in pair)])
        tokens = sorted(list(wanted)[:room], key=lambda token: -before.logits[token])
        old, new = (each.probabilities(tokens).tolist() for each in (before, now))
        title, *rows = box.rows(len(tokens) + 1, 32)
        labels = list(map(self.session.vocabulary.label, tokens))
        names, was, chances, bars, _ = box.columns(
            draw.label_room(labels, 64), 46 * bool(whole), 46, -1, 0, gap=5
        )
        draw.note(chances.at(title), "now" if whole else "chance", anchor=1)
        draw.note(was.at(title), "all on", anchor=1)
        longest = max(*old, *new) or 1
        for token, label, then, chance, row in zip(tokens, labels, old, new, rows, strict=True):
            if is_asked := token in found.tokens:
                draw.rect(row, theme.chip)
            draw.token(label, names.at(row))
            draw.text(percent(chance), chances.right, row.y, anchor=1, bold=is_asked)
            bar = bars.at(row).thin(22 if whole else 16)
            if whole:
                draw.text(percent(then), was.right, row.y, theme.muted, 1)
                upper, bar = bar.split_top(bar.height * 0.4)
                draw.fill(upper._replace(width=max(1, upper.width * then / longest)), theme.faint)
            draw.rect(
                bar._replace(width=max(1, bar.width * chance / longest)), theme.muted, radius=1
            )
        limit = "Training never prepared it for that, so other things may break too."
        if off := self.session.settings.off:
            now_off = (
                f"Now is with {off} off",
                f"Now is with {counted(len(off.split()), 'part')} off",
            )
            draw.note(
                foot,
                *(f"{each}, as are Step, Play and Runs." for each in now_off),
                colour=theme.pick,
            )
        elif found.split:
            draw.note(
                foot,
                f"Switching off zeroes what a part adds, at every token. {limit}",
                "Switching a part off may break other things too.",
            )
