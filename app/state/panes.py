"""What each pane shows, in order: the image, the truth, then each ticked view of each run."""

from dataclasses import dataclass

import numpy as np

from peanoseg.core.internal import IGNORED, MAX_CLASSES, NO_LABEL, Labels, colour_table

from .camera import Crop
from .colour_maps import LabelColourMap
from .run_status import fits_panes, lags, named_runs, names_of, note_on, stale_reason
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
        found += [content for content in contents_of_view(session, view) if _shown(content)]
        if index == 0:
            found += _awaited(session)
    return found


def contents_of_view(session: Session, view: str) -> list[PaneContent]:
    """One view of every run that has it, and that has the image's size."""
    found = []
    for name, run in named_runs(session).items():
        title = name if view == "labels" else f"{name}: {VIEWS[view].title}"
        uncounted = view == "objects" and run.objects is None and not run.document.out_of_core
        if fits_panes(session, run) and (uncounted or run.result.pending([VIEWS[view].needs])):
            found.append(PaneContent(title, "working…", None, run))
        elif lags(session, run) and (run.refusals or not fits_panes(session, run)):
            found += [PaneContent(title, note_on(session, run), None, run)] * (view == "labels")
        elif fits_panes(session, run) and (layer := VIEWS[view].layer(session, run)):
            note, stale = note_on(session, run), bool(stale_reason(session, run))
            current = not (stale or lags(session, run))
            if view == "probability" and current:
                label = session.probable_class
                note = f"of {session.legend.filled(label + 1).names[label]}"
            elif view == "auxiliary" and current:
                note = "calm and busy areas"
            elif (
                view == "objects"
                and current
                and run.objects is not None
                and run.edits == session.edits_for(run)
            ):
                note = run.objects.description
            scored = run.agreement if view in ("labels", "overlay", "errors") else None
            score = f"{scored.error_rate:.1%} error" if scored else ""
            found.append(PaneContent(title, note, layer, run, score, stale))
    return found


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


def _shown(content: PaneContent) -> bool:
    return content.run is None or content.run.shown


def _awaited(session: Session) -> list[PaneContent]:
    new = [r.settings for r in session.requests if session.replaced_by(r.settings) is None]
    old = [run.settings for run in session.own_runs]
    names = names_of(old + new)[len(old) :]
    return [PaneContent(name, "working…", None) for name in names]
