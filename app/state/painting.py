"""Painted pixels, with undo and redo."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from peanoseg.core import Strokes
from peanoseg.core.internal import NO_LABEL, Array, Labels

from .camera import Point


@dataclass(frozen=True, eq=False)
class Edit:
    """One undoable change: the flat indices of some pixels, and their marks before and after."""

    places: Array
    before: Labels
    after: Labels


History = tuple[Edit, ...]
"""The edits that made some strokes. It never changes, so workers and results can hold on to it."""


class Painting:
    """What is painted on one plane: a class, `IGNORED` or `NO_LABEL` for each pixel.

    `saved` is the history that the file `path` holds.
    """

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.history: History = ()
        self.saved: History = ()
        self.path: Path | None = None
        self._undone: list[Edit] = []
        self._under_way: list[Edit] = []
        self._painted = 0

    @cached_property
    def marks(self) -> Labels:
        """(H, W), made when first needed since most images are never painted."""
        return np.full(self.shape, NO_LABEL, np.uint8)

    @property
    def empty(self) -> bool:
        """Whether no pixel is marked."""
        return self._painted == 0

    @property
    def content(self) -> History:
        """The history, or nothing if its edits cancel out."""
        return () if self.empty else self.history

    @property
    def unsaved(self) -> bool:
        """Whether discarding the strokes would lose work."""
        return not self.empty and self.history != self.saved

    @property
    def drawing(self) -> bool:
        """Whether a stroke is under way."""
        return bool(self._under_way)

    @property
    def can_redo(self) -> bool:
        """Whether an undone edit is waiting."""
        return bool(self._undone)

    def draw(self, start: Point, end: Point, width: float, mark: int) -> None:
        """Add a straight piece to the stroke under way, touching only the rectangle around it."""
        # Snapped to pixel centres, so that the finest brush marks just the pixel under it.
        first, last = np.floor([start, end]).astype(np.int64)
        reach = int(width / 2)
        left, top = np.maximum(np.minimum(first, last) - reach, 0)
        right, bottom = np.clip(np.maximum(first, last) + reach + 1, 0, self.shape[::-1])
        x = np.arange(left - first[0], right - first[0], dtype=np.float32)
        y = np.arange(top - first[1], bottom - first[1], dtype=np.float32)[:, None]
        run, rise = map(float, last - first)
        along = ((x * run + y * rise) / max(1, run**2 + rise**2)).clip(0, 1)
        covered = (x - along * run) ** 2 + (y - along * rise) ** 2 <= (width / 2) ** 2
        rows, columns = np.nonzero(covered & (self.marks[top:bottom, left:right] != mark))
        places = (rows + top) * self.shape[1] + columns + left
        self._change(places, np.full(len(places), mark, np.uint8))

    def lift(self) -> bool:
        """End the stroke under way as one edit, and say whether it changed anything."""
        pieces, self._under_way = self._under_way, []
        if not pieces:
            return False
        fields = zip(*((piece.places, piece.before, piece.after) for piece in pieces), strict=True)
        self.history += (Edit(*map(np.concatenate, fields)),)
        self._undone.clear()
        return True

    def replace(self, marks: Labels | int) -> None:
        """Take on other marks, or one mark everywhere, as one edit."""
        self.lift()
        places = np.flatnonzero(self.marks != marks)
        after = np.broadcast_to(np.asarray(marks, np.uint8), self.shape).flat[places]
        self._change(places, after)
        self.lift()

    def undo(self) -> None:
        """Take back the last edit."""
        self.lift()
        if self.history:
            self.history, edit = self.history[:-1], self.history[-1]
            self._put(edit.places, edit.after, edit.before)
            self._undone.append(edit)

    def redo(self) -> None:
        """Make the last undone edit again."""
        self.lift()
        if self._undone:
            edit = self._undone.pop()
            self._put(edit.places, edit.before, edit.after)
            self.history += (edit,)

    def _change(self, places: Array, after: Labels) -> None:
        if len(places):
            edit = Edit(places, self.marks.take(places), after)
            self._put(places, edit.before, after)
            self._under_way.append(edit)

    def _put(self, places: Array, old: Labels, new: Labels) -> None:
        self.marks.put(places, new)
        self._painted += int(np.count_nonzero(new != NO_LABEL) - np.count_nonzero(old != NO_LABEL))


def strokes_of(history: History, shape: tuple[int, ...]) -> Strokes:
    """What `history` leaves painted, in a new array."""
    marks = np.full(shape, NO_LABEL, np.uint8)
    for edit in history:
        marks.put(edit.places, edit.after)
    return Strokes(marks)
