"""From a session to a project."""

from dataclasses import replace
from pathlib import Path

from peanoseg.core.internal import Array

from ..jobs.project import (
    Link,
    Manifest,
    Marks,
    Project,
    StoredImage,
    StoredRun,
    stamp_of,
    write_project,
)
from .document import Document
from .painting import Histories, History, painted_by
from .runs import Run
from .saving import files_in_use, work_of
from .session import Session


class Snapshot:
    """The work as it stands, taken on the window's thread, to be written on another."""

    def __init__(self, session: Session) -> None:
        assert session.document is not None
        self.work, self._inputs = work_of(session), files_in_use(session, project=False)
        self._document = session.document
        self._strokes, self._edits = session.strokes, session.edits
        self._runs = [replace(run, edits=session.edits_for(run)) for run in session.runs]
        self._shapes = {part: each.shape for part, each in session.paintings.items()}
        self._arrays: dict[str, Array] = {}
        self._marks: dict[History, Marks] = {}
        self._manifest = Manifest(
            images=(),
            runs=(),
            selected=session.runs.index(session.selected) if session.selected else None,
            strokes=(),
            touch_ups=(),
            steps=session.steps.now,
            settings=session.settings,
            legend=session.legend,
            models=tuple(sorted(session.models)),
            views=tuple(sorted(session.display.views)),
            levels=session.display.levels,
            position=session.sections.position,
        )

    def write(self, path: Path) -> None:
        """Runs of one image share its entry."""
        documents = {_identity(self._document): self._document}
        for run in self._runs:
            documents.setdefault(_identity(run.document), run.document)
        sources = [document.source for document in documents.values()]
        models = {f"models/{at}.json": run.result.model for at, run in enumerate(self._runs)}
        manifest = replace(
            self._manifest,
            images=tuple(
                self._image(each, sources.index(each.source), path) for each in documents.values()
            ),
            runs=tuple(
                self._run(run, list(documents).index(_identity(run.document)), name)
                for name, run in zip(models, self._runs, strict=True)
            ),
            strokes=self._painted(self._strokes, self._document),
            touch_ups=self._painted(self._edits.touch_ups, self._document),
        )
        write_project(Project(manifest, models, self._arrays), path, self._inputs)

    def _image(self, document: Document, source: int, project: Path) -> StoredImage:
        image, dataset = document.image, document.reading.get("dataset")
        dataset = None if dataset is None else str(dataset)
        paths, arrays = {"mask": document.mask_path}, {}
        if image.path is None:
            arrays = {
                "pixels": image.pixels,
                "valid": image.valid,
                "truth": document.truth,
                "delta": document.delta,
            }
        else:
            paths["truth"] = document.truth_path
        files = {kind: Link.to(path, project, None, True) for kind, path in paths.items() if path}
        if image.path is not None:
            intact = stamp_of(image.path) == document.stamp
            files["image"] = Link.to(image.path, project, dataset, intact)
        return StoredImage(
            document.title,
            document.stem,
            source,
            files,
            {kind: self._name(array) for kind, array in arrays.items() if array is not None},
            dataset,
            document.part,
            document.channels,
            document.typed_size,
            document.as_volume,
            document.region,
        )

    def _run(self, run: Run, image: int, model: str) -> StoredRun:
        return StoredRun(
            image,
            model,
            self._painted(run.strokes, run.document),
            self._painted(run.edits.touch_ups, run.document),
            run.with_guess(run.edits.steps),
            run.seconds,
            run.applied,
            run.kept,
            run.shown,
            run.decoded_counts(),
        )

    def _painted(self, histories: Histories, document: Document) -> tuple[Marks, ...]:
        """Equal strokes are stored once, by which a run is later known to be up to date."""
        own = document.source is self._document.source and document.depth == self._document.depth
        for part, history in histories.items():
            if history not in self._marks:
                shape = self._shapes.get(part, document.shape) if own else document.shape
                self._marks[history] = Marks(part, shape, *map(self._name, painted_by(history)))
        return tuple(self._marks[history] for history in histories.values())

    def _name(self, array: Array) -> str:
        self._arrays[name := f"arrays/{len(self._arrays)}.npy"] = array
        return name


def _identity(document: Document) -> object:
    return document.source, document.part, document.choices
