"""A tree, the place in it where the user stands, and the way back."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from smolviz.errors import SmolvizError
from smolviz.model.engine import Context
from smolviz.sampling.draw import Pick
from smolviz.sampling.prediction import Verdict
from smolviz.session.tree import Place, Prompt, Step, Transcript, Tree, lineage

MOST_STEPS = 100_000
_MOST_UNDOS = 1000


@dataclass
class _Edit:
    before: Place
    after: Place
    added: list[Step] = field(default_factory=list)
    removed: Place | None = None


class Work:
    def __init__(self, place: Place, tree: Tree | None = None) -> None:
        self.tree = tree or Tree()
        self._undos: deque[_Edit] = deque(maxlen=_MOST_UNDOS)
        self._redos: list[_Edit] = []
        self.place = place
        self.prompt, self.steps = lineage(place)
        self.context: Context = ()
        self.stand_at(place)

    @property
    def can_undo(self) -> bool:
        return bool(self._undos)

    @property
    def can_redo(self) -> bool:
        return bool(self._redos)

    def transcript(self) -> Transcript:
        return Transcript(self.prompt, [step.pick for step in self.steps])

    def step_at(self, position: int) -> Step | None:
        number = position - len(self.prompt.tokens)
        return self.steps[number] if 0 <= number < len(self.steps) else None

    def verdict_at(self, position: int) -> Verdict | None:
        if step := self.step_at(position):
            return step.pick.verdict
        verdicts = self.prompt.verdicts
        return verdicts[position - 1] if 0 < position <= len(verdicts) else None

    def stand_at(self, place: Place) -> None:
        """Move without leaving anything to undo."""
        if isinstance(place, Step) and place.parent is self.place:
            self.steps.append(place)
            self.context += (place.pick.token,)
        else:
            self.prompt, self.steps = lineage(place)
            self.context = (*self.prompt.tokens, *(step.pick.token for step in self.steps))
            # A prompt that led nowhere is only kept while it is the current one.
            self.tree.prompts = [prompt for prompt in self.tree.prompts if prompt.children]
            self.tree.attach(self.prompt)
        self.place = place

    def go_to(self, place: Place, *, merge: bool = False) -> None:
        """With `merge`, one undo takes back this and the edit before it."""
        if place is not self.place:
            self._edit(merge).after = place
            self.stand_at(place)

    def grow(self, picks: Iterable[Pick], *, merge: bool = False) -> None:
        """Add steps here. A step that the tree already has is walked again, not repeated."""
        for pick in picks:
            step = next((child for child in self.place.children if child.pick == pick), None)
            if step is None and self.tree.step_count >= MOST_STEPS:
                raise SmolvizError(
                    f"A session holds at most {MOST_STEPS:,} steps. Delete a branch, or start anew."
                )
            edit = self._edit(merge)
            if step is None:
                step = Step(self.place, pick)
                self.tree.attach(step)
                edit.added.append(step)
            edit.after, merge = step, True
            self.stand_at(step)

    def delete(self, place: Place) -> None:
        """Remove a place and all that follows it."""
        edit = self._edit(merge=False)
        edit.removed = place
        if place in self.steps and isinstance(place, Step):
            edit.after = place.parent
        elif place is self.prompt:
            old = self.prompt
            edit.after = Prompt(old.model, old.text, old.chat, old.tokens, old.hint, old.verdicts)
        self.tree.detach(place)
        self.stand_at(edit.after)

    def undo(self) -> None:
        if self._undos:
            self._redos.append(edit := self._undos.pop())
            for step in reversed(edit.added):
                self.tree.detach(step)
            if edit.removed:
                self.tree.attach(lineage(edit.removed)[0])
                if isinstance(edit.removed, Step):
                    self.tree.attach(edit.removed)
            self.stand_at(edit.before)

    def redo(self) -> None:
        if self._redos:
            self._undos.append(edit := self._redos.pop())
            if edit.added:
                self.tree.attach(lineage(edit.after)[0])
            for step in edit.added:
                self.tree.attach(step)
            if edit.removed:
                self.tree.attach(lineage(edit.removed)[0])
                self.tree.detach(edit.removed)
            self.stand_at(edit.after)

    def _edit(self, merge: bool) -> _Edit:
        last = self._undos[-1] if self._undos else None
        if not (merge and last and last.after is self.place and not last.removed):
            self._undos.append(_Edit(self.place, self.place))
        self._redos.clear()
        return self._undos[-1]
