"""Session and lesson files: the released formats, damage, and fuzzing."""

import json
import re
import tomllib
from contextlib import suppress

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from smolviz.analysis.tables import steps_table
from smolviz.errors import SmolvizError
from smolviz.session.features.lessons.course import CHAPTERS
from smolviz.session.features.lessons.prose import to_html
from smolviz.session.history.branches import branches
from smolviz.session.history.tree import transcript
from smolviz.session.saving.contents import Snapshot
from smolviz.session.saving.format.reader import read
from smolviz.session.saving.format.writer import encode
from smolviz.session.saving.lesson.draft import Draft, append_page
from smolviz.session.saving.lesson.file import Page, parse_lesson, read_lesson
from smolviz.session.saving.lesson.question import Question
from smolviz.session.view import View
from tests.expected import CAPITAL, FIXTURES, saved_work
from tests.fuzzing import mutate

SESSION = FIXTURES / "version-1.smolviz"
LESSON = FIXTURES / "version-1.toml"


def texts(history):
    return [transcript(end).text() for end in history.tree.ends()]


def test_version_1_opens_whole():
    workspace = read(SESSION).contents.workspace
    history, settings = workspace.history, workspace.settings
    assert texts(history) == [f"{CAPITAL} the city of Paris", f"{CAPITAL} Paris."]
    assert [step.pick.forced for step in history.steps] == [True, False]
    assert (settings.seed, len(history.prompt.scores)) == (2, 4)
    assert texts(saved_work(FIXTURES / "version-1.autosave")) == texts(history)
    (page,) = read_lesson(LESSON).pages
    assert (page.force, page.steps, page.pin, page.settings.seed) == ((7042,), 1, (" the",), 2)


@pytest.mark.parametrize("name", ["version-2.smolviz", "version-2.autosave"])
def test_version_2_opens_whole(name):
    contents = read(FIXTURES / name).contents
    first = contents.workspaces[0]
    assert [len(transcript(end).picks) for end in first.history.tree.ends()] == [2, 0]
    assert (first.history.prompt.text, first.settings.top_k) == ("5 €", 5)
    assert (first.view.temperatures, first.view.compare_with) == ("0, 1", "toy-early")
    assert list(first.pins.values()) == [(40,)]
    (experiment,) = first.experiments
    assert experiment.finished and [len(each.picks) for each in experiment.transcripts()] == [3, 3]
    if name.endswith(".smolviz"):
        assert (contents.lesson.title, contents.page) == ("Two pages", 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_that_an_editor_saved_again(tmp_path, encoding):
    text = json.dumps(json.loads(SESSION.read_bytes()), indent=2)
    (tmp_path / "s").write_text(text, encoding, newline="\r\n")
    assert texts(saved_work(tmp_path / "s")) == texts(saved_work(SESSION))
    (tmp_path / "l").write_text(LESSON.read_text("utf-8"), encoding, newline="\r\n")
    assert read_lesson(tmp_path / "l") == read_lesson(LESSON)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data[:500], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"\x89PNG\0\0\0\r", "not a text file"),
        (lambda data: b"[" * 100_000, "damaged"),
        (lambda data: b'{"name": "something else"}', "not a smolviz session"),
        (lambda data: b'{"format": "smolviz-session", "version": 3}', "newer smolviz"),
        (
            lambda data: data.replace(b'"temperature":0.8', b'"temperature":-3'),
            "temperature must be",
        ),
    ],
)
def test_a_bad_session_file_is_named_and_left_alone(tmp_path, change, cause):
    (path := tmp_path / "bad.smolviz").write_bytes(data := change(SESSION.read_bytes()))
    with pytest.raises(SmolvizError, match=f"bad.smolviz.*{cause}"):
        read(path)
    assert path.read_bytes() == data


def test_an_unknown_key_is_refused_from_version_2_on(tmp_path):
    for name in ("version-1.smolviz", "version-2.smolviz"):
        data = (FIXTURES / name).read_bytes()
        (tmp_path / name).write_bytes(data.replace(b'{"id"', b'{"note":"mine","id"'))
    assert texts(saved_work(tmp_path / "version-1.smolviz")) == texts(saved_work(SESSION))
    with pytest.raises(SmolvizError, match="unknown field `note`"):
        read(tmp_path / "version-2.smolviz")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.smolviz").open("wb") as file:
        file.truncate(1_200_000_000)
    with pytest.raises(SmolvizError, match=r"1,200,000,000 bytes.*1,000,000,000"):
        read(tmp_path / "big.smolviz")


def test_an_autosave_cut_off_in_its_last_line(tmp_path):
    whole = FIXTURES / "version-1.autosave"
    (tmp_path / "a.autosave").write_bytes(whole.read_bytes() + b'{"format":"smolv')
    assert texts(saved_work(tmp_path / "a.autosave")) == texts(saved_work(whole))


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("steps = 1", "steps = one", r"line \d+, column \d+"),
        ("steps = 1", "stpes = 1", r"stpes.*page 1"),
        ("temperature = 0.8", "temperature = 80", r"from 0 to 10.*page 1, settings"),
        ("version = 1", "version = 9", "newer smolviz"),
    ],
)
def test_a_mistake_in_a_lesson_is_reported_with_its_place(tmp_path, old, new, place):
    (tmp_path / "l.toml").write_text(LESSON.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(SmolvizError, match=place):
        read_lesson(tmp_path / "l.toml")


def test_appending_a_page_keeps_the_authors_text(tmp_path):
    before = "# My notes\n" + CHAPTERS[0].read_text("utf-8")
    (path := tmp_path / "mine.toml").write_text(before, "utf-8")
    page = Page("[page]", prompt='"""\n[page]\\ 😊\x04')
    assert append_page(path, page) == len(read_lesson(CHAPTERS[0]).pages) + 1
    assert path.read_text("utf-8").startswith(before) and read_lesson(path).pages[-1] == page


def every_text(contents):
    found = []
    for _, workspace in sorted(contents.workspaces.items()):
        assert branches(workspace.history.tree)
        found += map(transcript, workspace.history.tree.ends())
        for experiment in workspace.experiments:
            assert experiment.describe_settings()
            found += experiment.transcripts()
    return found


@pytest.mark.parametrize(
    "name", ["version-1.smolviz", "version-2.smolviz", "version-1.autosave", "version-2.autosave"]
)
@settings(max_examples=400)
@given(st.data())
def test_a_fuzzed_session_is_refused_or_fully_usable(tmp_path_factory, name, data):
    lines = [
        json.loads(line) for line in (FIXTURES / name).read_bytes().splitlines() if line.strip()
    ]
    mutate(data, data.draw(st.sampled_from(lines)))
    path = tmp_path_factory.getbasetemp() / name
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    try:
        contents = read(path).contents
    except SmolvizError:
        return
    found = every_text(contents)
    for layout in ("tokens", "candidates"):
        table = steps_table(layout, found, 10)
        assert {len(row) for row in table.stream()} <= {len(table.columns)}
    (again := path.with_name("again.smolviz")).write_bytes(encode(Snapshot(contents)))
    assert [each.text() for each in every_text(read(again).contents)] == [
        each.text() for each in found
    ]


@settings(max_examples=300)
@given(st.data())
def test_a_fuzzed_lesson_is_refused_or_has_pages(tmp_path_factory, data):
    source = data.draw(st.sampled_from([LESSON, *CHAPTERS])).read_text("utf-8")
    text = tomlkit.dumps(mutate(data, tomllib.loads(source))).encode()
    cut = data.draw(st.integers(0, len(text)))
    path = tmp_path_factory.getbasetemp() / "fuzz.toml"
    path.write_bytes(text[:cut] + data.draw(st.binary(max_size=2)) + text[cut:])
    with suppress(SmolvizError):
        lesson = read_lesson(path)
        for page in lesson.pages:
            assert to_html(page.text, "x") or not page.text.strip()
            assert not page.question or page.question.is_right("1", "") in (True, False, None)
        draft = Draft.of(lesson.source, "l").upgraded().with_page_moved(0, 1)
        assert parse_lesson(draft.source, "l").pages == [page for page, _ in draft.pages]


HAND_WRITTEN = """# About the lesson
format = "smolviz-lesson"
version = 1  # as released
title = "Mine"

# About the first
[[page]]
title = "One"  # beside it
text = '''
2*3*4 and `x`
[[page]]
# no comment'''

[page.settings]  # its settings
top_k = 3  # few

# About the second
[[page]]
title = "Two"
"""


def test_editing_keeps_comments_with_their_pages_and_old_text_plain():
    before = parse_lesson(HAND_WRITTEN, "l").pages[0]
    assert "2*3*4 and `x`<br>" in to_html(before.text).replace(" />", ">")
    page = replace(before, title="Uno", task="New", settings=replace(before.settings, seed=4))
    draft = Draft.of(HAND_WRITTEN, "l").upgraded().with_page(0, page).with_page_moved(0, 1)
    assert parse_lesson(draft.source, "l").pages == [Page("Two"), page]
    comments = re.findall(r"(?<!\\)# (\w[\w ]*)", draft.source)
    assert comments == [
        "About the lesson",
        "as released",
        "About the second",
        "About the first",
        "beside it",
        "its settings",
        "few",
    ]


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["title", "text", "question", "pin", "view"]),
            st.text(max_size=8),
            st.booleans(),
        ),
        max_size=8,
    )
)
def test_a_draft_always_reads_back_as_its_pages(edits):
    draft = Draft.of(CHAPTERS[0].read_text("utf-8"), "l")
    for key, text, is_set in edits:
        value = {
            "question": Question("choice", text, (text, "b")) if is_set else None,
            "pin": (text,) * is_set,
            "view": View(find=text, log_scale=is_set),
        }.get(key, text)
        draft = draft.with_page(0, replace(draft.pages[0][0], **{key: value}))
        assert parse_lesson(draft.source, "l").pages == [page for page, _ in draft.pages]
