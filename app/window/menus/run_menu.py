"""Segmenting, and what is done with a run and its model."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from ...state.run_status import stale_reason
from ..commands import Commands
from ..files.models import apply_saved_model, save_model_of
from ..hub import Hub
from .menu import Menu


class RunMenu(Menu):
    def __init__(self, window: QWidget, hub: Hub, commands: Commands) -> None:
        super().__init__("&Run", window, hub, commands)
        session, hint = hub.session, "Run the ticked models"
        self.add("&Segment", hub.segment, "Ctrl+Return; F5", self._has_image, hint=hint)
        self.add("&Cancel", hub.cancel, "Esc", lambda: hub.tasks.cancellable)
        self.addSeparator()
        self.add(
            "&Keep These Results",
            session.keep_all,
            "Ctrl+K",
            lambda: not all(run.kept for run in session.runs),
            hint="Keep them beside the next ones, to compare settings",
        )
        delete = QKeySequence.StandardKey.Delete
        self.add("&Remove Run", lambda: session.remove(self._selected), delete, self._has_run)
        self.addSeparator()
        self.add(
            "Save &Model…", lambda: save_model_of(window, hub, self._selected), when=self._has_run
        )
        self.add(
            "&Apply Saved Model…", partial(apply_saved_model, window, hub), when=self._has_image
        )
        self.add(
            "Apply Selected Run’s Model &Here",
            lambda: hub.runner.apply(self._selected.result.model, None),
            "Ctrl+Shift+Return",
            lambda: self._has_run() and stale_reason(session, self._selected),
            hint="Segment this image without fitting again",
        )
