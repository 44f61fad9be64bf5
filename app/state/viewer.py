"""Reads and labels what is in view of an image that is too large to hold."""

import time
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from typing import Any

from peanoseg.core.internal import Box, box_of, working

from .patches import Patches
from .session import Session
from .tasks import Task, Tasks
from .views import VIEWS

_VIEWING = "viewing"
_TURN = 0.3  # seconds, after which it looks again at what is in view


@dataclass
class Viewer:
    """The image comes first, and then the runs by turns, from the middle outwards."""

    session: Session
    tasks: Tasks
    _begun: object = None

    def update(self) -> None:
        """Go on, unless the same was tried and cancelled: that waits until the view changes."""
        session = self.session
        if session.document is None or not session.document.vast or self.tasks.busy(_VIEWING):
            return
        image = session.document.image
        names = {"labels", *(VIEWS[view].needs for view in session.display.views)}
        names |= session.display.views & {"auxiliary", "weakening"}
        runs = [run for run in session.own_runs if run.shown and not session.lags(run)]
        runs = [run for run in runs if run.document.vast and session.fits_panes(run)]
        maps = [
            getattr(run.result, name)
            for run in runs
            for name in sorted(names)
            if run.result.has(name)
        ]
        unread = self._lacking([image.pixels, image.valid])
        wanted = unread or self._lacking(maps)

        def work(task: Task) -> None:
            started = time.monotonic()
            with working(lambda _: task.check(), None):
                for patches, box in wanted:
                    task.post(partial(patches.add, box), patches.fetch(box))
                    if time.monotonic() > started + _TURN:
                        break

        if wanted and wanted != self._begun:
            self._begun = wanted
            title = f"{'Reading' if unread else 'Labelling'} what is in view"
            self.tasks.start(title, _VIEWING, work, lambda _: setattr(self, "_begun", None))

    def _lacking(self, arrays: list[Any]) -> list[tuple[Patches, Box]]:
        shape = (1, *self.session.sections.shape)[-3:]
        boxes = [box_of((0, *each.crop())[-3:], shape) for each in self.session.sections.all()]
        lists = [
            [(each.read, patch) for box in boxes for patch in each.read.lacking(box)]
            for each in arrays
        ]
        return [each for each in chain(*zip_longest(*lists)) if each]
