"""Every command, declared once. Menus, shortcuts and buttons all come from this list."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, get_args

from PySide6.QtGui import QGuiApplication

from smolviz.session.preferences import ThemeName
from smolviz.session.saving.lesson_file import BUILT_IN
from smolviz.session.view import Colouring
from smolviz.ui.window.tab_bar import TABS

if TYPE_CHECKING:
    from smolviz.ui.window.window import Window


class Command(NamedTuple):
    key: str
    text: str
    tip: str
    run: Callable[[], object]
    shortcuts: tuple[str, ...] = ()
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None


# A menu's entry: a command, the title of a list that is filled when it opens, or a separator.
Entry = Command | str | None


def menus(window: "Window") -> dict[str, list[Entry]]:
    return {
        "&File": _file(window),
        "&Edit": _edit(window),
        "&Generate": _generate(window),
        "&View": _view(window),
        "&Help": _help(window),
    }


def _file(window: "Window") -> list[Entry]:
    files = window.files
    return [
        Command(
            "new",
            "&New",
            "Start afresh. Unsaved work stays under Earlier work.",
            window.bench.documents.new,
            ("Ctrl+N",),
        ),
        Command(
            "open", "&Open…", "Open a session, a lesson or a text file.", files.open, ("Ctrl+O",)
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
        Command(
            "add_page",
            "Add this view to a &lesson…",
            "Append the current state as a page of a lesson file.",
            files.add_page,
        ),
        None,
        Command(
            "quit",
            "&Quit",
            "Close smolviz. Your work comes back next time.",
            window.close,
            ("Ctrl+Q",),
        ),
    ]


def _edit(window: "Window") -> list[Entry]:
    session = window.bench.session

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
            partial(window.focus_on, "prompt"),
            ("Ctrl+L",),
        ),
        Command(
            "find", "&Find a token", "Look up any token's chance.", window.find_token, ("Ctrl+F",)
        ),
    ]


def _generate(window: "Window") -> list[Entry]:
    session, player = window.bench.session, window.bench.player

    def can_step() -> object:
        return player.can_step

    def has_steps() -> object:
        return session.history.steps

    step_keys = "Right", "PgDown", "Ctrl+Return", "Ctrl+Enter"
    return [
        Command(
            "step",
            "&Step",
            "Draw one token and add it to the text.",
            player.step,
            step_keys,
            can_step,
        ),
        Command("play", "&Play or pause", "Keep stepping.", player.toggle, ("Space",), can_step),
        Command(
            "back",
            "&Back",
            "Go back one token.",
            player.back,
            ("Left", "PgUp"),
            lambda: has_steps() or player.waiting,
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
        None,
        Command(
            "model",
            "Choose a &model…",
            "Choose which model runs.",
            window.choose_model,
            ("Ctrl+Shift+M",),
        ),
    ]


def _view(window: "Window") -> list[Entry]:
    session = window.bench.session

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
        run = partial(window.set_theme, name)
        return Command(
            name,
            text,
            "Change the colours.",
            run,
            (),
            None,
            lambda: window.preferences.theme == name,
        )

    tabs = enumerate(TABS.items(), 1)
    return [
        *(choice(name, tip, "tab", tab, f"Ctrl+{number}") for number, (tab, (name, tip)) in tabs),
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
            "present",
            "&Presenter mode",
            "Full screen, with large type.",
            window.toggle_presenting,
            ("F11",),
            None,
            lambda: window.presenting,
        ),
        Command(
            "larger",
            "&Larger",
            "Scale everything up.",
            partial(window.zoom_by, 1),
            ("Ctrl++", "Ctrl+="),
        ),
        Command(
            "smaller",
            "&Smaller",
            "Scale everything down.",
            partial(window.zoom_by, -1),
            ("Ctrl+-",),
        ),
        None,
        *map(theme, get_args(ThemeName)),
    ]


def _help(window: "Window") -> list[Entry]:
    lessons = window.bench.lessons
    return [
        Command(
            "lesson",
            "Start the &lesson",
            "A guided tour. Your own work is kept.",
            partial(window.bench.documents.open_lesson, BUILT_IN),
            ("F1",),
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
        None,
        Command("about", "&About smolviz", "The version and the licences.", window.show_about),
    ]
