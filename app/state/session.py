"""Everything that the window shows. Widgets read it and change it on the GUI thread only."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from peanoseg.core import Legend, Settings
from peanoseg.core.internal import MODELS, NO_LABEL

from .cross_sections import CrossSection, CrossSections
from .display import Display
from .document import Document, sized_like
from .edits import Edits, StepHistory
from .painting import Histories, Painting, histories_of, regroup
from .runs import Request, Run
from .tools import Brush


@dataclass
class Saved:
    """What files hold of the work on the image. `saving` compares it with the work as it stands.

    Attributes:
        work: What `work_of` gave when the project was written or read; None without a project.
    """

    strokes: Histories = field(default_factory=dict)
    strokes_path: Path | None = None
    work: tuple[object, ...] | None = None
    project_path: Path | None = None


class Session:
    """The image, what is asked of it, and the results.

    Attributes:
        paintings: The strokes on each part of the file; `painting` is that of the part on show.
        retouchings: Likewise the touch-ups.
        edited_classes: The K that the class numbers in `edits` refer to; None if there are none.
    """

    def __init__(self) -> None:
        self.document: Document | None = None
        self.settings = Settings()
        self.models = {name for name, model in MODELS.items() if model.compared}
        self.legend = Legend()
        self.runs: list[Run] = []
        self.requests: list[Request] = []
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
        self.edited_classes: int | None = None
        self.saved = Saved()

    def show(self, document: Document) -> None:
        """Work on `document`. Another source drops what is painted, and runs that are not kept."""
        old, plane = self.document, self.plane
        self.document = document
        self.painting.lift()
        self.retouching.lift()
        if old is None or old.source is not document.source:
            self._start_afresh(document)
        else:
            self._carry_over(old, document, plane)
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
        return (self.document.image.plane if self.document else 0) + self.sections.plane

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

    def track_edited_classes(self) -> None:
        """Note K when the first edit that holds a class number is made."""
        if not self.edits.name_classes:
            self.edited_classes = None
        elif self.edited_classes is None:
            run = self.selected
            settings = run.settings if run and run in self.own_runs else self.settings
            self.edited_classes = settings.classes

    def clear_touch_ups(self) -> None:
        """On every part of the file."""
        for painting in self.retouchings.values():
            painting.replace(NO_LABEL)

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
        changed = (each for each in self._undoable if each.undo_serial)
        return max(changed, key=lambda each: each.undo_serial, default=None)

    def to_redo(self) -> Painting | StepHistory | None:
        """Which of them was undone last."""
        undone = (each for each in self._undoable if each.redo_serial)
        return min(undone, key=lambda each: each.redo_serial, default=None)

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

    def _start_afresh(self, document: Document) -> None:
        self.paintings, self.retouchings = {}, {}
        self.steps, self.edited_classes, self.saved = StepHistory(), None, Saved()
        self.settings = replace(self.settings, alternative=0)
        self.display.enlarged = self.display.levels = self.display.pointer = None
        self.sections.show(document.image, anew=True)
        self._retain([run for run in self.runs if run.kept])

    def _carry_over(self, old: Document, new: Document, plane: int) -> None:
        """Keep what still holds for another reading of the same file, with `plane` on show."""
        if old.difference_from(new):
            self.settings = replace(self.settings, alternative=0)
        if old.channels != new.channels:
            self.display.levels = None
        if old.shape != new.shape:
            self.display.pointer = None
        self.sections.show(new.image, anew=False)
        if old.depth != new.depth:
            self.paintings = regroup(self.paintings, old.depth, new.depth)
            self.retouchings = regroup(self.retouchings, old.depth, new.depth)
            if new.depth > 1:
                self.sections.go_to(0, plane % new.depth)

    def _retain(self, runs: list[Run]) -> None:
        self.runs = runs
        if self.selected not in runs:
            self.selected = next(iter(self.own_runs or runs), None)
