"""What changes a run's labels without a new fit: touch-ups, and steps that can be undone."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from peanoseg.core import Steps, Strokes
from peanoseg.core.internal import NO_LABEL

from ..jobs import Stack
from .painting import SERIALS, Histories, strokes_of


@dataclass(frozen=True)
class Edits:
    """The steps, and the touch-ups on every part of a file."""

    steps: Steps = field(default_factory=Steps)
    touch_ups: Histories = field(default_factory=dict)

    @property
    def name_classes(self) -> bool:
        """Whether any hold a class number, which means another class once K has changed."""
        return bool(self.touch_ups or self.steps.merged) or self.steps.of_class is not None

    def marks(self, part: int, classes: int, shape: tuple[int, ...]) -> Strokes:
        """The touch-ups of one part, without those in classes that a run of so many lacks."""
        found = strokes_of(self.touch_ups[part], shape)
        found.marks[found.marks >= classes] = NO_LABEL
        return found

    def on(self, stack: Stack, classes: int) -> Stack:
        """The file with these edits for its results."""
        touch_ups = {part: partial(self.marks, part, classes) for part in self.touch_ups}
        return replace(stack, steps=self.steps, touch_ups=touch_ups)


class StepHistory:
    """The steps, with undo and redo like those of a `Painting`."""

    def __init__(self, first: Steps | None = None) -> None:
        self._done = [(0, first or Steps())]
        self._undone: list[tuple[int, Steps]] = []

    @property
    def now(self) -> Steps:
        """As they stand."""
        return self._done[-1][1]

    @property
    def undo_serial(self) -> int:
        """The serial number of the change that `undo` would take back; 0 if there is none."""
        return self._done[-1][0]

    @property
    def redo_serial(self) -> int:
        """Likewise for `redo`."""
        return self._undone[-1][0] if self._undone else 0

    def change(self, **fields: Any) -> None:
        """Set some of their fields."""
        if (steps := replace(self.now, **fields)) != self.now:
            self._done.append((next(SERIALS), steps))
            self._undone.clear()

    def undo(self) -> None:
        """Take back the last change."""
        self._undone.append(self._done.pop())

    def redo(self) -> None:
        """Make the last undone change again."""
        self._done.append(self._undone.pop())
