"""Undo and the clipboard."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QWidget

from ..commands import Commands
from ..files.clipboard import copy_as_text, copy_picture
from ..files.opener import Opener
from ..hub import Hub
from ..panes.grid import PaneGrid
from .menu import Menu

Key = QKeySequence.StandardKey


class EditMenu(Menu):
    def __init__(
        self, window: QWidget, hub: Hub, commands: Commands, opener: Opener, grid: PaneGrid
    ) -> None:
        super().__init__("&Edit", window, hub, commands)

        def copy_run(python: bool) -> None:
            copy_as_text(window, hub, self._selected, python)

        self.add("&Undo", hub.undo, Key.Undo, hub.session.to_undo)
        self.add("&Redo", hub.redo, "Ctrl+Shift+Z; Ctrl+Y", hub.session.to_redo)
        self.addSeparator()
        self.add(
            "&Copy Picture",
            lambda: copy_picture(hub, grid.current.content),
            Key.Copy,
            self._has_image,
        )
        clipboard = QApplication.clipboard()
        self.add("&Paste Image", lambda: opener.open_data(clipboard.mimeData()), Key.Paste)
        self.addSeparator()
        hint = "Text that repeats the selected run"
        for text, python in (("Copy as Co&mmand", False), ("Copy as P&ython", True)):
            self.add(text, partial(copy_run, python), when=self._has_run, hint=hint)
