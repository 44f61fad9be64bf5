"""Bringing images, truths and masks into the session."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from peanoseg.core import Region
from peanoseg.core.internal import IMAGE_SUFFIXES
from peanoseg.resources import SAMPLES

from ...jobs.project import SUFFIX
from ...state.document import (
    Document,
    class_count,
    from_pixels,
    open_document,
    open_volume_or_planes,
    regrouped,
    with_part,
    with_region,
    with_size,
)
from ..drawing.qimages import from_qt
from ..hub import Hub
from ..widgets.locations import remember_file
from ..widgets.prompts import Chosen, ask_to_open
from .projects import OPENING, ProjectFiles

_PATTERNS = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in sorted(IMAGE_SUFFIXES))

Attach = Callable[[Document, Path | None], Document]


@dataclass
class Opener:
    """Reads in the background. The session changes only once reading has succeeded."""

    window: QWidget
    hub: Hub
    projects: ProjectFiles

    @property
    def busy(self) -> bool:
        """Whether something is being read."""
        return self.hub.tasks.busy(OPENING)

    def choose(self, title: str, then: Chosen) -> None:
        """Ask for an image file."""
        ask_to_open(self.window, title, f"Images ({_PATTERNS})", then)

    def choose_any(self) -> None:
        """Ask for an image or a project, and open it."""
        kinds = f"Images and projects (*{SUFFIX} {_PATTERNS})"
        ask_to_open(self.window, "Open", kinds, self.open_path)

    def open_path(self, path: Path) -> None:
        """Open a user's file, and remember it."""
        if path.suffix.lower() == SUFFIX:
            self.projects.open(path)
            return
        warning = ""

        def make() -> Document:
            nonlocal warning
            document, warning = open_volume_or_planes(path)
            return document

        def opened() -> None:
            remember_file(path)
            if warning:
                self.hub.error_reported.emit(warning)

        self.open("Opening", make, then=opened)

    def open_as(self, volume: bool) -> None:
        """Take the same planes as a volume, or apart."""
        self._amend(partial(regrouped, volume=volume, plane=self.hub.session.plane))

    def open_dataset(self, name: str) -> None:
        """Open another of the images in the same file."""
        if (document := self.hub.session.document) and (path := document.image.path):
            self.open("Opening", partial(open_document, path, dataset=name))

    def open_sample(self, name: str) -> None:
        """Open one of `SAMPLES` with its truth, and undo what another's advice had the user set."""
        sample, session = SAMPLES[name], self.hub.session

        def reset() -> None:
            session.settings = replace(session.settings, noise=None, lighting=None)

        self.open(
            "Opening", partial(open_document, sample.image, sample.truth), sample.classes, reset
        )

    def open_data(self, data: QMimeData | None) -> None:
        """Open what was dropped or pasted: a file, or else pixels."""
        files = [url.toLocalFile() for url in data.urls() if url.isLocalFile()] if data else []
        if files:
            self.open_path(Path(files[0]))
            if len(files) > 1:
                self.hub.status_reported.emit(
                    "Opened the first file. File ▸ Batch does a whole folder."
                )
        elif data and data.hasImage() and not (image := QImage(data.imageData())).isNull():
            self.open("Pasting", lambda: from_pixels("Pasted image", "pasted", *from_qt(image)))
        else:
            self.hub.error_reported.emit("there is no image to paste")

    def open(
        self,
        title: str,
        make: Callable[[], Document],
        classes: int | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Work on a new image. K becomes `classes`, or else that of a truth that comes with it."""

        def work(task: object) -> tuple[Document, int | None]:
            document = make()
            if classes is None and document.truth is not None:
                return document, class_count(document.truth)
            return document, classes

        def show(document: Document, classes: int | None) -> None:
            self.hub.runner.show(document)
            if classes is not None:
                self.hub.runner.set_classes(classes)
            then()
            self.hub.update()

        self.hub.start(
            title, OPENING, work, lambda r: self.projects.before_losing(partial(show, *r))
        )

    def choose_part(self, part: int, channels: Sequence[int] | None) -> None:
        """Go to another picture or volume of the file, or use other channels."""
        self._amend(partial(with_part, part=part, channels=channels))

    def set_size(self, text: str) -> None:
        """Take a pixel size that the user typed; no text goes back to the file's."""
        self._amend(partial(with_size, text=text))

    def set_region(self, region: Region | None) -> None:
        """Limit the work to a drawn shape, or no longer."""
        self._amend(partial(with_region, region=region))

    def attach(self, attach: Attach, path: Path | None) -> None:
        """Take on a truth or a mask with `with_truth` or `with_mask`; no `path` removes it."""
        self._amend(lambda document: attach(document, path))

    def _amend(self, change: Callable[[Document], Document]) -> None:
        if (document := self.hub.session.document) is not None:
            self.hub.start("Reading", OPENING, lambda task: change(document), self.hub.runner.show)
