"""Two windows, edits, runs, lessons, saves, quits and kills: all that was made can be found."""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from smolviz.session.history.tree import descendants, transcript
from smolviz.session.saving import earlier_work
from smolviz.session.saving.format.reader import read
from tests.headless import Headless, start_runs

LESSON = """
format = "smolviz-lesson"
version = 1
title = "Three pages"
page = [
    { title = "One", model = "toy", prompt = "The Queen", steps = 2 },
    { title = "Two", model = "toy-early", prompt = "The King", pin = [" the"] },
    { title = "Three", model = "toy", prompt = "The Hatter", force = [40], select = 1 },
]
"""
numbers = st.integers(0, 1000)
sides = st.integers(0, 1)
endings = st.sampled_from(["new", "quit", "kill"])
CHANGES = ["make_runs", "choose_and_type", "open_a_text_file", "paste_over_the_prompt"]


def made_in(workspace):
    """Each thing that somebody typed, chose or waited for, in a form that can be compared."""
    found = set()
    for place in descendants(workspace.history.tree.prompts):
        prompt, picks = transcript(place)
        if picks:
            found.add(("steps", prompt.text, prompt.model.name, *picks))
        elif prompt.text.startswith("draft"):
            found.add(("prompt", prompt.text))
    for experiment in workspace.experiments:
        found |= {("run", each.prompt.text, *each.picks) for each in experiment.transcripts()}
    found |= {("pin", token) for tokens in workspace.pins.values() for token in tokens}
    if workspace.settings.top_k:
        found.add(("top-k", workspace.settings.top_k))
    if workspace.view.temperatures:
        found.add(("field", workspace.view.temperatures))
    return found


def held_by(contents):
    return set().union(*map(made_in, contents.workspaces.values()))


class TwoWindows(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.data_before = os.environ["SMOLVIZ_DATA_DIR"]
        os.environ["SMOLVIZ_DATA_DIR"] = str(self.folder / "data")
        (self.folder / "lesson.toml").write_text(LESSON)
        self.windows = [Headless(model="toy"), Headless(model="toy")]
        self.owed = set()
        self.count = itertools.count(1)

    def teardown(self):
        for window in self.windows:
            window.quit()
        os.environ["SMOLVIZ_DATA_DIR"] = self.data_before
        shutil.rmtree(self.folder)

    def files(self):
        return sorted(self.folder.glob("*.smolviz"))

    def do(self, side, action, may_remove=()):
        """Whatever the window then shows is owed. Only the kinds in `may_remove` may go."""
        window = self.windows[side]
        before = made_in(window.session.workspace)
        action(window)
        window.settle()
        after = made_in(window.session.workspace)
        self.owed -= {each for each in before - after if each[0] in may_remove}
        self.owed |= after
        problems = [each.text for each in window.session.notices.showing if each.kind == "problem"]
        assert all("changed by another" in each for each in problems), problems

    def fresh_text(self):
        return f"draft {next(self.count)}."

    # Work

    @rule(side=sides, times=st.integers(1, 3))
    def step(self, side, times):
        self.do(side, lambda window: window.step(times))

    @rule(side=sides)
    def paste_over_the_prompt(self, side):
        text = self.fresh_text()
        self.do(side, lambda window: window.session.set_prompt(text, typed=True), ["prompt"])

    @rule(side=sides)
    def type_a_secret_and_replace_it(self, side):
        window, secret = self.windows[side], f"secret {next(self.count)}."
        self.do(side, lambda window: window.session.set_prompt(secret, typed=True), ["prompt"])
        window.wait_a_second()
        self.do(side, lambda window: window.session.set_prompt(self.fresh_text(), typed=True))
        window.wait_a_second()
        for path in (self.folder / "data").rglob("*.*"):
            assert secret.encode() not in path.read_bytes()

    @rule(side=sides)
    def open_a_text_file(self, side):
        (path := self.folder / "prompt.txt").write_text(self.fresh_text())
        self.do(side, lambda window: window.bench.open(path))

    @rule(side=sides, number=numbers)
    def click_a_branch(self, side, number):
        places = list(descendants(self.windows[side].session.history.tree.prompts))
        self.do(side, lambda window: window.session.go_to(places[number % len(places)]))

    @rule(side=sides, number=numbers)
    def delete_a_branch(self, side, number):
        places = list(descendants(self.windows[side].session.history.tree.prompts))
        place = places[number % len(places)]
        self.do(side, lambda window: window.session.delete(place), ["prompt", "steps"])

    @rule(side=sides, times=st.integers(1, 3))
    def step_undo_and_step_again(self, side, times):
        self.step(side, times)
        self.do(side, lambda window: window.session.undo())
        self.do(side, lambda window: window.session.change_settings(seed=next(self.count)))
        self.step(side, 1)

    @rule(side=sides)
    def choose_and_type(self, side):
        number = next(self.count)
        self.do(side, lambda window: window.session.change_settings(top_k=number), ["top-k"])
        self.do(side, lambda it: it.session.change_view(temperatures=str(number)), ["field"])
        self.do(side, lambda window: window.session.pin([number]), ["pin"])

    @rule(side=sides)
    def make_runs(self, side):
        self.do(side, lambda window: start_runs(window.bench, [0, 1], 2, 3))

    @rule(side=sides, name=st.sampled_from(["toy", "toy-early"]))
    def switch_model(self, side, name):
        self.do(side, lambda window: window.session.switch_model(name))

    # Lessons

    @rule(side=sides, page=st.integers(0, 2))
    def go_to_a_page(self, side, page):
        self.do(side, lambda window: window.bench.open(self.folder / "lesson.toml"))
        self.do(side, lambda window: window.bench.lessons.turn_to(page))

    @rule(side=sides)
    def leave_the_lesson(self, side):
        self.do(side, lambda window: window.documents.leave_lesson())

    # Files

    @rule(side=sides, name=st.sampled_from("ab"))
    def save_as(self, side, name):
        path = self.folder / f"{name}.smolviz"
        if path.exists():  # The user agreed to replace it, but no window may lose its work by that.
            self.owed -= held_by(read(path).contents) - self.in_windows()
        self.do(side, lambda window: window.documents.save(path, replace=True))

    @rule(side=sides)
    def save(self, side):
        if path := self.windows[side].documents.path:
            self.do(side, lambda window: window.documents.save(path, replace=False))

    @precondition(files)
    @rule(side=sides, number=numbers)
    def open(self, side, number):
        self.do(side, lambda window: window.bench.open(self.files()[number % len(self.files())]))

    @rule(side=sides)
    def new(self, side):
        self.do(side, lambda window: window.documents.new())

    @rule(side=sides, number=numbers)
    def open_earlier_work(self, side, number):
        if entries := earlier_work.entries():
            path = entries[number % len(entries)].path
            self.do(side, lambda window: window.documents.recover(path))

    @rule(side=sides, killed=st.booleans(), with_prompt=st.booleans())
    def start_again(self, side, killed, with_prompt):
        window = self.windows[side]
        if killed:
            window.wait_a_second()
            window.kill()
        else:
            window.quit()
        self.windows[side] = Headless(prompt=self.fresh_text() if with_prompt else None)
        self.do(side, lambda window: None)

    # Chance alone seldom lines these up.

    @rule(side=sides, change=st.sampled_from(CHANGES), ending=endings)
    def save_change_one_thing_and_go(self, side, change, ending):
        self.save_as(side, "a")
        getattr(self, change)(side)
        self.go(side, ending)

    @rule(side=sides, ending=endings)
    def save_be_overwritten_and_go(self, side, ending):
        self.step(side, 1)
        self.save_as(side, "a")
        self.save_as(1 - side, "a")
        self.go(side, ending)

    def go(self, side, ending):
        if ending == "new":
            self.new(side)
        else:
            self.start_again(side, ending == "kill", with_prompt=False)

    @rule(side=sides)
    def wait(self, side):
        self.windows[side].wait_a_second()

    def in_windows(self):
        documents = [each for window in self.windows for each in window.documents._open]
        return set().union(*(held_by(each.contents) for each in documents))

    @invariant()
    def everything_can_be_found(self):
        paths = [*self.files(), *(entry.path for entry in earlier_work.entries())]
        found = self.in_windows().union(*(held_by(read(path).contents) for path in paths))
        assert not {each[:3] for each in self.owed - found}


TestTwoWindows = TwoWindows.TestCase
TestTwoWindows.settings = settings(phases=[Phase.generate], max_examples=40, stateful_step_count=40)
