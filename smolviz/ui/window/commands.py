"""Every command, declared once. Menus, shortcuts and buttons all come from this list."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, get_args

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from smolviz.session.preferences import ThemeName
from smolviz.session.view import Colouring
from smolviz.ui.context import PanelContext
from smolviz.ui.dialogs.about import About
from smolviz.ui.dialogs.force import ForceDialog
from smolviz.ui.dialogs.glossary import Glossary
from smolviz.ui.dialogs.models import ModelPicker
from smolviz.ui.lessons.contents import Contents
from smolviz.ui.tabs import all_tabs
from smolviz.ui.window.display import Display
from smolviz.ui.window.file_commands import FileCommands


class Command(NamedTuple):
    """One thing that a menu entry, a shortcut or a button can do."""

    key: str
    text: str
    tip: str
    run: Callable[[], object]
    shortcuts: tuple[str, ...] = ()
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None


# A menu's entry: a command, the title of a list that is filled when it opens, or a separator.
type Entry = Command | str | None


class Commands:
    """The entries of each menu."""

    def __init__(
        self, context: PanelContext, window: QWidget, display: Display, files: FileCommands
    ) -> None:
        self._context = context
        self._bench = context.bench
        self._window = window
        self._display = display
        self._files = files

    def menus(self) -> dict[str, list[Entry]]:
        return {
            "&File": self._file(),
            "&Edit": self._edit(),
            "&Generate": self._generate(),
            "&View": self._view(),
            "&Help": self._help(),
        }

    def _file(self) -> list[Entry]:
        files = self._files
        return [
            Command(
                "new",
                "&New",
                "Start afresh. Unsaved work stays under Earlier work.",
                self._bench.documents.new,
                ("Ctrl+N",),
            ),
            Command(
                "open",
                "&Open…",
                "Open a session, a lesson, a text file or a chat's messages.",
                files.open,
                ("Ctrl+O",),
            ),
            "Open &recent",
            Command(
                "earlier",
                "Earlier &work…",
                "Open or delete work that is in no file.",
                files.list_earlier,
            ),
            None,
            Command("save", "&Save", "Save every branch in a file.", files.save, ("Ctrl+S",)),
            Command(
                "save_as",
                "Save &as…",
                "Save every branch in another file.",
                files.save_as,
                ("Ctrl+Shift+S",),
            ),
            Command(
                "export",
                "&Export CSV…",
                "Save the steps as a table for a spreadsheet.",
                files.export,
                ("Ctrl+E",),
            ),
            "&Figures",
            None,
            Command(
                "write_lesson",
                "W&rite or edit a lesson…",
                "Add, change and reorder a lesson's pages.",
                files.write_lesson,
            ),
            Command(
                "add_page",
                "Add this view to a &lesson…",
                "Append the current state as a page of a lesson file.",
                files.add_page,
            ),
            Command(
                "hand_in",
                "&Hand in…",
                "Save your answers, or a report of them.",
                files.hand_in,
                enabled=lambda: self._bench.lessons.lesson,
            ),
            Command(
                "collect",
                "&Collect answers…",
                "Make one table of the answers in students' files.",
                files.collect_answers,
            ),
            None,
            Command(
                "quit",
                "&Quit",
                "Close smolviz. Your work comes back next time.",
                self._window.close,
                ("Ctrl+Q",),
            ),
        ]

    def _edit(self) -> list[Entry]:
        session = self._bench.session

        def copy_text() -> None:
            QGuiApplication.clipboard().setText(session.history.transcript().text())
            session.notices.replace("clipboard", "Copied the text", "confirmation")

        return [
            Command(
                "undo",
                "&Undo",
                "Take back the last change. Steps stay under Branches.",
                session.undo,
                ("Ctrl+Z",),
                lambda: session.history.can_undo,
            ),
            Command(
                "redo",
                "&Redo",
                "Make it again.",
                session.redo,
                ("Ctrl+Shift+Z", "Ctrl+Y"),
                lambda: session.history.can_redo,
            ),
            None,
            Command(
                "copy_text",
                "&Copy the text so far",
                "Copy the prompt and all that followed.",
                copy_text,
                ("Ctrl+Shift+C",),
            ),
            Command(
                "edit_prompt",
                "Edit the &prompt",
                "Put the cursor in the prompt.",
                self._edit_prompt,
                ("Ctrl+L",),
            ),
            Command(
                "find",
                "&Find a token",
                "Look up any token's chance.",
                self._find_token,
                ("Ctrl+F",),
            ),
        ]

    def _generate(self) -> list[Entry]:
        session, player, walk = self._bench.session, self._bench.player, self._bench.walk

        def in_train() -> bool:
            """The text is out of sight there, so nothing may change it."""
            return session.view.tab == "train"

        def can_look() -> object:
            return in_train() and self._bench.train.shown

        def can_step() -> object:
            return player.can_step and not in_train()

        def has_steps() -> object:
            return session.history.steps and not in_train()

        step_keys = "Right", "Ctrl+Return", "Ctrl+Enter"
        return [
            Command(
                "step",
                "&Step",
                "Draw one token and add it to the text.",
                lambda: self._bench.looks.move(1) if in_train() else walk.step(),
                step_keys,
                lambda: can_step() or can_look(),
            ),
            Command(
                "play",
                "&Play or pause",
                "Keep stepping.",
                player.toggle,
                ("Space",),
                lambda: can_step() or player.playing,
            ),
            Command(
                "back",
                "&Back",
                "Go back one token.",
                lambda: self._bench.looks.move(-1) if in_train() else walk.back(),
                ("Left",),
                lambda: has_steps() or player.waiting or walk.number > 1 or can_look(),
            ),
            Command(
                "reroll",
                "Re-&roll",
                "Draw the last token again, with a new seed.",
                player.reroll,
                ("Ctrl+R",),
                lambda: has_steps() and session.predictor,
            ),
            Command(
                "reset",
                "R&eset",
                "Go back to the prompt. The text is kept under Branches.",
                player.reset,
                ("Ctrl+0",),
                has_steps,
            ),
            Command(
                "force",
                "&Force text…",
                "Type the continuation yourself, and see each token's chance.",
                self._ask_for_text,
                ("Ctrl+T",),
                can_step,
            ),
            Command(
                "walk",
                "&Walk through the model",
                "Let Step and Back take one token through Inside, a stage at a time.",
                walk.toggle,
                ("F5",),
                can_step,
                lambda: bool(walk.stage),
            ),
            None,
            Command(
                "restore",
                "Restore the w&hole model",
                "Switch every part on again. Steps made without them are kept under Branches.",
                self._bench.switches.restore,
                enabled=lambda: session.settings.off,
            ),
            Command(
                "model",
                "Choose a &model…",
                "Choose which model runs.",
                self._choose_model,
                ("Ctrl+Shift+M",),
            ),
        ]

    def _view(self) -> list[Entry]:
        session, display, filling = self._bench.session, self._display, self._context.filling

        def choice(text: str, tip: str, field: str, value: object, *keys: str) -> Command:
            run = partial(session.change_view, **{field: value})
            return Command(
                f"{field} {value}",
                text,
                tip,
                run,
                keys,
                None,
                lambda: getattr(session.view, field) == value,
            )

        def theme(name: ThemeName) -> Command:
            text = f"{name.replace('-', ' ').capitalize()} theme"
            run = partial(display.set_theme, name)
            return Command(
                name,
                text,
                "Change the colours.",
                run,
                (),
                None,
                lambda: self._bench.preferences.theme == name,
            )

        tabs = enumerate(all_tabs().items(), 1)
        return [
            *(choice(tab.title, tab.tip, "tab", name, f"Ctrl+{at}") for at, (name, tab) in tabs),
            None,
            *(
                choice(
                    "Plain chips" if name == "plain" else f"Chips coloured by {name}",
                    "Colour the chips.",
                    "colour",
                    name,
                )
                for name in get_args(Colouring)
            ),
            None,
            Command(
                "guess",
                "&Guess first",
                "Hide the bars until they are revealed.",
                lambda: session.change_view(guess_first=not session.view.guess_first),
                ("Ctrl+G",),
                checked=lambda: session.view.guess_first,
            ),
            Command(
                "chain",
                "Sampler &chain",
                "Follow the top tokens through each sampler, in order.",
                self._toggle_chain,
                checked=lambda: session.view.show_chain,
            ),
            Command(
                "animate",
                "&Animate steps in Inside",
                "Show each new token on its way through the diagram.",
                self._toggle_animation,
                checked=lambda: self._bench.preferences.animate,
            ),
            Command(
                "present",
                "&Presenter mode",
                "Full screen, with large type.",
                display.toggle_presenting,
                ("F11",),
                None,
                lambda: display.presenting,
            ),
            Command(
                "fill",
                "&Fill the screen",
                "Show this tab without its side panes. Right-click a chart to show it alone.",
                filling.toggle,
                ("Shift+F11",),
                checked=lambda: filling.on,
            ),
            Command(
                "panes", "&Reset the panes", "Give every pane its usual size.", display.reset_panes
            ),
            Command(
                "larger",
                "&Larger",
                "Scale everything up.",
                partial(display.zoom_by, 1),
                ("Ctrl++", "Ctrl+="),
            ),
            Command(
                "smaller",
                "&Smaller",
                "Scale everything down.",
                partial(display.zoom_by, -1),
                ("Ctrl+-",),
            ),
            None,
            *map(theme, get_args(ThemeName)),
        ]

    def _help(self) -> list[Entry]:
        lessons = self._bench.lessons
        return [
            Command(
                "lesson",
                "Start the &lesson",
                "A five-minute tour, and then a course. Your own work is kept.",
                self._bench.start_course,
                ("F1",),
            ),
            Command(
                "contents",
                "&Contents…",
                "Go to any page, or get a lesson's models for offline use.",
                lambda: Contents(self._context, self._window).open(),
                ("Ctrl+F1",),
            ),
            Command(
                "next_page",
                "&Next page",
                "Go on in the lesson.",
                lessons.go_on,
                ("Alt+Right",),
                lambda: lessons.lesson,
            ),
            Command(
                "previous_page",
                "&Previous page",
                "Go back a page in the lesson.",
                lambda: lessons.turn_to(lessons.index - 1),
                ("Alt+Left",),
                lambda: lessons.lesson and lessons.index,
            ),
            Command(
                "click_on",
                "Clicker &forward",
                "Step. In a lesson, also reveal answers and turn pages.",
                partial(self._click, lessons.click_on, "step"),
                ("PgDown",),
            ),
            Command(
                "click_back",
                "Clicker &back",
                "Go back a step, or a page.",
                partial(self._click, lessons.click_back, "back"),
                ("PgUp",),
            ),
            None,
            Command(
                "glossary",
                "&Glossary…",
                "What each term means.",
                lambda: Glossary(self._context.theme, self._window).open(),
                ("Shift+F1",),
            ),
            Command("about", "&About smolviz", "The version and the licences.", self._show_about),
        ]

    def _click(self, is_a_step: Callable[[], bool], command: str) -> None:
        if self._bench.author.draft or is_a_step():
            self._context.actions[command].trigger()

    def _toggle_animation(self) -> None:
        self._bench.preferences.animate ^= True
        self._bench.save_preferences()

    def _toggle_chain(self) -> None:
        view = self._bench.session.view
        self._bench.session.change_view(
            tab="next", show_chain=not view.show_chain or view.tab != "next"
        )

    def _ask_for_text(self) -> None:
        ForceDialog(self._context, self._window).open()

    def _choose_model(self) -> None:
        session = self._bench.session
        ModelPicker(self._context, self._window, session.models, session.switch_model).open()

    def _show_about(self) -> None:
        About(self._context.theme, self._window).open()

    def _focus_on(self, name: str) -> bool:
        self._context.redraws.flush()
        shown = [each for each in self._window.findChildren(QWidget, name) if each.isVisible()]
        for control in shown:
            control.setFocus()
        return bool(shown)

    def _edit_prompt(self) -> None:
        if not self._focus_on("prompt"):
            self._context.filling.stop()
            self._focus_on("prompt")

    def _find_token(self) -> None:
        if not self._focus_on("find"):
            self._context.filling.stop()
            self._bench.session.change_view(tab="next")
            self._focus_on("find")
