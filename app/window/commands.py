"""Actions that know when they apply. Menus, shortcuts and buttons all trigger these."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from .hub import Hub
from .widgets.controls import tip

Keys = str | QKeySequence.StandardKey
Condition = Callable[[], object]


@dataclass
class _Command:
    action: QAction
    enabled: Condition | None
    checked: Condition | None


class Commands:
    """Every action, by its text without the marks for menus: `commands["Export"]`."""

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._commands: dict[str, _Command] = {}
        hub.changed.connect(self._refresh)
        hub.progressed.connect(lambda: self._refresh("Cancel"))  # work may begin as the view moves

    def __getitem__(self, name: str) -> QAction:
        return self._commands[name].action

    def of_run(self) -> list[QAction]:
        """Those that act on the selected run, for context menus."""
        names = ("Save Model", "Batch", "Copy as Command", "Copy as Python", "Remove Run")
        return [self[name] for name in names]

    def add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        keys: Keys = "",
        when: Condition | None = None,
        *,
        checked: Condition | None = None,
        hint: str = "",
    ) -> QAction:
        """Put a command in `menu`. Several `keys` are separated by "; "."""
        name = text.replace("&", "").removesuffix("…")
        action = menu.addAction(text)
        action.setShortcuts(
            QKeySequence.listFromString(keys)
            if isinstance(keys, str)
            else QKeySequence.keyBindings(keys)
        )
        action.setCheckable(checked is not None)
        action.setIconText(text.replace("&", ""))
        action.setStatusTip(hint)
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(tip((hint or name) + (f" ({shortcut})" if shortcut else "")))

        def trigger() -> None:
            run()
            self._hub.update()

        action.triggered.connect(trigger)
        self._commands[name] = _Command(action, when, checked)
        return action

    def _refresh(self, *names: str) -> None:
        for command in map(self._commands.__getitem__, names or self._commands):
            if command.enabled is not None:
                command.action.setEnabled(bool(command.enabled()))
            if command.checked is not None:
                command.action.setChecked(bool(command.checked()))
