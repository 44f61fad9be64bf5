"""Several runs' files, written together: names first checked, then each run exported."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from peanoseg.core import OUTPUTS, Legend, export, export_stack
from peanoseg.core.internal import (
    atomic_write,
    check_targets,
    output_paths,
    portion,
    remove_abandoned_drafts,
)

from ..jobs import Stack
from .painting import History, strokes_of
from .runs import Run
from .tasks import Task


@dataclass(frozen=True)
class Export:
    """What the user asked to have written.

    Attributes:
        runs: By name. With several, each name goes into its files' names.
        outputs: Names from `OUTPUTS`.
        figure: Gives the PNG of the comparison figure, if that is wanted.
        stack: The strokes of each painted plane, if every plane is to be segmented with each
            run's model; None for the run's own plane only.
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
    stack: Mapping[int, History] | None
    inputs: tuple[Path | None, ...]

    def paths(self) -> list[Path]:
        """Every file that will be written."""
        tiff = self.tiff or self.stack is not None
        paths = output_paths(self.folder, self.stem, [])  # which checks the stem
        for name, run in self.runs.items():
            outputs = [key for key in self.outputs if run.result.has(OUTPUTS[key].needs)]
            classes = run.settings.classes
            paths += output_paths(
                self.folder, self._stem(name), outputs, classes, tiff=tiff, nifti=self.nifti
            )
        return paths + ([self._figure_path] if self.figure else [])

    def write(self, task: Task, overwrite: bool) -> list[Path]:
        """Write the files. If one may not be replaced, none is written."""
        paths = self.paths()
        check_targets(paths, overwrite, self.inputs)
        remove_abandoned_drafts(self.folder)
        for index, (name, run) in enumerate(self.runs.items()):
            share = portion(task.report, index / len(self.runs), (index + 1) / len(self.runs))
            maps = {OUTPUTS[key].needs for key in self.outputs}
            if self.stack is None:
                run.result.compute(maps, share)
            where = self.folder, self._stem(name), self.outputs, overwrite
            options: dict[str, Any] = {
                "legend": self.legend,
                "nifti": self.nifti,
                "inputs": self.inputs,
            }
            with task.saving:
                if self.stack is None:
                    image, truth = run.document.image, run.truth
                    export(run.result, image, *where, tiff=self.tiff, truth=truth, **options)
                else:
                    export_stack(
                        self._stack(run).segmented(run.result.model, maps, share),
                        *where,
                        **options,
                    )
        if self.figure is not None:
            with task.saving, atomic_write(self._figure_path, overwrite) as file:
                file.write(self.figure())
        return paths

    def _stack(self, run: Run) -> Stack:
        document, histories = (
            run.document,
            {**(self.stack or {}), run.document.image.plane: run.strokes},
        )
        assert document.image.path is not None
        strokes = {plane: partial(strokes_of, each) for plane, each in histories.items() if each}
        return Stack(
            document.image.path,
            document.channels,
            document.mask_path,
            document.truth_path,
            None,
            strokes,
            document.reading,
        )

    def _stem(self, name: str) -> str:
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower().replace("=", "")).strip("-")
        return self.stem if len(self.runs) == 1 else f"{self.stem}.{slug}"

    @property
    def _figure_path(self) -> Path:
        return self.folder / f"{self.stem}.comparison.png"
