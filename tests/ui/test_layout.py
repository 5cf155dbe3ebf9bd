"""Every view has room, on the small screens that classrooms have."""

import os
import sys
from pathlib import Path
from typing import get_args

import pytest
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtGui import QScreen
from PySide6.QtWidgets import QLabel, QMainWindow

from smolviz.model.text.conversation import Conversation, Message
from smolviz.session.view import InsidePage, TrainPage, WhyPage
from smolviz.training.options import Recipe
from smolviz.ui.tabs import all_tabs
from smolviz.ui.widgets.text import Caption
from tests.expected import checkpoint
from tests.layout import faults

SCREENS = {"1024x700": (1024, 700), "1280x632": (1280, 632), "presenter": (1280, 720)}
STORY = "The lighthouse keeper opened the door and saw that the sea had gone quiet, so he"


@pytest.fixture(params=SCREENS)
def look_at(request, launch, monkeypatch):
    """A window, and a function that notes what is wrong with it. Nothing may be, at the end."""
    size, found = SCREENS[request.param], []
    monkeypatch.setattr(QScreen, "size", lambda _: QSize(*size))
    if sys.platform == "win32":  # It would fill the real screen, which is larger.
        monkeypatch.setattr(QMainWindow, "setWindowState", lambda *_: None)
    app = launch(size=size)
    app.session.change_settings(seed=2)
    if request.param == "presenter":
        app.press("F11")
        app.window.resize(*size)  # With no window manager, nothing else makes it fill the screen.

    def check(view):
        app.settle()
        assert app.window.size() == QSize(*size)
        if folder := os.environ.get("SMOLVIZ_TEST_PICTURES"):
            app.window.grab().save(str(Path(folder, f"{request.param} {view}.png")))
        found.extend(f"{view}: {fault}" for fault in faults(app.window))

    yield app, check
    assert not found, "\n".join(found)


def test_every_view(look_at):
    app, check = look_at
    check("first screen")
    app.click("Step", times=4)
    check("after steps")
    app.session.change_settings(temperature=1.5, top_k=4)
    check("other settings")
    app.click("Show the math")
    check("math")
    app.click("Show the math")
    app.click("Log scale")
    check("log scale")
    app.session.change_settings(temperature=0.8, top_k=0)
    app.session.change_view(log_scale=False, history="branches")
    app.paste(STORY)
    app.click("Step", times=3)
    for name, tab in all_tabs().items():
        app.tab(tab.title)
        if name == "runs":
            check("runs, empty")
            app.enter("Tokens per run", 24)
            app.click("Run")
        for page in get_args(InsidePage) if name == "inside" else [app.session.view.inside]:
            app.session.change_view(inside=page)
            if page == "cost" == app.session.view.inside and name == "inside":
                app.settle()
                app.click("Time this step with and without the cache")
            view = f"{name} {page}" if name == "inside" else name
            check(view)
            app.click("Fill the screen")
            check(f"{view}, filled")
            app.press("Esc")
    app.session.change_settings(off="24.5")
    for page in get_args(WhyPage):
        app.session.change_view(why_page=page, other=STORY.replace("door", "gate"), rival="the")
        app.settle()
        app.bench.why.start("swap" if page == "swap" else "words")
        check(f"why {page}, with a part off")
    app.session.change_view(other="Too short", why_map="removal")
    check("why, unequal texts")
    for name in ("Inside", "Next token"):
        app.session.change_view(inside="layers")
        app.tab(name)
        check(f"{name}, with a part off")
    app.tab("Surprise")
    app.click_item("Tokens", 3)
    check("surprise at a token")


def test_a_chat_its_chain_and_its_runs(look_at):
    app, check = look_at
    app.session.switch_model(str(checkpoint("qwen3")))
    app.settle()
    earlier = Message("system", "Be brief."), Message("user", "Hi"), Message("assistant", "Hello")
    app.session.set_conversation("Name a colour.", Conversation(earlier))
    app.click("Step", times=2)
    check("chat")
    app.session.change_settings(top_k=5, min_p=0.05, repetition_penalty=1.2)
    app.session.change_view(show_chain=True)
    check("chain")
    app.tab("Runs")
    app.session.change_view(vary="a_b", settings_a=app.session.settings, run_length=8)
    app.session.change_settings(top_k=0, order="vllm")
    app.click("Run")
    check("A beside B")


def test_every_page_of_compare(look_at):
    app, check = look_at
    app.paste(STORY)
    app.tab("Compare")
    app.click("Whole text")
    check("compare by bytes")
    app.bench.compare.round_the_first("Q8_0")
    check("compare over the text")
    app.click("Answers")
    check("no answers")
    app.click("Show an example")
    check("answers")


def test_every_page_of_train(look_at):
    app, check = look_at
    app.tab("Train")
    for state in ("before", "after"):
        if state == "after":
            app.bench.train.choose_built_in("Times tables", Recipe(start="toy"), 40, start=True)
            app.settle()
        for page in get_args(TrainPage):
            app.session.change_view(train_page=page, stage=3)
            check(f"train {page}, {state}")


def test_every_page_of_the_course(look_at):
    app, check = look_at
    app.press("F1")
    while app.bench.lessons.lesson:
        app.bench.lessons.questions.check()
        check(app.bench.lessons.page.title.strip("?"))
        app.press("Alt+Right")


def test_the_check_sees_each_kind_of_fault(launch):
    app = launch(model="toy", size=(1280, 632))
    assert not faults(app.window)
    app.find("Export CSV…").setFixedWidth(40)
    app.find("What comes next?").setFixedHeight(120)
    stray = QLabel("over the title", app.window)
    title = next(each for each in app.controls(QLabel) if each.text() == "Sampling")
    stray.setGeometry(QRect(title.mapTo(app.window, QPoint()), title.size() * 2).translated(0, -8))
    stray.show()
    app.find("Step").parentWidget().findChild(Caption).setFixedWidth(16)
    app.settle()
    found = "\n".join(faults(app.window))
    for fault in ("CSV… is clipped", "overlaps “over the title”", "to plot in", "is cut short"):
        assert fault in found
