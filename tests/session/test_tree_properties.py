"""Whatever was done to get there, the session agrees with a fresh pass over the same ids."""

import queue
import shutil
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from smolviz.sampling.distribution import Distribution
from smolviz.sampling.draw import draw
from smolviz.sampling.prediction import Prediction
from smolviz.session.history.tree import Step, descendants, transcript
from smolviz.session.saving.document import Document
from smolviz.session.saving.journal import Journal
from smolviz.session.workbench import Workbench
from tests.expected import saved_work

numbers = st.integers(0, 10_000)


def outline(history):
    """Every text in the tree, then the current one."""
    texts = [transcript(node) for node in (*history.tree.ends(), history.node)]
    return [(prompt.text, prompt.tokens, picks) for prompt, picks in texts]


class Walk(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.journal = Journal(self.folder / "walk.autosave")
        self.mail = queue.SimpleQueue()
        self.bench = Workbench()
        self.bench.mailbox.connect(lambda callback, _delay: self.mail.put(callback))
        self.session, self.player = self.bench.session, self.bench.player
        self.bench.documents.new("toy")
        self.session.change_settings(seed=1)
        self.settle()

    def teardown(self):
        self.bench.close()
        self.journal.release()
        shutil.rmtree(self.folder)

    def settle(self):
        while self.bench.busy or not self.mail.empty():
            self.mail.get(timeout=30)()

    def any_place(self, number):
        nodes = list(descendants(self.session.history.tree.prompts))
        return nodes[number % len(nodes)]

    @rule(times=st.integers(1, 4))
    def step(self, times):
        before, distribution = len(self.session.history.steps), self.session.distribution
        for _ in range(times):
            self.player.step()
        self.settle()
        assert len(self.session.history.steps) == before + times
        assert self.session.history.steps[before].pick == draw(distribution)

    @rule(token=st.integers(0, 382), position=st.none() | numbers)
    def force(self, token, position):
        context = self.session.history.context
        if position is None or len(context) == 1:
            self.player.press(token)
        else:
            context = context[: 1 + position % (len(context) - 1)]
            self.player.force_at(len(context), token)
        self.settle()
        assert self.session.history.context == (*context, token)

    @rule(action=st.sampled_from(["back", "reset"]))
    def retreat(self, action):
        getattr(self.player, action)()

    @rule(number=numbers)
    def branch(self, number):
        self.session.go_to(self.any_place(number))

    @rule(number=numbers)
    def delete_and_take_it_back(self, number):
        before = outline(self.session.history)
        self.session.delete(self.any_place(number))
        after = outline(self.session.history)
        self.session.undo()
        assert outline(self.session.history) == before
        self.session.redo()
        assert outline(self.session.history) == after

    @rule(text=st.sampled_from(["", "Alice", "Alice said", "é 😊"]), typed=st.booleans())
    def edit(self, text, typed):
        steps = self.session.history.tree.step_count
        self.session.set_prompt(text, typed=typed)
        assert self.session.history.tree.step_count == steps

    @rule(temperature=st.sampled_from([0, 0.8, 2]), top_k=st.sampled_from([0, 3]))
    def turn(self, temperature, top_k):
        self.session.change_settings(temperature=temperature, top_k=top_k)

    @precondition(lambda self: self.session.history.can_undo)
    @rule(times=st.integers(1, 5), again=st.booleans())
    def undo(self, times, again):
        before, undone = outline(self.session.history), 0
        while undone < times and self.session.history.can_undo:
            self.session.undo()
            undone += 1
        if again:
            for _ in range(undone):
                self.session.redo()
            assert outline(self.session.history) == before

    @rule()
    def save_and_open(self):
        before = outline(self.session.history)
        self.bench.documents.save(self.folder / "walk.smolviz", replace=True)
        self.bench.open(self.folder / "walk.smolviz")
        self.settle()
        assert outline(self.session.history) == before

    @invariant()
    def agrees_with_a_fresh_pass(self):
        self.settle()
        session, history = self.session, self.session.history
        fresh = session.model.engine.blank().logits(history.context)[0]
        np.testing.assert_allclose(session.next.cached.prediction.logits, fresh, atol=1e-3)
        chances = Distribution(Prediction(fresh), history.context, session.settings).probabilities
        np.testing.assert_allclose(session.distribution.probabilities, chances, atol=1e-3)
        assert history.tree.holds(history.node)
        assert history.tree.step_count == sum(
            isinstance(each, Step) for each in descendants(history.tree.prompts)
        )

    @invariant()
    def the_autosave_reads_back(self):
        document = Document(self.bench.documents.current.contents, self.journal)
        document.autosave(document.snapshot())
        assert outline(saved_work(self.journal.path)) == outline(self.session.history)


TestWalk = Walk.TestCase
TestWalk.settings = settings(phases=[Phase.generate], max_examples=30, stateful_step_count=30)
