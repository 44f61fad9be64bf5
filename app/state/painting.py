"""Painted pixels, with undo and redo."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import count

import numpy as np

from peanoseg.core import Strokes
from peanoseg.core.internal import NO_LABEL, Array, Labels

from ..jobs import Stack
from .camera import Point
from .sections import Section

SERIALS = count()
"""Numbers every change that can be undone, whatever it is a change of."""


@dataclass(frozen=True, eq=False)
class Edit:
    """One undoable change: the flat indices of some pixels, and their marks before and after."""

    places: Array
    before: Labels
    after: Labels
    serial: int = field(default_factory=SERIALS.__next__)


History = tuple[Edit, ...]
"""The edits that made some strokes. It never changes, so workers and results can hold on to it."""

Histories = dict[int, History]
"""Those of each painted part of a file."""


class Painting:
    """What is painted on one picture or volume: a class, `IGNORED` or `NO_LABEL` on each pixel."""

    def __init__(self, shape: tuple[int, ...], history: History = ()) -> None:
        self.shape = shape
        self.history = history
        self._undone: list[Edit] = []
        self._under_way: list[Edit] = []
        self._painted = 0
        for edit in history:
            self._put(edit.places, edit.before, edit.after)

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
        """The history, or nothing if its edits cancel out."""
        return () if self.empty else self.history

    @property
    def drawing(self) -> bool:
        """Whether a stroke is under way."""
        return bool(self._under_way)

    @property
    def done(self) -> list[int]:
        """The serial number of the edit that `undo` would take back, if there is one."""
        return [edit.serial for edit in self.history[-1:]]

    @property
    def undone(self) -> list[int]:
        """Likewise for `redo`."""
        return [edit.serial for edit in self._undone[-1:]]

    def draw(self, start: Point, end: Point, width: float, mark: int, section: Section) -> None:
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
        places = np.ravel_multi_index(section.place(rows + top, columns + left), self.shape)
        places = np.sort(places[self.marks.take(places) != mark])
        self._change(places, np.full(len(places), mark, np.uint8))

    def lift(self) -> bool:
        """End the stroke under way as one edit, and say whether it changed anything."""
        pieces, self._under_way = self._under_way, []
        if not pieces:
            return False
        fields = zip(*((piece.places, piece.before, piece.after) for piece in pieces), strict=True)
        places, before, after = map(np.concatenate, fields)
        self.history += (Edit(places, before, after),)
        self._undone.clear()
        return True

    def replace(self, marks: Labels | int) -> None:
        """Take on other marks, or one mark everywhere, as one edit."""
        self.lift()
        places = np.flatnonzero(self.marks != marks)
        after = np.broadcast_to(np.asarray(marks, np.uint8), self.shape).flat[places]
        self._change(places, after)
        self.lift()

    def fill(self, places: Array, mark: int) -> None:
        """Put one mark on some flat places, as one edit."""
        self.lift()
        self._change(places, np.full(len(places), mark, np.uint8))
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


def regroup(paintings: dict[int, Painting], before: int, after: int) -> dict[int, Painting]:
    """The same marks on parts of `after` planes each, where each had `before`."""
    marks: dict[int, Labels] = {}
    for part, painting in paintings.items():
        frame = painting.shape[-2:]
        for plane, own in enumerate(painting.marks.reshape(-1, *frame), part * before):
            if (own != NO_LABEL).any():
                new = marks.setdefault(plane // after, np.full((after, *frame), NO_LABEL, np.uint8))
                new[plane % after] = own
    found = {part: Painting(each.shape[after == 1 :]) for part, each in marks.items()}
    for part, painting in found.items():
        painting.replace(marks[part].reshape(painting.shape))
    return found


def strokes_of(history: History, shape: tuple[int, ...]) -> Strokes:
    """What `history` leaves painted, in a new array."""
    marks = np.full(shape, NO_LABEL, np.uint8)
    for edit in history:
        marks.put(edit.places, edit.after)
    return Strokes(marks)


def painted_by(history: History) -> tuple[Array, Labels]:
    """The flat places that `history` leaves painted, and their marks."""
    places, marks = (
        np.concatenate([getattr(e, name) for e in history])[::-1] for name in ("places", "after")
    )
    places, last = np.unique(places, return_index=True)
    return places[kept := marks[last] != NO_LABEL], marks[last][kept]


def classes_in(history: History) -> int:
    """The least K that covers every class that `history` leaves painted."""
    return Strokes(painted_by(history)[1]).classes


def histories_of(paintings: dict[int, Painting]) -> Histories:
    """Those of the parts on which something is painted."""
    return {part: each.content for part, each in paintings.items() if each.content}


def stack_with(stack: Stack, histories: Histories) -> Stack:
    """The file with these strokes on its parts."""
    return replace(stack, strokes={at: partial(strokes_of, each) for at, each in histories.items()})
