"""Handing a lesson in: as a file that opens in smolviz, or as a report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, Qt, QTimer
from PySide6.QtGui import QImage, QPageSize, QPdfWriter, QTextDocument
from PySide6.QtWidgets import QDialog, QLineEdit, QProgressDialog, QWidget

from smolviz.files import atomic_write
from smolviz.formatting import counted
from smolviz.session.features.lessons.report import report, report_parts
from smolviz.session.saving.lesson.answers import marked
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.files import ask_to_save
from smolviz.ui.panels.figures import whole_view
from smolviz.ui.panels.slide import png
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import Part, column, row
from smolviz.ui.widgets.text import described, label

_PDF_WIDTH = 660  # of the text on an A4 page, at 96 dots an inch


class HandIn(QDialog):
    """Asks for the student's name, and says what is unanswered."""

    def __init__(self, context: PanelContext, parent: QWidget, save: Callable[[], object]) -> None:
        super().__init__(window := parent.window())
        self.setWindowTitle("Hand in")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        theme, documents = context.theme, context.bench.documents
        name = described(
            QLineEdit(documents.current.contents.student, maxLength=200),
            "Your name",
            "It goes in the file.",
        )
        name.textEdited.connect(documents.sign)
        answers = list(marked(documents.current.contents))
        missing = [str(each.page) for each in answers if not each.is_attempted]
        state = (
            f"You have answered {len(answers) - len(missing)} of "
            f"{counted(len(answers), 'question')}."
        )
        state += f" Still open: page{'s' * (len(missing) > 1)} {', '.join(missing)}." * bool(
            missing
        )
        about = (
            "The saved file holds your answers and your work on every page, and opens in "
            "smolviz. A report has the answers and a figure of each page, and opens anywhere."
        )

        def ask_for_report() -> None:
            kinds = ["PDF (*.pdf)", "Web page (*.html)"]
            ask_to_save(
                context,
                window,
                "Save a report",
                documents.stem,
                kinds,
                partial(Reporter, context, window),
            )

        def button(text: str, tip: str, go_on: Callable[[], object], style: str = "") -> Button:
            def press() -> None:
                self.accept()
                go_on()

            return Button(text, tip, press, style)

        buttons = row(
            theme,
            Button("Cancel", "Go back to the lesson.", self.reject),
            None,
            button(
                "Report as PDF or HTML…", "Visit each page, and save what it shows.", ask_for_report
            ),
            button("Save my work…", "Save the file that your teacher opens.", save, "primary"),
        )
        texts = [label(each, wrap=True) for each in [state] * bool(answers) + [about]]
        parts: tuple[Part, ...] = (
            label("Hand in", "heading"),
            row(theme, label("Your name"), (name, 1)),
            *texts,
            buttons,
        )
        self.setLayout(column(theme, *parts, gap=12, margins=(20, 18, 20, 16)))
        self.ensurePolished()
        self.setFixedSize(theme.px(520), self.heightForWidth(theme.px(520)))


class Reporter(QProgressDialog):
    """Turns to each page that was opened, and takes its figure once it is still."""

    def __init__(self, context: PanelContext, window: QWidget, path: Path) -> None:
        contents = context.bench.documents.current.contents
        super().__init__("Drawing each page…", "Cancel", 0, len(contents.workspaces) + 1, window)
        self.setWindowTitle("smolviz")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._context = context
        self._window = window
        self._path = path
        self._contents = contents
        self._first_page = contents.page
        self._waiting = sorted(contents.workspaces)
        self._images: dict[int, QImage] = {}
        self._was_still = False
        self._timer = QTimer(self, interval=40)
        self._timer.timeout.connect(self._look)
        self.canceled.connect(self._end)
        context.bench.player.pause()
        context.filling.stop()
        context.bench.lessons.turn_to(self._waiting[0])
        self._timer.start()
        self.open()

    def _look(self) -> None:
        bench, was_still = self._context.bench, self._was_still
        self._was_still = not (bench.busy or self._context.redraws.pending)
        if not (was_still and self._was_still):
            return
        index, self._was_still = self._waiting.pop(0), False
        if view := whole_view(self._context, self._window):
            self._images[index] = view.image()
        if self._waiting:
            bench.lessons.turn_to(self._waiting[0])
            self.setValue(len(self._images))
            return
        assert self._contents.lesson
        write = partial(
            _write,
            self._path,
            self._contents.lesson.title,
            report_parts(self._contents),
            self._images,
        )
        say = partial(
            bench.session.notices.show, "report", f"Saved {self._path.name}", "confirmation"
        )
        bench.disk.run("report", write, lambda _: say())
        self._end()

    def _end(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._context.bench.lessons.turn_to(self._first_page)
            self.close()


def _write(path: Path, title: str, parts: list[str], images: dict[int, QImage]) -> None:
    pictures = {page: png(image) for page, image in images.items()}
    is_pdf = path.suffix.lower() == ".pdf"
    data = (
        _pdf(title, report(title, parts, pictures, _PDF_WIDTH))
        if is_pdf
        else report(title, parts, pictures).encode()
    )
    with atomic_write(path) as file:
        file.write(data)


def _pdf(title: str, html: str) -> bytes:
    QEventLoop()  # Qt's font cache uses timers, and making a loop gives this thread those.
    (buffer := QBuffer()).open(QBuffer.OpenModeFlag.WriteOnly)
    writer, document = QPdfWriter(buffer), QTextDocument()
    writer.setTitle(title)
    writer.setResolution(96)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF(16, 16, 16, 16))
    document.setHtml(html)
    document.setPageSize(writer.pageLayout().paintRectPixels(96).size())
    document.print_(writer)
    return bytes(buffer.data().data())
