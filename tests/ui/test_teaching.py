"""Presenter mode, writing a lesson, doing it as homework, and reading it back."""

import re

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QLineEdit

import smolviz
from smolviz.paths import RESOURCES
from smolviz.session.saving.lesson.file import read_lesson
from smolviz.ui.panels.figures import visible_figures, whole_view
from tests.driver import read_csv, wait_until


def test_a_teacher_appends_the_current_state_and_opens_it(launch, tmp_path):
    app = launch(model="toy", prompt="Alice")
    app.click("Step", times=2)
    app.enter("Top-k value", 4)
    app.click("Step", times=3)
    app.tab("Surprise")
    app.click_item("Tokens", 2)
    for _ in range(2):
        app.menu("Add this view to a lesson")
        app.answer_file_dialog(tmp_path / "mine.toml")
    app.close()
    assert len(read_lesson(tmp_path / "mine.toml").pages) == 2
    again = launch(tmp_path / "mine.toml")
    assert "1 of 2" in again.texts()
    for part in ("settings", "view", "selected"):
        assert getattr(again.session, part) == getattr(app.session, part)
    assert again.session.history.context == app.session.history.context


def test_presenting_from_a_clicker(app):
    app.enter("Seed", 2)
    app.press("Ctrl+G")
    app.press("F11")
    assert app.window.isFullScreen() and app.window.context.theme.zoom >= 1.5
    assert "Top-k" not in app.texts() and not app.bars()
    app.press("PgDown")
    assert app.bars()["·the"].value == "45.1%" and app.generated == ""
    app.press("PgDown")
    assert app.generated == " the" and not app.bars()
    app.press("PgUp")
    app.press("Esc")
    assert not app.window.isFullScreen() and app.generated == ""
    height = app.find("Tokens").height()
    app.press("Ctrl++", times=2)
    app.menu("High contrast theme")
    assert app.find("Tokens").height() > 1.2 * height
    assert app.window.grab().toImage().pixelColor(3, 300).name() == "#000000"


def choose(app, name, text):
    box = app.find(name)
    box.activated.emit(next(at for at in range(box.count()) if text in box.itemText(at)))
    app.settle()


def write_homework(app, path):
    app.menu("Write or edit")
    app.answer_file_dialog(path)
    app.enter("Lesson title", "Week <1>")
    app.enter("Page title", "Chance")
    app.enter("Text", "A **token** ![x](file:///x.png) <img src=x>")
    choose(app, "Kind of question", "A number")
    app.enter("Question", "How likely is Paris?")
    choose(app, "Right answer from", "chance")
    assert app.find("Token").text() == "·the"
    app.enter("Token", "Paris")
    app.click("Students can see the answer")
    app.tab("Runs")
    app.enter("Tokens per run", 5)
    app.click("Run")
    app.click("Add page")
    app.enter("Page title", "Runs")
    choose(app, "Kind of question", "A few words")
    app.enter("Question", "What differs?")
    app.tab("Inside")
    app.click("Add page")
    app.enter("Page title", "Cities")
    choose(app, "Kind of question", "Choose one")
    app.find("Choices, one to a line").setPlainText("Marseille\nParis\n")
    choose(app, "Right answer from", "likeliest")
    app.menu("Move earlier")
    app.click("Add page")
    app.menu("Delete page")
    app.answer("Delete")
    app.click("Done")


def test_homework_is_written_done_and_read_back(launch, cli, tmp_path):
    teacher = launch()
    teacher.enter("Temperature", 1)
    write_homework(teacher, lesson := tmp_path / "week.toml")
    runs = [
        run.tokens for run in teacher.bench.documents._own.contents.workspace.experiments[0].runs
    ]
    teacher.close()
    assert [page.title for page in read_lesson(lesson).pages] == ["Chance", "Cities", "Runs"]

    files = [tmp_path / "one.smolviz", tmp_path / "two.smolviz"]
    for file, chance, city in zip(files, ("9,4 %", "26"), ("Paris", "Marseille"), strict=True):
        app = launch(lesson)
        assert "&lt;img src=x&gt;" in app.texts() and "<img" not in app.texts()
        app.enter("Temperature", 0.3)  # The answer is that of the page as it opened.
        app.enter("Your answer", chance)
        assert "Check" not in app.texts()
        app.click("Next")
        app.click(city)
        app.click("Check")
        assert ("✓ Right" in app.texts()) == (
            city == "Paris"
        ) and "“Marseille” 0.0506%" in app.texts()
        app.click("Paris")
        assert ("✓ Right" in app.texts()) == (city == "Paris")
        app.click("Next")
        assert [run.tokens for run in app.bench.runs.shown.runs] == runs
        app.enter("Your answer", "=seeds <b>")
        app.click("Hand in…")
        app.enter("Your name", f"Student {file.stem}", confirm=False)
        app.click("Save my work…")
        app.answer_file_dialog(file)
        app.close()

    done = cli("export", *files, "--csv", tmp_path / "all.csv")
    rows = read_csv(tmp_path / "all.csv")
    assert not done.status and [row["correct"] for row in rows] == ["1", "1", "", "0", "0", ""]
    assert (rows[4]["student"], rows[4]["later_answer"], rows[5]["answer"]) == (
        "Student two",
        "Paris",
        "'=seeds <b>",
    )
    assert round(float(rows[0]["expected"]), 1) == 9.4
    assert smolviz.export(files[0], answers=True)[2]["answer"] == "=seeds <b>"
    assert re.search(r"Student two +1 +wrong +26", cli("export", *files).out)

    teacher = launch(files[1])
    assert "Student two" in teacher.texts() and teacher.find("Your answer").text() == "=seeds <b>"
    for name in ("report.html", "report.pdf"):
        teacher.menu("Hand in")
        teacher.click("Report as PDF or HTML…")
        teacher.accept_file(tmp_path / name)
        wait_until((tmp_path / name).exists)
        teacher.activate()
    html = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'<img[^>]* src="(.{10})', html) == ["data:image"] * 3 and "href=" not in html
    assert "Week &lt;1&gt;" in html and "=seeds &lt;b&gt;" in html and "9.38" not in html
    assert (tmp_path / "report.pdf").read_bytes().count(b"/Subtype /Image") == 3
    assert teacher.bench.lessons.index == 2 and not teacher.bench.documents.current.edited

    teacher.menu("Collect answers")
    (dialog,) = teacher.controls(QFileDialog)
    dialog.setDirectory(str(tmp_path))
    dialog.findChild(QLineEdit, "fileNameEdit").setText('"one.smolviz" "two.smolviz"')
    dialog.accept()
    teacher.settle()
    teacher.answer_file_dialog(tmp_path / "window.csv")
    assert read_csv(tmp_path / "window.csv") == rows


def test_the_editor_never_writes_over_someone_elses_changes(launch, tmp_path):
    app = launch(model="toy")
    app.menu("Write or edit")
    app.answer_file_dialog(path := tmp_path / "l.toml")
    path.write_text(theirs := path.read_text() + "# theirs\n")
    app.enter("Page title", "Mine")
    assert "changed by another" in app.texts() and path.read_text() == theirs
    app.click("Save as…")
    app.answer_file_dialog(tmp_path / "mine.toml")
    assert read_lesson(tmp_path / "mine.toml").pages[0].title == "Mine"


def test_one_action_gets_every_model_of_a_lesson(launch, hub, tmp_path):
    for name in ("some/first", "some/second"):
        hub.serve(name, RESOURCES / "toy" / "early")
    (lesson := tmp_path / "l.toml").write_text(
        'format = "smolviz-lesson"\nversion = 2\ntitle = "T"\n[[page]]\ntitle = "a"\n'
        'model = "toy"\n[[page]]\ntitle = "b"\nmodel = "some/first"\nprompt = "Alice"\n'
        'view = { tab = "compare", compare_with = "some/second" }'
    )
    app = launch(lesson)
    app.click("Contents")
    assert not hub.fetched
    app.click("Get them for offline use")
    assert "Ready with no network: first, second." in app.texts()
    hub.repositories.clear()
    app.answer("Close")
    app.click("Next")
    assert app.session.distribution and app.bench.compare.slot.model.name == "some/second"


@pytest.mark.parametrize("tab", ["Next token", "Runs", "Surprise", "Inside", "Compare", "Why"])
def test_figures_are_slides_and_leave_the_window_as_it_was(launch, tmp_path, tab):
    app = launch(model="toy", prompt="Alice was", size=(1280, 632))
    app.enter("Seed", 7)
    app.click("Step", times=2)
    app.session.change_view(inside="lens", runs_each=12, run_length=12)
    app.menu("Animate steps")
    app.tab(tab)
    if tab == "Runs":
        app.click("Run")

    def look():
        for _ in range(4):  # A new size takes a few turns to pass through the layouts.
            app.settle()
        return app.texts(), [
            (each.accessibleName(), each.size().toTuple())
            for each in app.controls()
            if each.accessibleName()
        ]

    before, whole = look(), whole_view(app.window.context, app.window)
    for figure in (*visible_figures(app.window), whole):
        figure.save(tmp_path / "f.png")
        app.settle()
        assert QImage(str(tmp_path / "f.png")).size().toTuple() == (1920, 1080), figure.title
    whole.save(tmp_path / "f.svg")
    app.settle()
    drawn = (tmp_path / "f.svg").read_text("utf-8")
    assert "Alice was" in drawn and "Toy (trained), revision" in drawn
    assert tab != "Runs" or "seed 18" in drawn  # The last card is far out of view.
    app.session.notices.clear("figure")
    app.settle()
    assert look() == before


def test_a_term_on_screen_opens_the_glossary(launch):
    app = launch(model="toy")
    chart = app.find("Tokens")
    app.choose_from_menu(chart, chart.rect().bottomRight(), "What does “token” mean?")
    assert "One piece of text" in app.texts()


def test_a_look_at_the_bars_settles_a_prediction(app):
    app.press("F1")
    app.enter("Your answer", "mat")
    app.click("Reveal")
    app.enter("Your answer", "bed")
    assert "Not quite" in app.texts() and "your first answer, “mat”" in app.texts()
