"""A student's work on a lesson as one page of HTML, with its figures inside it."""

import base64
from collections.abc import Mapping
from datetime import date
from html import escape

from smolviz.session.features.lessons.prose import to_html
from smolviz.session.saving.contents import Contents
from smolviz.session.saving.lesson.answers import marked

_NEW_SHEET = ' style="page-break-before: always"'
_STYLE = """
body { font-family: Inter, sans-serif; font-size: 14px; max-width: 800px; }
img { max-width: 100%; }
.answer { background: #e8eefc; white-space: pre-wrap; }
.note { color: #555; }
"""


def report_parts(contents: Contents) -> list[str]:
    """The heading, and then each page's words. A right answer is given only if it has been seen."""
    assert contents.lesson
    answers = {each.page: each for each in marked(contents)}
    done = (
        f"{sum(bool(each.answer) for each in answers.values())} of {len(answers)} questions "
        "answered" * bool(answers)
    )
    about = " · ".join(filter(None, [contents.student, date.today().isoformat(), done]))
    parts = [f"<h1>{escape(contents.lesson.title)}</h1><p class='note'>{escape(about)}</p>"]
    for number, page in enumerate(contents.lesson.pages, 1):
        lines = [
            f"<h2{_NEW_SHEET * (number > 1)}>{number}. {escape(page.title)}</h2>",
            to_html(page.text),
            to_html(page.task),
        ]
        if found := answers.get(number):
            lines += (
                to_html(found.question),
                f"<p class='answer'><b>Answer:</b> {escape(found.answer or '(none)')}</p>",
            )
            work = contents.workspaces.get(number - 1)
            if work and work.response.first is not None and page.question and page.question.check:
                notes = [{1: "Right.", 0: "Not right.", None: ""}[found.correct]]
                notes += [f"Expected: {found.expected}"] * bool(found.expected)
                notes += [f"(Changed afterwards to: {found.later_answer})"] * bool(
                    found.later_answer
                )
                lines.append(f"<p class='note'>{escape(' '.join(notes).strip())}</p>")
        lines += ["<p class='note'>This page was not opened.</p>"] * (
            number - 1 not in contents.workspaces
        )
        parts.append("\n".join(lines))
    return parts


def report(title: str, parts: list[str], pictures: Mapping[int, bytes], width: int = 800) -> str:
    """`pictures` are PNG files, by page from 0."""
    body = [parts[0]]
    for index, part in enumerate(parts[1:]):
        body.append(part)
        if index in pictures:
            source = f"data:image/png;base64,{base64.b64encode(pictures[index]).decode()}"
            body.append(f'<p><img width="{width}" alt="A figure" src="{source}"></p>')
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>'
    return f"<!doctype html>\n<html><head>{head}</head><body>\n{'\n'.join(body)}\n</body></html>\n"
