"""What each pane shows, in order: the image, the truth, then each ticked view of each run."""

from dataclasses import dataclass

import numpy as np

from peanoseg.core.internal import IGNORED, MAX_CLASSES, NO_LABEL, Labels, colour_table

from .camera import Crop
from .keys import Classes
from .runs import Run, names_of
from .session import Session
from .views import VIEWS, Layer, image_layer, truth_layer

# Red, since grey would vanish in a grey image.
_IGNORED_COLOUR = (193, 39, 45)


@dataclass(frozen=True)
class Exhibit:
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


def exhibits(session: Session) -> list[Exhibit]:
    """Every pane's content."""
    document = session.document
    if document is None:
        return []
    found = [Exhibit("Image", document.title, image_layer(session, document))]
    if document.truth is not None:
        found.append(Exhibit("Truth", "the known classes", truth_layer(session, document.truth)))
    for index, view in enumerate(view for view in VIEWS if view in session.display.views):
        found += [exhibit for exhibit in exhibits_of(session, view) if _shown(exhibit)]
        if index == 0:
            found += _awaited(session)
    return found


def exhibits_of(session: Session, view: str) -> list[Exhibit]:
    """One view of every run that has it, and that has the image's size."""
    found = []
    for name, run in session.named_runs().items():
        title = name if view == "labels" else f"{name}: {VIEWS[view].title}"
        uncounted = view == "objects" and run.objects is None and not run.document.vast
        if session.fits_panes(run) and (uncounted or run.result.pending([VIEWS[view].needs])):
            found.append(Exhibit(title, "working…", None, run))
        elif session.lags(run) and (run.refusals or not session.fits_panes(run)):
            found += [Exhibit(title, session.note(run), None, run)] * (view == "labels")
        elif session.fits_panes(run) and (layer := VIEWS[view].layer(session, run)):
            note, stale = session.note(run), bool(session.flaw(run))
            current = not (stale or session.lags(run))
            if view == "probability" and current:
                label = session.display.probable_class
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
            found.append(Exhibit(title, note, layer, run, score, stale))
    return found


def draw_with_strokes(session: Session, layer: Layer, crop: Crop) -> Labels:
    """A crop of `layer`, with the strokes, or else the touch-ups in hand, if it shows the image."""
    picture = layer.draw(crop)
    of_run = isinstance(layer.key, Classes) and session.in_hand is session.retouching
    if layer.picture is None or session.in_hand.empty or (of_run and not session.drawing):
        return picture
    marks = session.in_hand.marks[crop]
    painted = np.nonzero(marks != NO_LABEL)
    table = colour_table(session.legend.filled(MAX_CLASSES).colours)[:, :3]
    table[IGNORED] = _IGNORED_COLOUR
    coloured = np.dstack([picture] * 3) if picture.ndim == 2 else picture
    coloured[painted] = table[marks[painted]]
    return coloured


def _shown(exhibit: Exhibit) -> bool:
    return exhibit.run is None or exhibit.run.shown


def _awaited(session: Session) -> list[Exhibit]:
    new = [r.settings for r in session.requests if session.replaced_by(r.settings) is None]
    old = [run.settings for run in session.own_runs]
    names = names_of(old + new)[len(old) :]
    return [Exhibit(name, "working…", None) for name in names]
