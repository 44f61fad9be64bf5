"""The window: it puts the parts together, and remembers how they were arranged."""

from collections.abc import Iterable
from importlib.resources import files

from PySide6.QtCore import QByteArray, QPoint, QSettings, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import (
    QApplication,
    QGridLayout,
    QHBoxLayout,
    QMainWindow,
    QMenu,
    QSplitter,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from peanoseg.core.internal import MODELS

from ..state.saving import is_unsaved, is_worth_saving
from ..state.views import VIEWS
from .commands import Commands
from .compare.panel import ComparePanel
from .dialogs.renumbering import ask_about_renumbering
from .files.opener import Opener
from .files.projects import ProjectFiles
from .files.recovery import Recovery
from .hub import Hub
from .menus.dialog_menus import ExperimentMenu, HelpMenu
from .menus.edit_menu import EditMenu
from .menus.file_menu import FileMenu
from .menus.run_menu import RunMenu
from .menus.tool_menus import CorrectMenu, PaintMenu
from .menus.view_menu import ViewMenu
from .panes.alternative_strip import AlternativeStrip
from .panes.grid import PaneGrid
from .panes.view_bar import ViewBar
from .sidebar.column import Sidebar
from .status import Notice, StatusBar
from .welcome import Welcome
from .widgets.theme import ThemeSwitch

_FIRST_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    """The sidebar on the left; on the right the views, the panes and the comparison panel."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(files("peanoseg.resources") / "icon.svg")))
        self.setAcceptDrops(True)
        self._discarding = self._closing = False
        self.theme = ThemeSwitch(self, str(QSettings().value("theme", "")))
        self.hub = Hub(self)
        self.hub.changed.connect(self._refresh)  # First, so that the parts know if they show.
        self.projects = ProjectFiles(self, self.hub)
        self.recovery = Recovery(self, self.hub, self.projects)
        self.opener = Opener(self, self.hub, self.projects)
        self.commands = Commands(self.hub)
        self.grid, self.panel = PaneGrid(self.hub), ComparePanel(self.hub)
        self._add_menus()  # before the widgets whose buttons trigger their commands
        self.notice, self.status = Notice(self.hub), StatusBar(self.hub, self.commands)
        self.welcome = Welcome(self.commands, self.opener)
        self.sidebar = Sidebar(self.hub, self.commands, self.opener)
        self.views = ViewBar(self.hub, self.commands)
        self.alternatives = AlternativeStrip(self.hub, self.panel.is_open)
        self._lay_out()
        self._restore()
        self.panel.table.addActions(self.commands.of_run())
        self.grid.menu_wanted.connect(self._show_pane_menu)
        self.hub.region_drawn.connect(self.opener.set_region)
        self.hub.segmented.connect(self._check_class_numbers)
        self.theme.system_changed.connect(self.hub.update)
        self.hub.update()
        self.welcome.open.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        data = event.mimeData()
        if data.hasImage() or any(url.isLocalFile() for url in data.urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the source deleted.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.opener.open_data(event.mimeData())

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.hub.tasks.busy(None):
            event.ignore()
            self._closing = True
            self.hub.status_reported.emit("Closing once everything is saved")
        elif is_worth_saving(self.hub.session) and not self._discarding:
            event.ignore()
            self.projects.before_losing(self._close_anyway, everything=True)
        else:
            self.hub.tasks.cancel()
            self.recovery.end()
            self._store()

    def _store(self) -> None:
        settings = QSettings()
        settings.setValue("geometry", self.saveGeometry())
        settings.setValue("split", self._split.saveState())
        settings.setValue("panel", self.panel.is_open())
        settings.setValue("theme", self.theme.name)
        session = self.hub.session
        settings.setValue(
            "models", ",".join(n for n in session.models if not MODELS[n].needs_strokes)
        )
        settings.setValue("views", ",".join(session.display.views))
        settings.sync()

    def _close_anyway(self) -> None:
        self._discarding = True
        self._discarding = self.close()

    def _add_menus(self) -> None:
        hub, commands, opener = self.hub, self.commands, self.opener
        for menu in (
            FileMenu(self, hub, commands, opener),
            EditMenu(self, hub, commands, opener, self.grid),
            RunMenu(self, hub, commands),
            PaintMenu(self, hub, commands),
            CorrectMenu(self, hub, commands, opener, self.panel),
            ViewMenu(self, hub, commands, self.grid, self.panel, self.theme),
            ExperimentMenu(self, hub, commands, opener),
            HelpMenu(self, hub, commands),
        ):
            self.menuBar().addMenu(menu)

    def _lay_out(self) -> None:
        self._strips: dict[QWidget, QVBoxLayout] = {}
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.addWidget(self._beneath_notice(self.grid))
        self._split.addWidget(self.panel)
        self._split.setStretchFactor(0, 1)
        right = QVBoxLayout()
        right.addWidget(self.views)
        right.addWidget(self._split, 1)
        right.addWidget(self.alternatives)
        self._workspace = QWidget()
        workspace = QHBoxLayout(self._workspace)
        workspace.addWidget(self.sidebar)
        workspace.addLayout(right, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(self._beneath_notice(self.welcome))
        self._pages.addWidget(self._workspace)
        self._strips[self.welcome].addWidget(self.notice)
        self.setCentralWidget(self._pages)
        for layout in (right, workspace):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        self.setStatusBar(self.status)

    def _beneath_notice(self, widget: QWidget) -> QWidget:
        """The notice floats, so that nothing moves from under the pointer, but over no table."""
        holder, strip = QWidget(), self._strips.setdefault(widget, QVBoxLayout())
        strip.setContentsMargins(16, 0, 16, 32)
        strip.addStretch(1)
        whole = QGridLayout(holder)
        whole.setContentsMargins(0, 0, 0, 0)
        whole.addWidget(widget, 0, 0)
        whole.addLayout(strip, 0, 0)
        return holder

    def _restore(self) -> None:
        settings = QSettings()
        room = self.screen().availableSize()
        self.resize(_FIRST_SIZE.boundedTo(room * 0.9))
        if room.height() <= _FIRST_SIZE.height():
            self.setWindowState(Qt.WindowState.WindowMaximized)
        for name, restore in (
            ("geometry", self.restoreGeometry),
            ("split", self._split.restoreState),
        ):
            if isinstance(state := settings.value(name), QByteArray):
                restore(state)
        session = self.hub.session
        session.models = _stored_names("models", MODELS) or session.models
        session.display.views = _stored_names("views", VIEWS) or session.display.views
        self.panel.setVisible(bool(settings.value("panel", False, bool)))

    def _check_class_numbers(self) -> None:
        ask_about_renumbering(self, self.hub)

    def _show_pane_menu(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self.commands["Enlarge Pane"], self.commands["Copy Picture"]])
        if self.grid.current.content.run is not None:
            menu.addSeparator()
            menu.addActions(self.commands.of_run())
        menu.popup(place)

    def _refresh(self) -> None:
        session = self.hub.session
        names = [
            session.saved.project_path and session.saved.project_path.name,
            session.document and session.document.title,
        ]
        name = "".join(f"{each} – " for each in names if each)
        mark = "• " if is_unsaved(session) else ""
        self.setWindowTitle(f"{mark}{name}peanoseg")
        if session.document is not None and self._pages.currentWidget() is not self._workspace:
            self._strips[self.grid].addWidget(self.notice)
            self._pages.setCurrentWidget(self._workspace)
            self.sidebar.segment.setFocus()
        if self._closing and not self.hub.tasks.busy(None):
            self._closing = False
            # If saving failed or raised a question, the user must get to see that.
            if self.notice.isHidden() and QApplication.activeModalWidget() is None:
                self.close()


def _stored_names(key: str, known: Iterable[str]) -> set[str]:
    return set(str(QSettings().value(key, "")).split(",")).intersection(known)
