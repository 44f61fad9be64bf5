"""Reads and labels what is in view of an image that is too large for memory."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from typing import Any

from peanoseg.core.internal import Box, box_of, working

from .run_status import covers_image
from .session import Session
from .tasks import Task, Tasks
from .tiles import TileCache
from .views import VIEWS

_VIEWING = "viewing"
_TURN = 0.3  # seconds, after which it looks again at what is in view


@dataclass
class TileLoader:
    """The image comes first, and then the runs by turns, from the middle outwards."""

    session: Session
    tasks: Tasks
    _unfinished: object = None

    def update(self) -> None:
        """Go on, unless the same was tried and cancelled: that waits until the view changes."""
        session = self.session
        if session.document is None or not session.document.out_of_core:
            return
        image, sections = session.document.image, session.sections
        names = {"labels", *(VIEWS[view].needs for view in session.display.views)}
        names |= session.display.views & {"auxiliary", "weakening"}
        runs = [run for run in session.runs if run.shown and covers_image(session, run)]
        runs = [run for run in runs if run.document.out_of_core]
        maps = [
            getattr(run.result, name)
            for run in runs
            for name in sorted(names)
            if run.result.has(name)
        ]
        boxes = [
            box_of((0, *each.crop())[-3:], (1, *sections.shape)[-3:]) for each in sections.all()
        ]
        last, self._unfinished = self._unfinished, (boxes, id(image.pixels), list(map(id, maps)))
        if self.tasks.busy(_VIEWING) or last == self._unfinished:
            return
        unread = _missing_tiles([image.pixels, image.valid], boxes)
        wanted = unread or _missing_tiles(maps, boxes)

        def work(task: Task) -> None:
            started = time.monotonic()
            with working(lambda _: task.check(), None):
                for tiles, box in wanted:
                    task.post(partial(tiles.add, box), tiles.fetch(box))
                    if time.monotonic() > started + _TURN:
                        break

        def done(outcome: None) -> None:
            self._unfinished = None

        if wanted:
            title = f"{'Reading' if unread else 'Labelling'} what is in view"
            self.tasks.start(title, _VIEWING, work, done)
        else:
            self._unfinished = None


def _missing_tiles(arrays: list[Any], boxes: list[Box]) -> list[tuple[TileCache, Box]]:
    lists = [
        [(each.read, tile) for box in boxes for tile in each.read.missing(box)] for each in arrays
    ]
    return [each for each in chain(*zip_longest(*lists)) if each]
