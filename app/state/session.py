"""Everything that the window shows. Widgets read it and change it on the GUI thread only."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from peanoseg.core import Legend, Settings, Steps
from peanoseg.core.internal import MODELS

from .alternatives import Offer
from .cross_sections import CrossSection, CrossSections
from .display import Display
from .document import Document, sized_like
from .edits import Edits, StepHistory
from .painting import Histories, Painting, histories_of, regroup
from .runs import Request, Run, names_of
from .tools import Brush


class Session:
    """The image, what is asked of it, and the results."""

    def __init__(self) -> None:
        self.document: Document | None = None
        self.settings = Settings()
        self.models = {name for name, model in MODELS.items() if model.compared}
        self.legend = Legend()
        self.runs: list[Run] = []
        self.requests: list[Request] = []
        self.offer: Offer | None = None
        self.selected: Run | None = None
        self.display = Display()
        self.brush = Brush()
        self.sections = CrossSections()
        self.camera = self.sections.camera
        self.paintings: dict[int, Painting] = {}
        self.painting = Painting((1, 1))
        self.retouchings: dict[int, Painting] = {}
        self.retouching = Painting((1, 1))
        self.steps = StepHistory()
        self.saved_strokes: Histories = {}
        self.strokes_path: Path | None = None
        self.saved_work: tuple[object, ...] | None = None
        self.project_path: Path | None = None

    def show(self, document: Document) -> None:
        """Work on `document`. Another source drops what is painted, and runs that are not kept."""
        old, plane = self.document, self.plane
        self.document = document
        self.painting.lift()
        self.retouching.lift()
        if old is None or old.source is not document.source:
            self.paintings, self.saved_strokes, self.strokes_path = {}, {}, None
            self.retouchings, self.saved_work, self.project_path = {}, None, None
            self.steps = StepHistory()
            self.display.enlarged = None
            self._retain([run for run in self.runs if run.kept])
        if old is None or old.difference_from(document):
            self.settings = replace(self.settings, alternative=0)
        if old is None or (old.source, old.channels) != (document.source, document.channels):
            self.display.levels = None
        anew = old is None or old.source is not document.source or old.shape != document.shape
        self.sections.show(document.image, anew)
        self.display.pointer = None if anew else self.display.pointer
        if old and old.source is document.source and old.depth != document.depth:
            self.paintings = regroup(self.paintings, old.depth, document.depth)
            self.retouchings = regroup(self.retouchings, old.depth, document.depth)
            if document.depth > 1:
                self.sections.go_to(0, plane % document.depth)
        self.share_size()
        self.painting = self.paintings.setdefault(document.part, Painting(document.shape))
        self.retouching = self.retouchings.setdefault(document.part, Painting(document.shape))

    @property
    def out_of_core(self) -> bool:
        """Whether the image is too large to hold."""
        return self.document is not None and self.document.out_of_core

    @property
    def plane(self) -> int:
        """The number in its file of the plane that XY shows."""
        return (self.document.image.plane if self.document else 0) + sum(self.sections.position[:1])

    def share_size(self) -> None:
        """Give the image's pixel size to each of its runs that it would not have changed."""
        for run in self.own_runs:
            assert self.document is not None
            sized = sized_like(run.document, self.document.image)
            if not sized.difference_from(run.document):
                run.document = replace(sized, typed_size=self.document.typed_size)

    @property
    def strokes(self) -> Histories:
        """Those of every painted part."""
        return histories_of(self.paintings)

    @property
    def edits(self) -> Edits:
        """The steps, and the touch-ups of every part."""
        return Edits(self.steps.now, histories_of(self.retouchings))

    def edits_for(self, run: Run) -> Edits:
        """Those that `run` should show. One of other pixels stays as it was."""
        if self.document and run in self.own_runs and run.document.depth == self.document.depth:
            return replace(self.edits, steps=self.steps.now.within(run.settings.classes))
        return run.edits

    @property
    def active_painting(self) -> Painting:
        """What the tool in hand paints on."""
        return self.retouching if self.brush.active_tool.job == "correct" else self.painting

    @property
    def drawing(self) -> bool:
        """Whether a stroke is under way, from under which nothing may move."""
        return self.painting.drawing or self.retouching.drawing

    def to_undo(self) -> Painting | StepHistory | None:
        """Which of the strokes, touch-ups and steps changed last."""
        changed = (each for each in self._undoable if each.done)
        return max(changed, key=lambda each: each.done, default=None)

    def to_redo(self) -> Painting | StepHistory | None:
        """Which of them was undone last."""
        undone = (each for each in self._undoable if each.undone)
        return min(undone, key=lambda each: each.undone, default=None)

    @property
    def _undoable(self) -> list[Painting | StepHistory]:
        return [self.painting, self.retouching, self.steps]

    @property
    def pointed(self) -> CrossSection:
        """The section that the mouse or the keys were last in."""
        sections = self.sections.all()
        return sections[self.display.section if self.display.section < len(sections) else 0]

    @property
    def pixel(self) -> tuple[int, ...] | None:
        """The one under the mouse, if any."""
        section, pointer = self.pointed, self.display.pointer
        found = pointer and section.camera.pixel_at(pointer)
        return section.place(*found) if found else None

    @property
    def probable_class(self) -> int:
        """The class whose probability is shown: the chosen one, or the last that any run has."""
        classes = max((run.settings.classes for run in self.runs), default=2)
        return min(self.display.probable_class, classes - 1)

    def set_classes(self, classes: int | None) -> None:
        """Set K, or leave it to be chosen, and keep the brush on a class that exists."""
        count = classes or self.settings.classes
        self.settings = replace(
            self.settings, classes=count, auto_classes=not classes, alternative=0
        )
        self.brush.label = min(self.brush.label, count - 1)

    def wanted_by(self, name: str) -> Settings:
        """The settings for one model, without the options that only others have."""
        return replace(
            self.settings,
            model=name,
            alternative=self.settings.alternative if name == "auto" else 0,
            regimes=self.settings.regimes if name == "shmc" else None,
            estimator=self.settings.estimator if MODELS[name].needs_strokes else Settings.estimator,
        )

    def wanted(self, models: Collection[str]) -> list[Settings]:
        """The settings of each of `models`, without those that a kept run already answers."""
        answered = [
            run.settings for run in self.runs if run.kept and not (run.applied or self.flaw(run))
        ]
        wanted = [self.wanted_by(name) for name in MODELS if name in models]
        return [settings for settings in wanted if settings not in answered]

    def expect(self, requests: list[Request], alone: bool = True) -> None:
        """Await `requests`. The runs that they will replace stay on show until then.

        If they are to stand `alone`, the runs of other models go, unless they are kept.
        """
        self.requests = requests
        models = {request.settings.model for request in requests}
        self._retain(
            [run for run in self.runs if run.kept or run.settings.model in models or not alone]
        )

    def add(self, run: Run) -> None:
        """Put `run` in the place of its model's last run or, if that one is kept, beside it."""
        old = self.replaced_by(run.settings)
        if self.settings.auto_classes and run.settings.auto_classes:
            self.settings = replace(self.settings, classes=run.settings.classes)
            self.brush.label = min(self.brush.label, run.settings.classes - 1)
        if old is None:
            self.runs.append(run)
            self.runs.sort(key=lambda each: list(MODELS).index(each.settings.model))
        else:
            self.runs[self.runs.index(old)] = run
            run.shown = old.shown
        if self.selected is old or self.selected not in self.own_runs:
            self.selected = run
        self.share_size()

    @property
    def offered(self) -> Offer | None:
        """The alternatives, while Auto has a run on show and they still suit the image."""
        offer, runs = self.offer, [run for run in self.own_runs if run.shown]
        on_show = any(run.settings.model == "auto" and not run.applied for run in runs)
        return (
            offer
            if offer
            and on_show
            and self.document
            and offer.suits(self.document, self.wanted_by("auto"))
            else None
        )

    def keep_all(self) -> None:
        """Let every run outlast the next ones."""
        for run in self.runs:
            run.kept = True

    def remove(self, run: Run) -> None:
        """Forget `run`."""
        self._retain([other for other in self.runs if other is not run])

    def replaced_by(self, settings: Settings) -> Run | None:
        """The run whose place a new one with `settings` would take."""
        runs = (run for run in self.runs if not run.kept and run.settings.model == settings.model)
        return next(runs, None)

    @property
    def own_runs(self) -> list[Run]:
        """The runs, without those that were kept from other images."""
        source = self.document and self.document.source
        return [run for run in self.runs if run.document.source is source]

    def named_runs(self) -> dict[str, Run]:
        """The runs, by the names that tell them apart. Those of other images say which."""
        by_ending: dict[str, list[Run]] = {}
        for run in self.runs:
            ending = "" if run in self.own_runs else f" of {run.document.title}"
            by_ending.setdefault(ending, []).append(run)
        return {
            name + ending: run
            for ending, runs in sorted(by_ending.items())
            for name, run in zip(names_of([run.settings for run in runs]), runs, strict=True)
        }

    def reference(self) -> tuple[str, Run] | None:
        """The run that disagreement is measured from, and its name."""
        runs = {name: run for name, run in self.named_runs().items() if self.fits_panes(run)}
        name = self.display.reference if self.display.reference in runs else next(iter(runs), None)
        return None if name is None else (name, runs[name])

    def flaw(self, run: Run) -> str:
        """Why `run` no longer matches the image or the strokes; empty if it does."""
        if self.document is None:
            return ""
        if difference := run.document.difference_from(self.document):
            return difference
        return "" if run.strokes == self.strokes else "the strokes have changed"

    def note(self, run: Run) -> str:
        """What its model chose, in plain words, or else why it is out of date."""
        if self.lags(run):
            return run.refusals.get(self.document.part if self.document else 0, "working…")
        flaw = self.flaw(run)
        waiting = "not yet corrected; " * (run.edits != self.edits_for(run))
        return f"Out of date: {flaw}" if flaw else waiting + run.result.description

    def lags(self, run: Run) -> bool:
        """Whether `run` has yet to follow the user to another part of the file."""
        current, own = self.document, run.document
        return current is not None and not own.difference_from(current) and own.part != current.part

    def fits_panes(self, run: Run) -> bool:
        """Whether `run` has the image's size, and so can be shown beside it."""
        return run.document.shape == self.sections.shape

    @property
    def work(self) -> tuple[object, ...]:
        """Changes whenever something does that is worth saving in a project."""
        runs = [(run.result.model, run.kept) for run in self.runs]
        image = self.document and self.document.choices
        return image, self.strokes, self.edits, self.settings, self.legend, runs

    @property
    def unsaved(self) -> bool:
        """Whether a project has changed or, without one, something is drawn that no file holds."""
        if self.saved_work is not None:
            return self.work != self.saved_work
        drawn = self.edits.touch_ups or (self.document and self.document.region)
        return bool(drawn) or self.strokes not in ({}, self.saved_strokes)

    @property
    def worth_saving(self) -> bool:
        """Whether that is so, or there are steps or kept runs that no project holds."""
        chosen = self.steps.now != Steps() or any(run.kept for run in self.runs)
        return self.unsaved or (chosen and self.saved_work is None)

    def inputs(self, strokes: bool = True, project: bool = True) -> tuple[Path | None, ...]:
        """The files in use, which nothing may replace."""
        documents = filter(None, (self.document, *(run.document for run in self.runs)))
        painted = [self.strokes_path] * strokes + [self.project_path] * project
        return (*painted, *(path for document in documents for path in document.inputs))

    def files_of(self, run: Run) -> dict[str, Path]:
        """The files that hold the run's "image", "truth", "strokes", "touch-ups", "model"."""
        files = {"image": run.document.image.path, "truth": self.truth_path_of(run), **run.files}
        if (saved := run.saved_touch_ups) and saved[0] == self.edits_for(run).touch_ups:
            files["touch-ups"] = saved[1]
        if run.strokes and run.strokes == self.saved_strokes:
            files["strokes"] = self.strokes_path
        return {kind: path for kind, path in files.items() if path is not None}

    def truth_path_of(self, run: Run) -> Path | None:
        """A truth may have been loaded, or removed, since the run was made."""
        return (
            self.document if self.document and run in self.own_runs else run.document
        ).truth_path

    def forget_file(self, path: Path) -> None:
        """Stop counting on what `path` held, since it has been written anew."""
        for run in self.runs:
            run.files = {kind: held for kind, held in run.files.items() if held != path}
            if run.saved_touch_ups and run.saved_touch_ups[1] == path:
                run.saved_touch_ups = None
        if self.strokes_path == path:
            self.saved_strokes, self.strokes_path = {}, None

    def _retain(self, runs: list[Run]) -> None:
        self.runs = runs
        if self.selected not in runs:
            self.selected = next(iter(self.own_runs or runs), None)
