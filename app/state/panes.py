"""What each pane shows, in order: the image, the truth, then each ticked view of each run."""

from dataclasses import dataclass

import numpy as np

from peanoseg.core.internal import IGNORED, MAX_CLASSES, NO_LABEL, Labels, colour_table

from .camera import Crop
from .colour_maps import LabelColourMap
from .run_status import fits_panes, is_renumbered, lags, named_runs, names_of, note_on, stale_reason
from .runs import Run
from .session import Session
from .views import VIEWS, Layer, image_layer, truth_layer

# Red, since grey would vanish in a grey image.
_IGNORED_COLOUR = (193, 39, 45)


@dataclass(frozen=True)
class PaneContent:
    """The content of one pane.

    Attributes:
        title: Tells it from every other pane.
        note: A line beneath the title.
        layer: The map; None while it is awaited.
        run: The run that it is a view of.
        score: The error against the truth, if there is one.
        stale: Whether it no longer matches the image or the strokes; the note then says why.
    """

    title: str
    note: str
    layer: Layer | None
    run: Run | None = None
    score: str = ""
    stale: bool = False


def pane_contents(session: Session) -> list[PaneContent]:
    """Every pane's content."""
    document = session.document
    if document is None:
        return []
    found = [PaneContent("Image", document.title, image_layer(session, document))]
    if document.truth is not None:
        found.append(
            PaneContent("Truth", "the known classes", truth_layer(session, document.truth))
        )
    for index, view in enumerate(view for view in VIEWS if view in session.display.views):
        found += [each for each in contents_of_view(session, view) if each.run and each.run.shown]
        if index == 0:
            found += _awaited(session)
    return found


def contents_of_view(session: Session, view: str) -> list[PaneContent]:
    """One view of every run that has it, and that has the image's size."""
    contents = (_content(session, view, name, run) for name, run in named_runs(session).items())
    return [content for content in contents if content is not None]


def draw_with_strokes(session: Session, layer: Layer, crop: Crop) -> Labels:
    """A crop of `layer`, with the strokes, or else the touch-ups in hand, if it shows the image."""
    picture = layer.draw(crop)
    of_run = (
        isinstance(layer.colour_map, LabelColourMap)
        and session.active_painting is session.retouching
    )
    if layer.picture is None or session.active_painting.empty or (of_run and not session.drawing):
        return picture
    marks = session.active_painting.marks[crop]
    painted = np.nonzero(marks != NO_LABEL)
    table = colour_table(session.legend.filled(MAX_CLASSES).colours)[:, :3]
    table[IGNORED] = _IGNORED_COLOUR
    coloured = np.dstack([picture] * 3) if picture.ndim == 2 else picture
    coloured[painted] = table[marks[painted]]
    return coloured


def _content(session: Session, view: str, name: str, run: Run) -> PaneContent | None:
    title = name if view == "labels" else f"{name}: {VIEWS[view].title}"
    fits = fits_panes(session, run)
    uncounted = view == "objects" and run.awaits_counting
    if fits and (uncounted or run.result.pending([VIEWS[view].needs])):
        return PaneContent(title, "working…", None, run)
    if lags(session, run) and (run.refusals or not fits):
        return PaneContent(title, note_on(session, run), None, run) if view == "labels" else None
    if not fits or (layer := VIEWS[view].layer(session, run)) is None:
        return None
    scored = run.agreement if view in ("labels", "overlay", "errors") else None
    score = f"{scored.error_rate:.1%} error" if scored else ""
    stale = bool(stale_reason(session, run))
    return PaneContent(title, _note(session, view, run), layer, run, score, stale)


def _note(session: Session, view: str, run: Run) -> str:
    """What the view shows, unless there is something to say about the run first."""
    if stale_reason(session, run) or lags(session, run):
        return note_on(session, run)
    if view == "probability":
        label = session.probable_class
        return f"of {session.legend.filled(label + 1).names[label]}"
    if view == "auxiliary":
        return "calm and busy areas"
    trusted = run.edits == session.edits_for(run) and not is_renumbered(session, run)
    if view == "objects" and run.objects is not None and trusted:
        return run.objects.description
    return note_on(session, run)


def _awaited(session: Session) -> list[PaneContent]:
    new = [r.settings for r in session.requests if session.replaced_by(r.settings) is None]
    old = [run.settings for run in session.own_runs]
    names = names_of(old + new)[len(old) :]
    return [PaneContent(name, "working…", None) for name in names]
