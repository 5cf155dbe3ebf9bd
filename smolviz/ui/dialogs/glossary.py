"""What each term means."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QMenu, QWidget

from smolviz.session.features.lessons.prose import glossary, terms_in, to_html
from smolviz.ui.theme.theme import Theme
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label


class Glossary(QDialog):
    """The terms in a list, beside the meaning of one."""

    def __init__(self, theme: Theme, parent: QWidget, term: str = "token") -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Glossary")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        names, title, meaning = list(glossary()), label(style="heading"), label(wrap=True)
        meaning.setTextFormat(Qt.TextFormat.RichText)
        listed = described(QListWidget(), "Terms", "Type a term's first letters to find it.")
        listed.addItems(names)

        def show(name: str) -> None:
            title.setText(name[0].upper() + name[1:])
            meaning.setText(
                to_html(
                    glossary()[name].meaning, f"color: {theme.accent.name()}; text-decoration: none"
                )
            )

        def choose(name: str) -> None:
            listed.setCurrentRow(names.index(name))

        listed.currentTextChanged.connect(show)
        meaning.linkActivated.connect(choose)
        close = row(theme, None, Button("Close", "Close the glossary.", self.accept))
        self.setLayout(
            row(
                theme,
                (listed, 2),
                (column(theme, title, meaning, None, close, gap=10), 3),
                gap=16,
                margins=(16,) * 4,
            )
        )
        self.resize(theme.px(600), theme.px(380))
        choose(term)


def offer_terms(menu: QMenu, theme: Theme, parent: QWidget, text: str) -> None:
    """An entry for each of the first few terms in that text."""

    def explain(term: str) -> None:
        Glossary(theme, parent, term).open()

    menu.addSeparator()
    for term in terms_in(text)[:5]:
        menu.addAction(f"What does “{term}” mean?", partial(explain, term))
