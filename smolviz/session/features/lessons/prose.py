"""A lesson's Markdown as HTML that loads nothing, and the glossary's terms in it."""

import html
import re
import tomllib
from functools import cache
from typing import Any, NamedTuple

from smolviz.paths import RESOURCES

_RULES = "emphasis", "backticks", "escape", "list", "newline", "fence", "heading"


class Term(NamedTuple):
    """One entry of the glossary."""

    name: str
    meaning: str
    forms: str  # a pattern for the ways in which a text has it


@cache
def glossary() -> dict[str, Term]:
    entries = tomllib.loads((RESOURCES / "glossary.toml").read_text("utf-8"))
    terms = (
        Term(name, each["means"], each.get("forms", f"{name}s?"))
        for name, each in sorted(entries.items(), key=lambda each: each[0].lower())
    )
    return {each.name: each for each in terms}


@cache
def _any_term() -> re.Pattern[str]:
    longest_first = sorted(glossary().values(), key=lambda each: -len(each.name))
    return re.compile(
        rf"(?<![\w·-])(?:{'|'.join(each.forms for each in longest_first)})(?![\w-])", re.IGNORECASE
    )


def _term_of(words: str) -> str:
    return next(
        each.name for each in glossary().values() if re.fullmatch(each.forms, words, re.IGNORECASE)
    )


def terms_in(text: str) -> list[str]:
    return list(dict.fromkeys(_term_of(found[0]) for found in _any_term().finditer(text)))


def to_html(markdown: str, link_style: str = "") -> str:
    """With a style, each term's first use links to the glossary. There are no other links."""
    from markdown_it import MarkdownIt

    linked = set()

    def link(found: re.Match[str]) -> str:
        if (term := _term_of(found[0])) in linked:
            return found[0]
        linked.add(term)
        return f'<a href="{term}" style="{link_style}">{found[0]}</a>'

    def text(_renderer: object, tokens: list[Any], index: int, *_: object) -> str:
        return _any_term().sub(link, html.escape(tokens[index].content, quote=False))

    reader = MarkdownIt("zero", {"breaks": True}).enable(_RULES)
    if link_style:
        reader.add_render_rule("text", text)
    return str(reader.render(markdown.strip()))
