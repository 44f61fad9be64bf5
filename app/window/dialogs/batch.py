"""Running one model over a folder, through the same job as the command line."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QRadioButton, QWidget

from peanoseg.core import OUTPUTS, FittedModel, InputError, save_model
from peanoseg.core.internal import DEFAULT_OUTPUTS, MODELS

from ...jobs import Batch, BatchResult, Destination, Outcome, Recipe
from ...state.run_status import named_runs
from ...state.runs import Run
from ...state.tasks import Task
from ..hub import Hub
from ..widgets.controls import label, literal, tick, tip
from ..widgets.forms import FolderField, FormDialog, nifti_tick, output_ticks, tiff_tick
from ..widgets.locations import image_folder
from ..widgets.prompts import ask_to_replace

_LANE = "batch"
_STATES = {"done": "done", "kept": "already done with these settings"}


class BatchDialog(FormDialog):
    """Stays open while it works, and lists what became of each image."""

    def __init__(self, window: QWidget, hub: Hub, run: Run) -> None:
        super().__init__(window, "Batch", "Start")
        self._hub, self._run = hub, run
        image = run.document.image
        name = next(name for name, each in named_runs(hub.session).items() if each is run)
        self.source = FolderField("Folder of images", image_folder())
        self.target = FolderField("Folder for the results", image_folder() / "results")
        self.source.changed.connect(self._follow_source)
        self.as_fitted = QRadioButton(f"Apply {literal(name)} as it was fitted")
        self.as_fitted.setChecked(True)
        self.as_fitted.setToolTip(tip("Every image gets the same classes, painted ones too"))
        self.refit = QRadioButton(f"Fit {literal(name)} afresh to each image, without strokes")
        self.refit.setToolTip(
            tip("For images that differ in brightness or noise. Not for an adopted alternative")
        )
        self.refit.setEnabled(
            not (MODELS[run.settings.model].needs_strokes or run.settings.alternative)
        )
        self.outputs = output_ticks(DEFAULT_OUTPUTS, run.counted is not None)
        self.outputs.boxes["report"].setEnabled(False)  # Resuming depends on it.
        self.tiff, self.nifti = tiff_tick(image), nifti_tick(image)
        typed = run.document.typed_size
        self.sized = tick(f"Give every image the pixel size {typed}", ticked=bool(typed))
        region, self._steps = run.document.region, hub.session.edits_for(run).steps
        self.limited = tick(
            f"Limit every image to the same {region and region.kind}", ticked=bool(region)
        )
        done = run.with_guess(self._steps).describe()
        self.repeated = label("; ".join(done), faint=True, wrap=True)
        hint = "The truth of a.png is named like a.truth.png. Errors go into the summary."
        self.score = tick("Compare with the truths beside the images", hint)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.log = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.log.setPlaceholderText("What becomes of each image is listed here.")
        self.verdict = label(wrap=True)
        self.form.addRow("&Images", self.source)
        self.form.addRow("&Results", self.target)
        self.form.addRow("Model", self.as_fitted)
        self.form.addRow("", self.refit)
        self.form.addRow("Steps", self.repeated)
        self.form.setRowVisible(self.repeated, bool(done))
        self.form.addRow("Files", self.outputs)
        for box in (self.tiff, self.nifti, self.sized, self.limited, self.score):
            self.form.addRow("", box)
        self.form.setRowVisible(self.nifti, self.nifti.isEnabled())
        self.form.setRowVisible(self.sized, bool(typed))
        self.form.setRowVisible(self.limited, bool(region))
        for widget in (self.log, self.progress, self.verdict):
            self.form.addRow(widget)
        self.finished.connect(lambda: hub.tasks.cancel(_LANE))
        hub.changed.connect(self._refresh)
        hub.progressed.connect(self._refresh)
        self._refresh()

    def accept(self) -> None:
        self._start(overwrite=False)

    def reject(self) -> None:
        if self._hub.tasks.busy(_LANE):
            self._hub.tasks.cancel(_LANE)
            self.verdict.setText("Cancelled. What was finished is kept, and Start resumes.")
            self._hub.update()
        else:
            super().reject()

    def _follow_source(self) -> None:
        if not self.target.text.isModified():
            self.target.text.setText(str(self.source.path / "results"))

    def _start(self, overwrite: bool) -> None:
        run, outputs, legend = self._run, tuple(self.outputs.ticked), self._hub.session.legend
        destination = Destination(
            self.target.path,
            outputs,
            self.tiff.isChecked(),
            overwrite,
            legend,
            nifti=self.nifti.isChecked(),
        )
        truths = self.source.path if self.score.isChecked() else None
        recipe = Recipe(
            run.settings, truth=truths, channels=run.document.channels, **run.document.reading
        )
        recipe = replace(recipe, planes_apart=run.document.as_volume is False)
        recipe = recipe if self.sized.isChecked() else replace(recipe, pixel_size=None)
        recipe = replace(recipe, region=run.document.region if self.limited.isChecked() else None)
        counts = self._steps.cleans or any(OUTPUTS[name].counts for name in outputs)
        model = run.result.model if self.as_fitted.isChecked() else None
        source, kernels, steps = self.source.path, self._hub.kernels, self._steps

        def work(task: Task) -> BatchResult | list[Path] | str:
            kernels.wait(task)
            try:
                whole = replace(recipe, steps=run.settled(steps) if counts else steps)
                return _run_batch(source, whole, model, destination, self._note, task)
            except InputError as error:
                return str(error)

        self.log.clear()
        self.verdict.clear()
        self.progress.setValue(0)
        self._hub.start("Batch", _LANE, work, self._finish)

    def _note(self, outcome: Outcome) -> None:
        state, objects = _STATES.get(outcome.status), outcome.report.get("objects")
        notes = [*outcome.report.get("remarks", ()), *([objects["description"]] if objects else [])]
        self.log.appendPlainText(
            f"{outcome.image.name}: {'; '.join([state, *notes])}"
            if state
            else f"✗ {outcome.reason}"
        )

    def _finish(self, outcome: BatchResult | list[Path] | str) -> None:
        if isinstance(outcome, str):
            self.verdict.setText(outcome[:1].upper() + outcome[1:])
        elif isinstance(outcome, list):
            ask_to_replace(self, outcome, partial(self._start, overwrite=True))
        else:
            count, failed = len(outcome.outcomes), len(outcome.failures)
            text = f"{count - failed} of {count} done" + (f", {failed} failed." if failed else ".")
            self.verdict.setText(f"{text} Summary: {outcome.summary}" if outcome.summary else text)
            self.progress.setValue(self.progress.maximum())

    def _refresh(self) -> None:
        task = next((task for task in self._hub.tasks.active if task.lane == _LANE), None)
        self.go.setEnabled(task is None)
        self.stop.setText("Close" if task is None else "Cancel")
        if task is not None:
            self.progress.setValue(max(self.progress.value(), round((task.fraction or 0) * 1000)))


def _run_batch(
    source: Path,
    recipe: Recipe,
    model: FittedModel | None,
    destination: Destination,
    note: Callable[[Outcome], object],
    task: Task,
) -> BatchResult | list[Path]:
    """The batch's result or, with nothing done, the files that are in its way."""
    with TemporaryDirectory() as scratch:
        if model is not None:
            path = Path(scratch, "model.json")
            save_model(model, path)
            recipe = replace(recipe, model=path)
        batch = Batch([source], recipe, destination)
        if not destination.overwrite and (conflicts := batch.conflicts()):
            return conflicts
        return batch.run(task.report, partial(task.post, note), saving=task.saving)
