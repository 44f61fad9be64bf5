"""What every export does, whether its result is in memory or in pieces."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypedDict

from ...fitted import FittedModel
from ..legend import Legend
from ..reading.opening import PathLike
from ..stored.documents import Json
from ..writing.atomic import atomic_writes, check_targets
from .object_table import ObjectTable
from .outputs import OUTPUTS, Target
from .provenance import describe_files, unchanged_files
from .report import REPORT, ReportFigures


class ExportOptions(TypedDict, total=False):
    """The keywords of `export`, `export_stack` and `stream`.

    Attributes:
        legend: The names and colours of the classes.
        recipe: JSON values that tell how the result was made, for `was_made_by` to compare.
        inputs: Files besides the image that must never be replaced, such as its truth.
        nifti: Write NIfTI in the geometry of the input, which must be NIfTI too.
    """

    legend: Legend | None
    recipe: Json | None
    inputs: Iterable[PathLike | None]
    nifti: bool


class Exported(NamedTuple):
    """The files that were written, and the report's content, whether or not it is one of them."""

    paths: list[Path]
    report: Json


class Exporter:
    """Puts the files of one export in place, and writes its table and its report.

    The caller draws the `pictures`, and adds each part of the image to `figures` and `table`.

    Attributes:
        targets: Those that were asked for, and whose map the model gives.
        table: None unless an output counts objects.
    """

    def __init__(
        self,
        model: FittedModel,
        source: Path | None,
        targets: Iterable[Target],
        overwrite: bool,
        options: ExportOptions,
    ) -> None:
        self.targets = [each for each in targets if model.classifier.maker_of(each.output.needs)]
        self.legend = (options.get("legend") or Legend()).filled(model.settings.classes)
        self.figures = ReportFigures(model, self.legend)
        self.table = ObjectTable() if any(each.output.counts for each in self.targets) else None
        self._paths = [each.path for each in self.targets]
        self._inputs = [source, *options.get("inputs", ())]
        self._overwrite, self._recipe = overwrite, options.get("recipe")

    @property
    def maps(self) -> list[str]:
        """The names of those that the outputs are made from, the labels first."""
        return ["labels", *sorted({each.output.needs for each in self.targets} - {"labels"})]

    @property
    def pictures(self) -> list[Target]:
        """The targets other than the table and the report."""
        return [each for each in self.targets if each.output.draw is not None]

    def check(self) -> None:
        """Refuse what `open` would, for a caller that has long work to do first."""
        check_targets(self._paths, self._overwrite, self._inputs)

    @contextmanager
    def open(self, stores: Mapping[Path, Path] | None = None) -> Iterator[dict[Path, BinaryIO]]:
        """A draft of each file. They all take their places if the block ends without an error.

        Args:
            stores: For each target that is a folder, where the block will write it.
        """
        paths = [path for path in self._paths if path not in (stores or {})]
        report = self._path_of("report")
        outdated = unchanged_files(report) if report and self._overwrite else []
        with atomic_writes(paths, self._overwrite, self._inputs, outdated, stores) as drafts:
            yield dict(zip(paths, drafts, strict=True))

    def finish(self, files: Mapping[Path, BinaryIO]) -> Exported:
        """Write the table and the report to their drafts, once the pictures are in theirs."""
        table, report = self._path_of("table"), self._path_of("report")
        if self.table and table:
            self.table.write(files[table])
        written = describe_files({path: file for path, file in files.items() if path != report})
        written["objects"] = self.table.figures if self.table else None
        content = REPORT.dump(self.figures.report(self._paths, written, self._recipe))
        if report:
            files[report].write(content)
        return Exported(self._paths, REPORT.parse(content))

    def _path_of(self, output: str) -> Path | None:
        return next((each.path for each in self.targets if each.output is OUTPUTS[output]), None)
