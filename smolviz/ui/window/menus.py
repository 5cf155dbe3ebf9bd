"""The menu bar, made from the list of commands."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from smolviz.ui.widgets.number_field import NumberField
from smolviz.ui.widgets.text import tooltip
from smolviz.ui.window.commands import Command, Entry


class Menus:
    """An action for each command, kept enabled and ticked as the command says."""

    def __init__(
        self,
        window: QMainWindow,
        entries: Mapping[str, Sequence[Entry]],
        lists: Mapping[str, Callable[[QMenu], None]],
    ) -> None:
        self.actions: dict[str, QAction] = {}
        self._commands: list[Command] = []
        self._window = window
        for title, listed in entries.items():
            menu = window.menuBar().addMenu(title)
            for entry in listed:
                if isinstance(entry, Command):
                    menu.addAction(self._action(entry))
                elif entry:
                    _fill_on_opening(menu.addMenu(entry), lists[entry])
                else:
                    menu.addSeparator()
        self.refresh()

    def _action(self, command: Command) -> QAction:
        def run() -> None:
            # Step and Save must act on the number that is showing.
            if isinstance(field := self._window.focusWidget(), NumberField):
                field.commit()
            try:
                command.run()
            finally:
                if command.checked:  # Qt has flipped the tick, whatever came of the command.
                    self.refresh()

        action = self.actions[command.key] = QAction(command.text, self._window)
        action.setShortcuts([QKeySequence(keys) for keys in command.shortcuts])
        keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tooltip(f"{command.tip} ({keys})" if keys else command.tip))
        action.setCheckable(command.checked is not None)
        action.triggered.connect(run)
        self._window.addAction(action)  # Shortcuts then work with the menu bar hidden.
        self._commands.append(command)
        return action

    def refresh(self) -> None:
        for command in self._commands:
            if command.enabled:
                self.actions[command.key].setEnabled(bool(command.enabled()))
            if command.checked:
                self.actions[command.key].setChecked(command.checked())


def _fill_on_opening(menu: QMenu, fill: Callable[[QMenu], None]) -> None:
    def refill() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        fill(menu)
        if menu.isEmpty():
            menu.addAction("Nothing yet").setEnabled(False)

    menu.aboutToShow.connect(refill)
