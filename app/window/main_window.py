"""The window: it puts the parts together, and remembers how they were arranged."""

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

from ..state.views import VIEWS
from .commands import Commands
from .compare.panel import ComparePanel
from .files.opener import Opener
from .files.projects import ProjectFiles
from .files.recovery import Recovery
from .files.reuse import Reuse
from .files.strokes import StrokeFiles
from .hub import Hub
from .menus import Menus
from .panes.alternative_strip import AlternativeStrip
from .panes.grid import PaneGrid
from .panes.view_bar import ViewBar
from .sidebar.column import Sidebar
from .status import Notice, StatusBar
from .welcome import Welcome
from .widgets.theme import THEMES, apply_theme

_FIRST_SIZE = QSize(1440, 900)


class MainWindow(QMainWindow):
    """The sidebar on the left; on the right the views, the panes and the comparison panel."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(files("peanoseg.resources") / "icon.svg")))
        self.setAcceptDrops(True)
        self._discarding = self._closing = False
        self._scheme = QApplication.styleHints().colorScheme()
        self.set_theme(str(QSettings().value("theme", "")))
        self.hub = Hub(self)
        self.hub.changed.connect(self._refresh)  # First, so that the parts know if they show.
        self.strokes = StrokeFiles(self, self.hub)
        self.projects = ProjectFiles(self, self.hub)
        self.recovery = Recovery(self, self.hub, self.projects)
        self.opener = Opener(self, self.hub, self.projects)
        self.hub.region_drawn.connect(self.opener.set_region)
        self.reuse = Reuse(self, self.hub, self.strokes)
        self.commands = Commands(self.hub)
        self.menus = Menus(self)
        self.notice, self.status = Notice(self.hub), StatusBar(self.hub, self.commands)
        self.welcome = Welcome(self.commands, self.opener)
        self.sidebar = Sidebar(self.hub, self.commands, self.opener)
        self.views, self.grid = ViewBar(self.hub, self.commands), PaneGrid(self.hub)
        self.alternatives = AlternativeStrip(self.hub, self.panel_wanted)
        self.panel = ComparePanel(self.hub, self.commands)
        self._lay_out()
        self._restore()
        self.grid.menu_wanted.connect(self._show_pane_menu)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.hub.update()
        self.welcome.open.setFocus()

    def set_theme(self, name: str) -> None:
        """Use one of `THEMES`; any other name stands for the first."""
        self.theme = name if name in THEMES else next(iter(THEMES))
        apply_theme(self, THEMES[self.theme], self._scheme)

    def panel_wanted(self) -> bool:
        """Whether the comparison panel is open."""
        return not self.panel.isHidden()

    def toggle_panel(self) -> None:
        """Open or close the comparison panel."""
        self.panel.setVisible(not self.panel_wanted())

    def count(self) -> None:
        """Show the selected run's objects, in a pane and in the table."""
        if self.hub.session.out_of_core:
            self.hub.error_reported.emit(
                'to count so large an image, tick "Table of objects" in Export'
            )
            return
        self.hub.session.display.views.add("objects")
        self.hub.postprocessor.try_again()
        self.panel.show()
        self.panel.tabs.setCurrentWidget(self.panel.objects)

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
        elif self.hub.session.worth_saving and not self._discarding:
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
        settings.setValue("panel", self.panel_wanted())
        settings.setValue("theme", self.theme)
        session = self.hub.session
        settings.setValue(
            "models", ",".join(n for n in session.models if not MODELS[n].needs_strokes)
        )
        settings.setValue("views", ",".join(session.display.views))
        settings.sync()

    def _close_anyway(self) -> None:
        self._discarding = True
        self._discarding = self.close()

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
        for name, ticked, known in (
            ("models", session.models, MODELS),
            ("views", session.display.views, VIEWS),
        ):
            if stored := {*str(settings.value(name, "")).split(",")} & {*known}:
                ticked.clear()
                ticked.update(stored)
        self.panel.setVisible(bool(settings.value("panel", False, bool)))

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        self._scheme = scheme
        self.set_theme(self.theme)
        self.hub.update()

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
            session.project_path and session.project_path.name,
            session.document and session.document.title,
        ]
        name = "".join(f"{each} – " for each in names if each)
        self.setWindowTitle(f"{'• ' * session.unsaved}{name}peanoseg")
        if session.document is not None and self._pages.currentWidget() is not self._workspace:
            self._strips[self.grid].addWidget(self.notice)
            self._pages.setCurrentWidget(self._workspace)
            self.sidebar.segment.setFocus()
        if self._closing and not self.hub.tasks.busy(None):
            self._closing = False
            # If saving failed or raised a question, the user must get to see that.
            if self.notice.isHidden() and QApplication.activeModalWidget() is None:
                self.close()
