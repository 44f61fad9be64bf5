"""Painted pixels, with undo and redo."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count

import numpy as np

from peanoseg.core import Strokes
from peanoseg.core.internal import NO_LABEL, Array, Labels

from ..jobs import Stack
from .camera import Point
from .cross_sections import CrossSection

SERIALS = count(1)
"""Numbers every change that can be undone, whatever it is a change of."""


@dataclass(frozen=True, eq=False)
class Change:
    """One step of undo: the flat indices of some pixels, and their marks before and after."""

    indices: Array
    before: Labels
    after: Labels
    serial: int = field(default_factory=SERIALS.__next__)


History = tuple[Change, ...]
"""The changes that made some strokes. It is immutable, so workers and results can hold on to it."""

Histories = dict[int, History]
"""Those of each painted part of a file."""


class Painting:
    """What is painted on one picture or volume: a class, `IGNORED` or `NO_LABEL` on each pixel."""

    def __init__(self, shape: tuple[int, ...], history: History = ()) -> None:
        self.shape = shape
        self.history = history
        self._undone: list[Change] = []
        self._under_way: list[Change] = []
        self._painted = 0
        for change in history:
            self._put(change.indices, change.before, change.after)

    @cached_property
    def marks(self) -> Labels:
        """Made when first needed since most images are never painted."""
        return np.full(self.shape, NO_LABEL, np.uint8)

    @property
    def empty(self) -> bool:
        """Whether no pixel is marked."""
        return self._painted == 0

    @property
    def content(self) -> History:
        """The history, or nothing if its changes cancel out."""
        return () if self.empty else self.history

    @property
    def drawing(self) -> bool:
        """Whether a stroke is under way."""
        return bool(self._under_way)

    @property
    def undo_serial(self) -> int:
        """The serial number of the change that `undo` would take back; 0 if there is none."""
        return self.history[-1].serial if self.history else 0

    @property
    def redo_serial(self) -> int:
        """Likewise for `redo`."""
        return self._undone[-1].serial if self._undone else 0

    def draw(
        self, start: Point, end: Point, width: float, mark: int, section: CrossSection
    ) -> None:
        """Add a straight piece to the stroke under way, touching only the rectangle around it.

        The brush is round on the screen, whatever the shape of the section's pixels.
        """
        # Snapped to pixel centres, so that the finest brush marks just the pixel under it.
        first, last = np.floor([start, end]).astype(np.int64)
        scale = np.array(section.camera.scale, np.float32)
        reach = (width / 2 / scale).astype(np.int64)
        left, top = np.maximum(np.minimum(first, last) - reach, 0)
        right, bottom = np.clip(np.maximum(first, last) + reach + 1, 0, section.camera.shape[::-1])
        x = np.arange(left - first[0], right - first[0], dtype=np.float32) * scale[0]
        y = np.arange(top - first[1], bottom - first[1], dtype=np.float32)[:, None] * scale[1]
        run, rise = map(float, (last - first) * scale)
        along = ((x * run + y * rise) / max(1e-9, run**2 + rise**2)).clip(0, 1)
        # A line must not fall between planes that are thicker than the brush.
        half = np.maximum(width, scale) / 2
        covered = ((x - along * run) / half[0]) ** 2 + ((y - along * rise) / half[1]) ** 2 <= 1
        rows, columns = np.nonzero(covered)
        indices = np.ravel_multi_index(section.place(rows + top, columns + left), self.shape)
        indices = np.sort(indices[self.marks.take(indices) != mark])
        self._mark(indices, np.full(len(indices), mark, np.uint8))

    def lift(self) -> bool:
        """End the stroke under way as one change, and say whether it changed anything."""
        pieces, self._under_way = self._under_way, []
        if not pieces:
            return False
        fields = zip(*((piece.indices, piece.before, piece.after) for piece in pieces), strict=True)
        indices, before, after = map(np.concatenate, fields)
        self.history += (Change(indices, before, after),)
        self._undone.clear()
        return True

    def replace(self, marks: Labels | int) -> None:
        """Take on other marks, or one mark everywhere, as one change."""
        self.lift()
        indices = np.flatnonzero(self.marks != marks)
        after = np.broadcast_to(np.asarray(marks, np.uint8), self.shape).flat[indices]
        self._mark(indices, after)
        self.lift()

    def fill(self, indices: Array, mark: int) -> None:
        """Put one mark on some flat indices, as one change."""
        self.lift()
        self._mark(indices, np.full(len(indices), mark, np.uint8))
        self.lift()

    def undo(self) -> None:
        """Take back the last change."""
        self.lift()
        if self.history:
            self.history, change = self.history[:-1], self.history[-1]
            self._put(change.indices, change.after, change.before)
            self._undone.append(change)

    def redo(self) -> None:
        """Make the last undone change again."""
        self.lift()
        if self._undone:
            change = self._undone.pop()
            self._put(change.indices, change.before, change.after)
            self.history += (change,)

    def _mark(self, indices: Array, after: Labels) -> None:
        if len(indices):
            change = Change(indices, self.marks.take(indices), after)
            self._put(indices, change.before, after)
            self._under_way.append(change)

    def _put(self, indices: Array, old: Labels, new: Labels) -> None:
        self.marks.put(indices, new)
        self._painted += int(np.count_nonzero(new != NO_LABEL) - np.count_nonzero(old != NO_LABEL))


def regroup(paintings: dict[int, Painting], before: int, after: int) -> dict[int, Painting]:
    """The same marks on parts of `after` planes each, where each had `before`."""
    marks: dict[int, Labels] = {}
    for part, painting in paintings.items():
        frame = painting.shape[-2:]
        for plane, own in enumerate(painting.marks.reshape(-1, *frame), part * before):
            if (own != NO_LABEL).any():
                new = marks.setdefault(plane // after, np.full((after, *frame), NO_LABEL, np.uint8))
                new[plane % after] = own
    found = {
        part: Painting(each.shape if after > 1 else each.shape[1:]) for part, each in marks.items()
    }
    for part, painting in found.items():
        painting.replace(marks[part].reshape(painting.shape))
    return found


def strokes_of(history: History, shape: tuple[int, ...]) -> Strokes:
    """What `history` leaves painted, in a new array."""
    marks = np.full(shape, NO_LABEL, np.uint8)
    for change in history:
        marks.put(change.indices, change.after)
    return Strokes(marks)


def painted_by(history: History) -> tuple[Array, Labels]:
    """The flat indices that `history` leaves painted, and their marks."""
    indices = np.concatenate([change.indices for change in history])[::-1]
    marks = np.concatenate([change.after for change in history])[::-1]
    indices, latest = np.unique(indices, return_index=True)
    painted = marks[latest] != NO_LABEL
    return indices[painted], marks[latest][painted]


def classes_in(history: History) -> int:
    """The least K that covers every class that `history` leaves painted."""
    return Strokes(painted_by(history)[1]).classes


def histories_of(paintings: dict[int, Painting]) -> Histories:
    """Those of the parts on which something is painted."""
    return {part: each.content for part, each in paintings.items() if each.content}


def stack_with(stack: Stack, histories: Histories) -> Stack:
    """The file with these strokes on its parts."""
    return replace(stack, strokes={at: partial(strokes_of, each) for at, each in histories.items()})
