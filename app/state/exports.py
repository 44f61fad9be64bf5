"""Several runs' files, written together: names first checked, then each run exported."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from peanoseg.core import OUTPUTS, Legend, export, export_stack
from peanoseg.core.internal import (
    ProgressCallback,
    atomic_write,
    check_targets,
    output_paths,
    portion,
    remove_abandoned_drafts,
)

from .edits import Edits
from .painting import stack_with
from .runs import Run
from .tasks import Task


@dataclass(frozen=True)
class Export:
    """What the user asked to have written.

    Attributes:
        runs: By name. With several, each name goes into its files' names.
        outputs: Names from `OUTPUTS`.
        figure: Gives the PNG of the comparison figure, if that is wanted.
        whole: Whether every part of the file is segmented with each run's model, or only its own.
        truths: By name, the file of each run's truth.
        edits: By name, those that each run is to show.
        inputs: Files that must never be replaced.
    """

    runs: Mapping[str, Run]
    folder: Path
    stem: str
    outputs: tuple[str, ...]
    tiff: bool
    nifti: bool
    legend: Legend
    figure: Callable[[], bytes] | None
    whole: bool
    truths: Mapping[str, Path | None]
    edits: Mapping[str, Edits]
    inputs: tuple[Path | None, ...]

    @property
    def is_long(self) -> bool:
        """Whether it has yet to segment what is not on show, which may need Cancel."""
        return any(run.document.out_of_core or self._spans(run) for run in self.runs.values())

    def paths(self) -> list[Path]:
        """Every file that will be written."""
        paths = output_paths(self.folder, self.stem, [])  # which checks the stem
        for name, run in self.runs.items():
            outputs = [key for key in self.outputs if run.result.has(OUTPUTS[key].needs)]
            classes = run.settings.classes
            tiff = self.tiff or self._spans(run) or not run.document.fits_png
            paths += output_paths(
                self.folder, self._stem(name), outputs, classes, tiff=tiff, nifti=self.nifti
            )
        return paths + ([self._figure_path] if self.figure else [])

    def write(self, task: Task, overwrite: bool) -> list[Path]:
        """Write the files. If one may not be replaced, none is written."""
        paths = self.paths()
        check_targets(paths, overwrite, self.inputs)
        remove_abandoned_drafts(self.folder)
        for index, name in enumerate(self.runs):
            share = portion(task.report, index / len(self.runs), (index + 1) / len(self.runs))
            self._write_run(name, task, share, overwrite)
        if self.figure is not None:
            with task.saving, atomic_write(self._figure_path, overwrite) as file:
                file.write(self.figure())
        return paths

    def _write_run(self, name: str, task: Task, share: ProgressCallback, overwrite: bool) -> None:
        run, edits = self.runs[name], self.edits[name]
        document, maps = run.document, {OUTPUTS[key].needs for key in self.outputs}
        result = run.edited(edits, any(OUTPUTS[key].counts for key in self.outputs))
        if not self._spans(run):
            result.compute(maps, share)
        where = self.folder, self._stem(name), self.outputs, overwrite
        options: dict[str, Any] = {
            "legend": self.legend,
            "nifti": self.nifti,
            "inputs": self.inputs,
        }
        with task.saving:
            if document.out_of_core:
                stack = replace(document.stack, steps=edits.steps)
                numbers = stack.numbers if self.whole else [document.part]
                stack.stream(result.model, numbers, *where, progress=share, **options)
            elif self._spans(run):
                stack = stack_with(replace(document.stack, truth=self.truths[name]), run.strokes)
                stack = replace(edits, steps=result.steps).on(stack, run.settings.classes)
                export_stack(stack.segmented(result.model, maps, share), *where, **options)
            else:
                export(result, document.image, *where, tiff=self.tiff, truth=run.truth, **options)

    def _spans(self, run: Run) -> bool:
        return self.whole and run.document.parts > 1

    def _stem(self, name: str) -> str:
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower().replace("=", "")).strip("-")
        return self.stem if len(self.runs) == 1 else f"{self.stem}.{slug}"

    @property
    def _figure_path(self) -> Path:
        return self.folder / f"{self.stem}.comparison.png"
