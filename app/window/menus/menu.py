"""What the menus share."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from ...state.document import Document
from ...state.runs import Run
from ..commands import Commands
from ..hub import Hub


class Menu(QMenu):
    """`add` is `Commands.add` for this menu."""

    def __init__(self, title: str, window: QWidget, hub: Hub, commands: Commands) -> None:
        super().__init__(title, window)
        self._hub, self._session = hub, hub.session
        self.add = partial(commands.add, self)

    def _has_image(self) -> bool:
        return self._session.document is not None

    def _has_run(self) -> bool:
        return self._session.selected is not None

    @property
    def _document(self) -> Document:
        """For commands that are enabled only with an image."""
        assert self._session.document is not None
        return self._session.document

    @property
    def _selected(self) -> Run:
        """For commands that are enabled only with a run."""
        assert self._session.selected is not None
        return self._session.selected
