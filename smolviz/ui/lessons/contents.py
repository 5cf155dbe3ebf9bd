"""The pages of the course, or of the lesson that is open."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from smolviz.model.files.names import title_of
from smolviz.session.events import Change
from smolviz.session.features.lessons.course import CHAPTERS, chapter_of, chapters
from smolviz.session.features.lessons.fetch import models_of
from smolviz.session.saving.lesson.answers import marked
from smolviz.ui.context import PanelContext
from smolviz.ui.panels.banners import ModelBanners
from smolviz.ui.widgets.buttons import Button
from smolviz.ui.widgets.layouts import column, row
from smolviz.ui.widgets.text import described, label


class Contents(QDialog):
    """A click goes to a page. It also gets the models that the pages need."""

    def __init__(self, context: PanelContext, parent: QWidget) -> None:
        super().__init__(parent.window())
        self.setWindowTitle("Contents")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        theme, self._bench = context.theme, context.bench
        runner, fetcher = self._bench.lessons, self._bench.fetcher
        own = [runner.lesson] if runner.lesson and chapter_of(runner.lesson) is None else []
        self._lessons = own or chapters()
        self.list = described(QTreeWidget(), "Pages", "Click a page to open it.")
        answers = {
            each.page: " (answered)" if each.is_attempted else " (to answer)"
            for each in marked(self._bench.documents.current.contents)
        }
        for number, lesson in enumerate(self._lessons, 1):
            chapter = QTreeWidgetItem(
                self.list, [lesson.title if own else f"{number}. {lesson.title}"]
            )
            chapter.setFont(0, theme.face(14, bold=True).font)
            is_open = lesson == runner.lesson
            for index, page in enumerate(lesson.pages):
                item = QTreeWidgetItem(chapter, [page.title + answers.get(index + 1, "") * is_open])
                if is_open and index == runner.index:
                    self.list.setCurrentItem(item)
        self.list.setHeaderHidden(True)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self._models = models_of(self._lessons)
        self._needs = label(style="muted", wrap=True)
        self._banners = ModelBanners(theme, fetcher.slot, lambda name: fetcher.fetch([name]))
        tip = "Download any of these that this computer lacks, so that the lesson needs no network."
        self._fetch = Button("Get them for offline use", tip, lambda: fetcher.fetch(self._models))
        buttons = row(theme, self._fetch, None, Button("Close", "Close this list.", self.reject))
        banners = self._banners.loading.frame, self._banners.failure.frame
        self.setLayout(
            column(theme, (self.list, 1), self._needs, *banners, buttons, gap=8, margins=(16,) * 4)
        )
        self.resize(theme.px(560), min(theme.px(560), parent.window().height() - 40))
        end = self._bench.session.listen(Change.FETCH, self._redraw)
        self.finished.connect(lambda _: end())
        self._redraw()

    def _choose(self, item: QTreeWidgetItem) -> None:
        if not (chapter := item.parent()):
            item.setExpanded(True)
        elif self.isVisible():
            number, page = self.list.indexOfTopLevelItem(chapter), chapter.indexOfChild(item)
            self.accept()
            if self._lessons[number] == self._bench.lessons.lesson:
                self._bench.lessons.turn_to(page)
            else:
                self._bench.documents.open_lesson(CHAPTERS[number], page)

    def _redraw(self) -> None:
        fetcher, names = self._bench.fetcher, ", ".join(map(title_of, self._models))
        is_ready = fetcher.ready.issuperset(self._models)
        self._needs.setText(
            f"Ready with no network{': ' * bool(names)}{names}."
            if is_ready
            else f"Models that it uses: {names}."
        )
        self._fetch.setEnabled(not (is_ready or fetcher.slot.loading))
        self._banners.redraw()
