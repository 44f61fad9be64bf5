"""Several runs' files, written together: names first checked, then each run exported."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from peanoseg.core import (
    OUTPUTS,
    Image,
    Labels,
    Legend,
    Progress,
    Segmentation,
    atomic_write,
    check_targets,
    export,
    export_stack,
    output_paths,
)

from .document import with_part
from .painting import History
from .runner import perform
from .runs import Request, Run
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
    legend: Legend
    figure: Callable[[], bytes] | None
    stack: Mapping[int, History] | None
    inputs: tuple[Path | None, ...]

    def paths(self) -> list[Path]:
        """Every file that will be written."""
        tiff = self.tiff or self.stack is not None
        paths = output_paths(self.folder, self.stem, [])  # which checks the stem
        for name, run in self.runs.items():
            outputs = [key for key in self.outputs if OUTPUTS[key].available(run.result)]
            classes = run.settings.classes
            paths += output_paths(self.folder, self._stem(name), outputs, classes, tiff=tiff)
        return paths + ([self._figure_path] if self.figure else [])

    def write(self, task: Task, overwrite: bool) -> list[Path]:
        """Write the files. If one may not be replaced, none is written."""
        paths = self.paths()
        check_targets(paths, overwrite, self.inputs)
        for index, (name, run) in enumerate(self.runs.items()):
            task.report(Progress(index / len(self.runs), ""))
            where = self.folder, self._stem(name), self.outputs, overwrite
            with task.saving:
                if self.stack is None:
                    image, truth = run.document.image, run.truth
                    export(
                        run.result, image, *where, tiff=self.tiff, truth=truth, legend=self.legend
                    )
                else:
                    export_stack(self._planes(run, task, index), *where, legend=self.legend)
        if self.figure is not None:
            with task.saving, atomic_write(self._figure_path, overwrite) as file:
                file.write(self.figure())
        return paths

    def _planes(
        self, run: Run, task: Task, index: int
    ) -> Iterator[tuple[Segmentation, Image, Labels | None]]:
        document, request = run.document, Request(run.settings, run.result.model)
        for plane in range(document.image.planes):
            task.report(Progress((index + plane / document.image.planes) / len(self.runs), ""))
            if plane == document.image.plane:
                yield run.result, document.image, None
            else:
                part = with_part(document, plane, document.channels)
                strokes = (self.stack or {}).get(plane, ())
                yield (
                    perform(request, part, strokes, lambda _: task.check()).result,
                    part.image,
                    None,
                )

    def _stem(self, name: str) -> str:
        slug = re.sub(r"[^a-z0-9]+", "-", name.lower().replace("=", "")).strip("-")
        return self.stem if len(self.runs) == 1 else f"{self.stem}.{slug}"

    @property
    def _figure_path(self) -> Path:
        return self.folder / f"{self.stem}.comparison.png"
