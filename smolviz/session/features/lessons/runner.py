"""Following a lesson. Each page has a workspace of its own, and the user's is set aside."""

from smolviz.session.events import Change
from smolviz.session.features.lessons.capture import Scenery
from smolviz.session.features.lessons.course import CHAPTERS, chapter_of
from smolviz.session.features.lessons.questions import Questions
from smolviz.session.features.player import Player
from smolviz.session.history.workspace import Workspace
from smolviz.session.notices import CURRENT_TEXT
from smolviz.session.saving.documents import Documents
from smolviz.session.saving.lesson.file import Lesson, Page, Start
from smolviz.session.session import Session


class LessonRunner:
    """Turns a lesson's pages, and sets each up when it is first opened."""

    def __init__(
        self, session: Session, player: Player, documents: Documents, scenery: Scenery
    ) -> None:
        self.questions = Questions(session, documents)
        self._session = session
        self._player = player
        self._documents = documents
        self._scenery = scenery
        self._drawing: Workspace | None = None  # whose opening tokens have been asked for
        self._shown: Workspace | None = None
        self._training: Workspace | None = None  # the last that chose what Train shows
        self._to_start: list[Start] = []
        self._clicked = 0
        session.listen(Change.TEXT, self._set_up)
        session.listen(Change.WHY, self._start)

    @property
    def lesson(self) -> Lesson | None:
        return self._documents.current.contents.lesson

    @property
    def index(self) -> int:
        return self._documents.current.contents.page

    @property
    def page(self) -> Page | None:
        return self.lesson.pages[self.index] if self.lesson else None

    @property
    def is_last_page(self) -> bool:
        return bool(self.lesson and self.index + 1 == len(self.lesson.pages))

    @property
    def next_chapter(self) -> int | None:
        chapter = chapter_of(self.lesson)
        return chapter + 1 if chapter is not None and chapter + 1 < len(CHAPTERS) else None

    def turn_to(self, index: int) -> None:
        if self.lesson and 0 <= index < len(self.lesson.pages):
            self._documents.turn_to(index)

    def go_on(self) -> None:
        if not self.is_last_page:
            self.turn_to(self.index + 1)
        elif self.next_chapter is not None:
            self._documents.open_lesson(CHAPTERS[self.next_chapter], 0)
        else:
            self._documents.leave_lesson(back_to_start=True)

    def click_on(self) -> bool:
        """A clicker reveals the answer, takes the page's steps, and turns it. True is a step."""
        if not (page := self.page):
            return True
        if self.questions.can_reveal:
            self.questions.check()
        elif self._clicked < page.clicker_steps:
            self._clicked += not self._session.hidden
            return True
        elif not self.is_last_page or self.next_chapter is not None:
            self.go_on()
        return False

    def click_back(self) -> bool:
        if self._clicked or not self.lesson:
            self._clicked = max(0, self._clicked - 1)
            return True
        self.turn_to(self.index - 1)
        return False

    def restart_page(self) -> None:
        """Put the page as the lesson has it. Steps and runs made on it stay."""
        if page := self.page:
            session = self._session
            session.use_settings(page.settings)
            session.use_view(page.view)
            session.workspace.needs_setup, self._drawing, self._shown = True, None, None
            session.workspace.pins.clear()
            session.go_to(page.opening())

    def _set_up(self) -> None:
        """A page's tokens and pins wait for its model, and its selection for its tokens."""
        session, workspace, page = self._session, self._session.workspace, self.page
        if self._shown is not workspace:
            self._shown, self._to_start, self._clicked = workspace, [], 0
            if self._scenery.walk.stage:
                self._scenery.walk.end()
            if (
                page
                and "walk" in page.start
                and not workspace.needs_setup
                and workspace.view.tab == "inside"
            ):
                self._scenery.start("walk")
            if (
                page
                and (wanted := page.training)
                and (workspace.needs_setup or workspace is not self._training)
            ):
                self._training = workspace
                self._scenery.train.take_up(
                    wanted.name, wanted.text, wanted.recipe, wanted.steps, start=wanted.started
                )
        if self._drawing is not workspace:
            self._drawing = None
        if not (page and workspace.needs_setup and session.predictor):
            return
        if not self._drawing:
            if session.history.steps:  # It was left half drawn. Moving leads back here.
                session.go_to(session.history.prompt)
                return
            self._drawing, model = workspace, session.predictor.model
            found = map(model.tokenizer.token_for, page.pin)
            session.pin([*session.pinned, *(token for token in found if token is not None)])
            if page.force and max(page.force) >= model.tokenizer.size:
                session.notices.show(
                    CURRENT_TEXT,
                    f"Page {self.index + 1} forces token {max(page.force)}, and the ids of "
                    f"{model.title} end at {model.tokenizer.size - 1}.",
                )
            else:
                self._player.press(*page.force, *[None] * page.steps)
        if workspace.needs_setup and not self._player.waiting:
            workspace.needs_setup = False
            if page.select is not None:
                session.select(page.select)
            self._to_start = list(page.start)
            self._start()

    def _start(self) -> None:
        """A sweep must wait for Why's question."""
        waiting, self._to_start = self._to_start, []  # Starting one leads back here.
        self._to_start = [each for each in waiting if not self._scenery.start(each)]
