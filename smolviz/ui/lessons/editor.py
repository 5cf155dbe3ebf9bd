"""Writing a lesson, beside the window that its pages are taken from."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QMenu

from smolviz.formatting import counted
from smolviz.model.files.names import title_of
from smolviz.session.events import Change
from smolviz.text import quoted_end
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_save
from smolviz.ui.dialogs.question import Question
from smolviz.ui.lessons.form import PageForm, offer
from smolviz.ui.lessons.pointer import named_controls
from smolviz.ui.lessons.words import PageWords
from smolviz.ui.panels.panel import Panel
from smolviz.ui.tabs import all_tabs
from smolviz.ui.widgets.buttons import Button, Choices, chooser
from smolviz.ui.widgets.layouts import Part, column, framed, row, scrolling
from smolviz.ui.widgets.text import Caption, described, label

KINDS = ["smolviz lesson (*.toml)"]


class EditorPanel(Panel):
    """The list of pages, what one opens on, and its fields or its preview."""

    follows = Change.DRAFT | Change.VIEW | Change.RESPONSE

    def __init__(self, context: PanelContext) -> None:
        super().__init__(context)
        self.setObjectName("card")
        theme, author = self.theme, self.bench.author
        self._title = described(QLineEdit(maxLength=200), "Lesson title", "The lesson's title.")
        self._title.textEdited.connect(author.rename)
        self._pages = chooser("Page", "The page that you are editing.", [], author.turn_to)
        self._pages.setMinimumWidth(1)
        add = Button(
            "Add page",
            "Add a page after this one, which opens on the window as it is now.",
            author.add_page,
            "offer",
        )
        more = Button("Move ▾", "Move or delete this page.", style="quiet")
        more.setMenu(menu := QMenu(more))
        self._up = menu.addAction("Move earlier", partial(author.move_page, -1))
        self._down = menu.addAction("Move later", partial(author.move_page, 1))
        self._delete = menu.addAction("Delete page…", self._confirm)
        self._state = Caption(theme, lines=2)
        capture = Button(
            "Use the window as it is",
            "Make this page open on all that is on screen now.",
            author.capture,
            "quiet",
        )
        show = Button("Show it", "Set the window up as this page opens.", author.try_page, "quiet")
        self._form = PageForm(context)
        self._preview = PageWords(theme, lambda _: None, lambda: None)
        self._sides = scrolling(self._form), scrolling(self._preview)
        self._choices = Choices(
            [("Edit", "The page's fields."), ("Preview", "The page as a student reads it.")],
            self._show_side,
        )
        self._problem = label(style="small", wrap=True)
        self._save_as = Button(
            "Save as…", "Keep the lesson in another file.", self._ask_where, "quiet"
        )
        self._banner = framed(
            row(theme, (self._problem, 1), self._save_as, margins=(8, 4, 4, 4)), "problem"
        )
        self._saved = Caption(theme, anchor=1)
        done = Button(
            "Done", "Stop editing. Every change is already saved.", self._finish, "primary"
        )
        parts: tuple[Part, ...] = (
            row(theme, label("Lesson", "subtitle"), (self._title, 1)),
            row(theme, (self._pages, 1), more, add, gap=2),
            self._state,
            row(theme, capture, None, show),
            *((each, 1) for each in self._sides),
            self._banner,
            row(theme, *self._choices.buttons, (self._saved, 1), done, gap=4),
        )
        self.setLayout(column(theme, *parts, gap=4, margins=(12, 8, 8, 8)))
        self._show_side(0)

    def _show_side(self, chosen: int) -> None:
        self._choices.show_chosen(chosen)
        for index, side in enumerate(self._sides):
            side.setVisible(index == chosen)

    def _confirm(self) -> None:
        author = self.bench.author
        text = (
            f"“{author.page.title}” will be taken out of {author.path.name}. This cannot be undone."
        )
        Question(self.theme, self, "Delete this page?", text, {"Delete": author.delete_page}).open()

    def _ask_where(self) -> None:
        author = self.bench.author
        ask_to_save(self.context, self, "Save the lesson", author.path.stem, KINDS, author.save_as)

    def _finish(self) -> None:
        author = self.bench.author
        if reasons := author.finish():
            answers = {"Save as…": self._ask_where, "Discard them": author.close}
            Question(self.theme, self, "These changes would be lost", reasons[0], answers).open()
        else:
            self.bench.documents.open_lesson(author.path, 0)
            author.close()

    def redraw(self) -> None:
        author = self.bench.author
        if not (draft := author.draft):
            return
        page, count = author.page, len(draft.pages)
        if self._title.text() != draft.title:
            self._title.setText(draft.title)
        names = [f"{number}. {each.title}" for number, (each, _) in enumerate(draft.pages, 1)]
        offer(self._pages, names, names[author.index])
        self._up.setEnabled(author.index > 0)
        self._down.setEnabled(author.index + 1 < count)
        self._delete.setEnabled(count > 1)
        steps = f" and {counted(len(page.force) + page.steps, 'step')}" * bool(
            page.force or page.steps
        )
        where = f"Opens on {all_tabs()[page.view.tab].title}"
        self._state.say(
            *(
                f"{where}: {quoted_end(page.prompt, length)}{steps}, {title_of(page.model)}"
                for length in (40, 16)
            ),
            where,
        )
        controls = [
            name
            for name, each in named_controls(self.window()).items()
            if not self.isAncestorOf(each)
        ]
        self._form.show_page(page, (author.path, author.index, count), controls)
        self._preview.show_page(page, "")
        lessons = self.bench.lessons
        solved = lessons.questions.solution.result if lessons.page == page else None
        said = "Show it gives the model's answer here." * bool(
            page.question and page.question.is_live
        )
        self._preview.show_feedback(
            bool(page.question and page.question.check), None, solved.said if solved else said, ""
        )
        problem = author.failure or (page.question.mistake() if page.question else "")
        self._problem.setText(problem)
        self._banner.setVisible(bool(problem))
        self._save_as.setVisible(bool(author.failure))
        self._saved.say(
            *["Not saved"] if author.failure else [f"Saved in {author.path.name}", "Saved"]
        )
