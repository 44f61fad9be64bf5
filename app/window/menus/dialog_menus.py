"""The menus whose every command opens a dialog."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from ..commands import Commands
from ..dialogs.about import show_about, show_gestures
from ..dialogs.experiments import NoiseDialog, SetDialog
from ..dialogs.guide import Guide
from ..files.opener import Opener
from ..hub import Hub
from ..widgets.prompts import show_dialog
from .menu import Menu


class ExperimentMenu(Menu):
    def __init__(self, window: QWidget, hub: Hub, commands: Commands, opener: Opener) -> None:
        super().__init__("E&xperiment", window, hub, commands)
        self.add(
            "Add &Noise…",
            lambda: show_dialog(NoiseDialog(window, opener, self._document)),
            when=self._has_image,
            hint="Make a noisy image from a clean map of classes, which becomes its truth",
        )
        hint = "One of the sets A and B of Boudaren et al., with its truth"
        self.add("&Sample a Set…", lambda: show_dialog(SetDialog(window, opener)), hint=hint)


class HelpMenu(Menu):
    def __init__(self, window: QWidget, hub: Hub, commands: Commands) -> None:
        super().__init__("&Help", window, hub, commands)
        self.add("&Guide", lambda: Guide(window).show(), QKeySequence.StandardKey.HelpContents)
        self.add("&Mouse and Keys", partial(show_gestures, window))
        self.add("&About peanoseg", partial(show_about, window))
