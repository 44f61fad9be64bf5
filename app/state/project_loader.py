"""From a project to a session. All but `install` is slow: call it from a worker."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from peanoseg.core import InputError
from peanoseg.core.internal import IGNORED, MAX_CLASSES, MODELS, NO_LABEL, ProgressCallback, portion

from ..jobs.project import Link, Marks, Project, StoredImage, StoredRun, checksum, trusting
from .document import (
    Document,
    from_pixels,
    open_document,
    with_mask,
    with_part,
    with_size,
    with_truth,
)
from .edits import Edits, StepHistory
from .painting import Change, Histories, History, Painting
from .runs import Run
from .saving import work_of
from .segmenting import segment_document
from .session import Session
from .views import VIEWS

_TOLERANCE = 0.004  # of all pixels, since processors round differently


class FileProblem(NamedTuple):
    """A project's "image", "mask" or "truth" that is `missing` from `path`, or else has changed.

    It is `needed` if it is the image on show.
    """

    kind: str
    link: Link
    path: Path
    missing: bool
    needed: bool


@dataclass
class ProjectLoader:
    """A project on its way in.

    Attributes:
        found: Where the user says that files now are, or None for those to do without.
        accepted: The files that the user takes although they have changed.
        losses: Why some runs could not be brought back as they were.
    """

    path: Path
    project: Project
    found: dict[Link, Path | None] = field(default_factory=dict)
    accepted: set[Path] = field(default_factory=set)
    losses: list[str] = field(default_factory=list)
    _documents: list[Document | None] = field(default_factory=list)
    _runs: list[Run | None] = field(default_factory=list)
    _histories: dict[Marks, History] = field(default_factory=dict)

    def next_problem(self) -> FileProblem | None:
        """The first file to ask about. Files that moved together are found together."""
        for number, image in enumerate(self.project.manifest.images):
            for kind, link in sorted(image.files.items()):
                if (path := self._path_of(link)) is None:
                    continue
                beside = (each.with_name(path.name) for each in self.found.values() if each)
                path = next((each for each in (path, *beside) if each.exists()), path)
                needed = (kind, number) == ("image", 0)
                if not path.exists():
                    return FileProblem(kind, link, path, True, needed)
                self.found[link], dataset = path, image.dataset if kind == "image" else None
                if path not in self.accepted and checksum(path, dataset) != link.sha256:
                    return FileProblem(kind, link, path, False, needed)
        return None

    def load(self, progress: ProgressCallback) -> None:
        """Read the images, and apply each run's model."""
        manifest, sources = self.project.manifest, dict[int, object]()
        with trusting(self.path):
            for image in manifest.images:
                document, source = self._document(image), sources.setdefault(image.source, object())
                self._documents.append(document and replace(document, source=source))
            for marks in (manifest.strokes, manifest.touch_ups):
                self._painted(marks, self._documents[0])
            for at, run in enumerate(manifest.runs):
                share = portion(progress, at / len(manifest.runs), (at + 1) / len(manifest.runs))
                self._runs.append(self._run(run, share))

    def install(self, session: Session) -> None:
        """Put what was loaded in the place of all the session's work."""
        manifest, document = self.project.manifest, self._documents[0]
        assert document is not None
        session.show(document)
        session.paintings, session.retouchings = (
            {each.part: Painting(each.shape, self._histories[each]) for each in marks}
            for marks in (manifest.strokes, manifest.touch_ups)
        )
        session.runs = [run for run in self._runs if run]
        selected = dict(enumerate(self._runs)).get(manifest.selected or 0)
        session.selected = selected or next(iter(session.runs), None)
        session.show(document)  # again, to take up the paintings of the part on show
        session.settings, session.legend = manifest.settings, manifest.legend
        session.brush.label, session.steps = 0, StepHistory(manifest.steps)
        session.models = {*manifest.models} & {*MODELS}
        session.display.views = {*manifest.views} & {*VIEWS}
        session.display.levels = manifest.levels
        for axis, place in enumerate(manifest.position[: len(session.sections.position)]):
            session.sections.go_to(axis, place)
        moved = any(path != link.seen_from(self.path) for link, path in self.found.items())
        session.saved.project_path = self.path
        session.saved.work = () if moved or self.accepted or self.losses else work_of(session)

    def _path_of(self, link: Link) -> Path | None:
        return self.found.get(link, link.seen_from(self.path))

    def _document(self, image: StoredImage) -> Document | None:
        paths = {kind: self._path_of(link) for kind, link in image.files.items()}
        arrays = {kind: self.project.arrays[name] for kind, name in image.arrays.items()}
        if "image" not in paths:
            document = from_pixels(image.title, image.stem, arrays["pixels"], arrays["valid"])
            document = replace(document, truth=arrays.get("truth"), delta=arrays.get("delta"))
        elif paths["image"] is None:
            return None
        else:
            document = open_document(
                paths["image"], dataset=image.dataset, as_volume=image.as_volume
            )
            if image.part or image.channels:
                document = with_part(document, image.part, image.channels)
            document = with_truth(document, paths.get("truth"))
        document = with_size(document, image.pixel_size) if image.pixel_size else document
        return with_mask(replace(document, region=image.region), paths.get("mask"))

    def _run(self, stored: StoredRun, progress: ProgressCallback) -> Run | None:
        if (document := self._documents[stored.image]) is None:
            return None
        model, steps = self.project.models[stored.model], stored.steps
        title = MODELS[model.settings.model].title
        strokes = self._painted(stored.strokes, document)
        try:
            result = segment_document(model, document, strokes, (), progress)
        except InputError as error:
            self.losses.append(f"the run of {title} is left out: {error}")
            return None
        run = Run(
            result, document, strokes, stored.seconds, stored.applied, {}, stored.kept, stored.shown
        )
        if _differ(run.decoded_counts(), stored.counts):
            self.losses.append(f"the labels of {title} are not those that it had when it was saved")
        if steps.guessed:
            run.guesses[steps.merged] = steps.of_class
            steps = replace(steps, of_class=None, guessed=False)
        edits = Edits(steps, self._painted(stored.touch_ups, document))
        run.result, run.edits = run.edited(edits, False), edits
        return run

    def _painted(self, stored: tuple[Marks, ...], document: Document | None) -> Histories:
        for each in stored:
            if document and each.part == document.part and each.shape != document.shape:
                raise InputError(
                    f"it was painted on an image of shape {each.shape}, "
                    f"but {document.title} has {document.shape}"
                )
            indices, marks = self.project.arrays[each.places], self.project.arrays[each.marks]
            inside = (indices >= 0) & (indices < math.prod(each.shape))
            if not (inside & ((marks < MAX_CLASSES) | (marks == IGNORED))).all():
                raise ValueError("its strokes are out of range")
            change = Change(
                indices.astype(np.intp),
                np.full(len(indices), NO_LABEL, np.uint8),
                marks.astype(np.uint8),
            )
            self._histories.setdefault(each, (change,))
        return {each.part: self._histories[each] for each in stored}


def _differ(counts: tuple[int, ...], stored: tuple[int, ...]) -> bool:
    """Whether two runs' class sizes differ by more than rounding. Either may be unknown."""
    if not (counts and stored):
        return False
    return bool(np.abs(np.subtract(counts, stored)).sum() > _TOLERANCE * sum(stored))
