"""What all widgets share: the session, the background work, and the signals to look again."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from ..jobs import explain
from ..state.alternatives import AlternativeSearch
from ..state.kernels import Kernels
from ..state.panes import pane_contents
from ..state.postprocessing import PostProcessor
from ..state.runner import Runner
from ..state.saving import forget_file
from ..state.session import Session
from ..state.tasks import T, Task, Tasks
from ..state.tile_loader import TileLoader


class Hub(QObject):
    """Whoever changes the session calls `update`, and each widget then reads what it shows.

    Attributes:
        changed: Anything may have changed.
        moved: Only the camera has. Like the next two, it comes many times a second.
        painted: Only the stroke under way has.
        pointed: Only the crosshair has.
        progressed: Comes regularly while tasks run.
        began: The user has started something that makes old messages stale.
        segmented: The runs that were asked for have all ended.
        error_reported: For the notice over the panes.
        status_reported: For the status bar.
        part_wanted: Asks for the picture or volume so many steps on, and whether in time.
        region_drawn: Asks to limit the work to a `Region`.
    """

    changed = Signal()
    moved = Signal()
    painted = Signal()
    pointed = Signal()
    progressed = Signal()
    began = Signal()
    segmented = Signal()
    error_reported = Signal(str)
    status_reported = Signal(str)
    part_wanted = Signal(int, bool)
    region_drawn = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.session = Session()
        self.tasks = Tasks(self.error_reported.emit)
        self.kernels = Kernels()
        self.alternatives = AlternativeSearch(self.session, self.tasks)
        self.runner = Runner(
            self.session,
            self.tasks,
            self.kernels,
            self.alternatives,
            self.error_reported.emit,
            self.segmented.emit,
        )
        self.postprocessor = PostProcessor(self.session, self.tasks, self.runner.measure)
        self.tile_loader = TileLoader(self.session, self.tasks)
        self.moved.connect(self._follow_view)
        self._clock = QTimer(self, interval=20)
        self._clock.timeout.connect(self._tick)

    def update(self) -> None:
        """Show the session as it now is, and watch over any task that was started."""
        self.session.track_edited_classes()
        self.runner.forget_abandoned()
        self.runner.follow()
        self.postprocessor.update()
        self.runner.complete_maps()
        self.alternatives.update()
        self.watch()
        self.changed.emit()

    def watch(self) -> None:
        """Look in on the tasks for as long as there are any."""
        if self.tasks.idle:
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()

    def start(
        self,
        title: str,
        lane: str | None,
        work: Callable[[Task], T],
        then: Callable[[T], object],
    ) -> None:
        """Start a task that the user asked for; see `Tasks.start`."""
        self.began.emit()
        self.tasks.start(title, lane, work, then)
        self.update()

    def save(
        self, path: Path, write: Callable[[Path], object], then: Callable[[Path], object]
    ) -> None:
        """Call `write(path)` in the background and, only if that succeeds, `then(path)`."""

        def saved(outcome: object) -> None:
            forget_file(self.session, path)
            self.status_reported.emit(f"Saved {path}")
            then(path)

        self.start("Saving", None, lambda task: write(path), saved)

    def segment(self) -> None:
        """Run the ticked models."""
        self.began.emit()
        display = self.session.display
        if not any(
            pane.run for pane in pane_contents(self.session) if pane.title == display.enlarged
        ):
            display.enlarged = None  # or the results would arrive unseen
        self.runner.segment()

    def step(self, steps: int, in_time: bool = False) -> None:
        """Go through the planes of the section that is pointed at, or else through the file."""
        sections = self.session.sections
        if sections.position and not in_time:
            axis = self.session.pointed.normal
            sections.go_to(axis, sections.position[axis] + steps)
            self.moved.emit()
        elif steps:
            self.part_wanted.emit(steps, in_time)

    def cancel(self) -> None:
        """Give up all work but saving. Its threads wind down unseen."""
        self.tasks.cancel()
        self.status_reported.emit("Cancelled")

    def strokes_changed(self) -> None:
        """As `update`, after a stroke, an undo or the like."""
        if self.session.brush.live:
            self.began.emit()
            self.runner.follow_strokes()
        self.update()

    def undo(self) -> None:
        """Take back the last stroke, touch-up or step."""
        if (history := self.session.to_undo()) is not None:
            history.undo()
            if history is self.session.painting:
                self.strokes_changed()

    def redo(self) -> None:
        """Make the last one that was undone again."""
        if (history := self.session.to_redo()) is not None:
            history.redo()
            if history is self.session.painting:
                self.strokes_changed()

    def fail(self, error: BaseException) -> None:
        """Show an error that nothing caught, in place of a traceback."""
        self.error_reported.emit(explain(error))

    def shut_down(self, patience: float) -> bool:
        """Stop all work but saving, and say whether it ended within `patience` seconds."""
        self._clock.stop()
        self.kernels.stop()
        return self.tasks.stop(patience) and not self.kernels.preparing

    def _follow_view(self) -> None:
        """Every `update` ends in `moved` too, once the panes have their places."""
        self.tile_loader.update()
        self.watch()

    def _tick(self) -> None:
        if self.tasks.deliver():
            self.update()
        self.progressed.emit()
