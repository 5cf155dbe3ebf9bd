"""Text comes back from every kind of file as it went in, and numbers are read as they are meant."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from smolviz.analysis.transcript import ModelRecord
from smolviz.errors import SmolvizError
from smolviz.parsing import parse_number, parse_numbers
from smolviz.sampling.settings import Settings
from smolviz.session.history.edit_history import EditHistory
from smolviz.session.history.tree import PromptNode
from smolviz.session.history.workspace import Workspace
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.document import Document
from smolviz.session.saving.format.reader import read
from smolviz.session.saving.journal import Journal
from smolviz.session.saving.lesson.draft import append_page
from smolviz.session.saving.lesson.file import Page, read_lesson
from smolviz.session.view import View
from smolviz.text import read_prompt
from tests.expected import checkpoint, open_model

SYMBOLS = ["5 €", "100°C = 212°F", "© 2020", "✓ done", "é", "a\u2028b\x85c"]
texts = st.text(max_size=30) | st.text(" 0123aC€°©✓£½é\n", max_size=8) | st.sampled_from(SYMBOLS)


@pytest.fixture(scope="module")
def models(toy, smollm2):
    others = (open_model(checkpoint(name)) for name in ("llama-sentencepiece", "qwen3", "llama3"))
    return [toy, smollm2, *others]


@settings(max_examples=300)
@given(texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
@example("5 €", "utf-8", "\n")
def test_through_a_prompt_file(tmp_path_factory, text, encoding, newline):
    # In a plain file these are a line end, the sign of a binary file, and a byte-order mark.
    text = text.replace("\r", "").replace("\0", "").lstrip("\ufeff") or " "
    path = tmp_path_factory.getbasetemp() / "prompt.txt"
    path.write_text(text, encoding, newline=newline)
    prompt = read_prompt(path)
    assert (prompt.text, prompt.caveat) == (text, "")


@settings(max_examples=400)
@given(texts, st.integers(0, 4), st.booleans())
@example("5 €", 0, False)
def test_through_a_session_and_an_autosave(tmp_path_factory, models, text, index, chat):
    folder, model = tmp_path_factory.getbasetemp(), models[index]
    chat &= model.chat is not None
    try:
        tokens = model.encode(text, chat).tokens
    except SmolvizError:  # The tiny models have short contexts.
        tokens = ()
    history = EditHistory(PromptNode(ModelRecord.of(model), text, chat, tokens))
    contents = Contents({0: Workspace(history, Settings(), View(find=text))})
    document = Document(contents, Journal(folder / "text.autosave"))
    document.save(document.snapshot(), folder / "text.smolviz", overwrite=True)
    document.autosave(document.snapshot())
    document.journal.release()
    for path in (document.path, document.journal.path):
        opened = read(path)
        prompt, view = opened.contents.workspace.history.prompt, opened.contents.workspace.view
        assert (prompt.text, prompt.tokens, view.find) == (text, tokens, text)
        assert not opened.caveat and not prompt.contradicted


@settings(max_examples=200)
@given(texts, texts, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
@example("5 €", "✓", "utf-8")
def test_through_a_lesson(tmp_path_factory, first, second, encoding):
    path = tmp_path_factory.getbasetemp() / "lesson.toml"
    path.write_text(
        'format = "smolviz-lesson"\nversion = 1\ntitle = "café"', encoding, newline="\r\n"
    )
    before = path.read_bytes()
    for text in (first, second):
        append_page(path, Page(text, text, prompt=text))
    lesson = read_lesson(path)
    assert [(page.title, page.prompt) for page in lesson.pages] == [(first,) * 2, (second,) * 2]
    assert lesson.title == "café" and path.read_bytes().startswith(before)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Столица Франции", "cp1251"), ("北京是", "gbk"), ("Zażółć", "cp1250")]
)
def test_a_legacy_code_page_is_never_read_silently(cli, tmp_path, text, encoding):
    (tmp_path / "p.txt").write_text(text, encoding)
    result = cli("sample", "--prompt-file", tmp_path / "p.txt", "--model", "toy")
    assert "Windows-1252" in result.err and "set the encoding to UTF-8" in result.err


@pytest.mark.parametrize(
    ("typed", "whole", "value"),
    [
        *[(typed, True, 40) for typed in ("40", "40,0", "40.00", " +40 ", "４０", "4e1")],
        *[(typed, True, 1000) for typed in ("1,000", "1 000", "1\u202f000", "1'000")],
        ("1.000.000", True, 1_000_000),
        ("999999999999999", True, 999_999_999_999_999),
        *[(typed, False, 0.95) for typed in ("0,95", ".95", "0,950", "95e-2")],
        ("1,000", False, 1),
    ],
)
def test_numbers_as_people_type_them(typed, whole, value):
    assert parse_number(typed, "It", (0, 10**15 - 1), whole=whole) == value


@pytest.mark.parametrize(
    "typed", ["1,5", "0,500", "1.000", "12,34,5", "", "nan", "1e999", "−1", "5%"]
)
def test_a_whole_number_is_never_guessed(typed):
    with pytest.raises(SmolvizError, match=r"must be a whole number|could be 1 or 1000"):
        parse_number(typed, "It", (0, 10**6), whole=True)


@pytest.mark.parametrize("typed", ["0, 0.8", "0,0.8", "0; 0,8", "0 0,8", "0, 0,8,"])
def test_lists_of_numbers(typed):
    assert parse_numbers(typed, "It", (0, 10)) == [0, 0.8]
