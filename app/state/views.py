"""The table of views. A new view is one function here, and one line in `VIEWS`.

A view computes nothing until it is asked for some pixels, and then only for those, so its cost
depends on the size of the screen and not on that of the image.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from peanoseg.core import uncertainty
from peanoseg.core.internal import (
    AUXILIARY_COLOURS,
    CLASS_COLOURS,
    MAX_CLASSES,
    NO_LABEL,
    Array,
    Bools,
    Labels,
    display_pixels,
    outlines,
    overlay,
)

from .camera import Crop
from .colour_maps import GREYS, MAGMA, VIRIDIS, LabelColourMap, LinearColourMap, ObjectColourMap
from .document import Document
from .run_status import covers_image, reference_run
from .runs import Run
from .session import Session

_MISMATCH_COLOURS = ("#e4e6ea", "#c1272d")
# A prime number of them, so that the rows of a regular array of objects do not share one.
_TINTS = (*CLASS_COLOURS[:7], *CLASS_COLOURS[13:15], CLASS_COLOURS[8], CLASS_COLOURS[11])


@dataclass(frozen=True)
class Layer:
    """A map over the image.

    Attributes:
        values: Gives its values in a crop, or at arrays of indices along each axis.
        colour_map: What they mean.
        picture: Draws a crop, for a map that shows the image; strokes go on top of these.
    """

    values: Callable[[Crop], Array]
    colour_map: LabelColourMap | LinearColourMap
    picture: Callable[[Crop], Labels] | None = None

    def draw(self, crop: Crop) -> Labels:
        """The crop as grey, RGB or RGBA bytes."""
        return self.picture(crop) if self.picture else self.colour_map.paint(self.values(crop))

    def text_at(self, *pixel: int) -> str:
        """One pixel's value in words."""
        crop = tuple(slice(at, at + 1) for at in pixel)
        return self.colour_map.text(self.values(crop)[(0,) * len(pixel)])


class View(NamedTuple):
    """One way to look at a run. `layer` gives None for a run that lacks this view.

    `needs` names the result's map that it shows.
    """

    title: str
    summary: str
    layer: Callable[[Session, Run], Layer | None]
    needs: str = "labels"


def image_layer(session: Session, document: Document) -> Layer:
    """The image itself, dimmed outside its mask."""
    image, mask = document.image, document.mask
    levels = session.display.levels or document.levels

    def values(where: Crop) -> Array:
        stored = image.pixels[where].reshape(*image.valid[where].shape, -1)
        found = image.calibrated(stored).astype(np.float64).reshape(image.pixels[where].shape)
        found[~image.valid[where]] = np.nan
        return found

    def picture(crop: Crop) -> Labels:
        part = replace(image, pixels=image.pixels[crop], valid=image.valid[crop])
        shown = display_pixels(part, levels)
        if mask is not None:
            shown[~mask[crop]] //= 4
        return shown

    return Layer(values, LinearColourMap(*levels, GREYS), picture)


def truth_layer(session: Session, truth: Labels) -> Layer:
    """The true classes, in the colours of the labels that they are paired with."""
    pairing, classes = np.arange(256, dtype=np.uint8), session.settings.classes
    for run in filter(None, (session.selected, *session.runs)):
        if run.truth is truth and run.agreement:
            pairing, classes = run.agreement.pairing, len(run.agreement.confusion)
            break
    return Layer(lambda where: pairing[truth[where]], _classes(session, classes))


def _classes(session: Session, classes: int) -> LabelColourMap:
    legend = session.legend.filled(min(classes, MAX_CLASSES))
    return LabelColourMap(legend.names, legend.colours)


def _labels(session: Session, run: Run) -> Layer:
    colour_map = _classes(session, run.settings.classes)
    counts = run.measures.by_slice if run.measures else None
    labels, painting = run.result.labels, session.retouching
    current = covers_image(session, run)
    made = run.edits.touch_ups.get(run.document.part, ())

    def values(where: Crop) -> Labels:
        """Touch-ups show at once, before the run has taken them in."""
        if not current or painting.empty or (painting.content == made and not painting.drawing):
            return np.asarray(labels[where])
        marks = painting.marks[where]
        return np.where(
            (marks < len(colour_map.names)) & (labels[where] != NO_LABEL), marks, labels[where]
        )

    return Layer(values, replace(colour_map, by_slice=counts))


def _over_image(
    session: Session, run: Run, shape: Callable[[Labels], Labels], opacity: float
) -> Layer:
    labels, image = _labels(session, run), image_layer(session, run.document)

    def picture(crop: Crop) -> Labels:
        return overlay(
            image.draw(crop), shape(labels.values(crop)), labels.colour_map.colours, opacity
        )

    return replace(labels, picture=picture)


def _overlay(session: Session, run: Run) -> Layer:
    return _over_image(session, run, np.ascontiguousarray, session.display.opacity)


def _outlines(session: Session, run: Run) -> Layer:
    return _over_image(session, run, lambda labels: outlines(np.ascontiguousarray(labels)), 1)


def _objects(session: Session, run: Run) -> Layer | None:
    if (objects := run.objects) is None:
        return None
    image = image_layer(session, run.document)

    def picture(crop: Crop) -> Labels:
        numbers = objects.labels[crop]
        tints = np.where(numbers > 0, numbers % len(_TINTS), NO_LABEL).astype(np.uint8)
        tinted = overlay(image.draw(crop), tints, _TINTS, 0.35)
        return overlay(tinted, outlines(tints), _TINTS, 1)

    colour_map = ObjectColourMap((objects.description.partition(" of ")[0],), _TINTS[:1])
    return Layer(objects.labels.__getitem__, colour_map, picture)


def _auxiliary(session: Session, run: Run) -> Layer | None:
    if run.result.auxiliary is None:
        return None
    names = run.result.model.auxiliary_names
    colours = (AUXILIARY_COLOURS * 2)[: len(names)]
    return Layer(run.result.auxiliary.__getitem__, LabelColourMap(names, colours))


def _measured(run: Run, values: Callable[[Crop], Array], colour_map: LinearColourMap) -> Layer:
    labels = run.result.labels
    return Layer(
        lambda where: np.where(labels[where] == NO_LABEL, np.nan, values(where)), colour_map
    )


def _probability(session: Session, run: Run) -> Layer | None:
    if session.probable_class >= run.settings.classes:
        return None
    found, label = run.result.probabilities, session.probable_class
    return _measured(run, lambda where: found[where][..., label], LinearColourMap(0, 1, VIRIDIS))


def _uncertainty(session: Session, run: Run) -> Layer:
    colour_map = LinearColourMap(0, 1 - 1 / run.settings.classes, MAGMA)
    return _measured(run, lambda where: uncertainty(run.result.probabilities[where]), colour_map)


def _weakening(session: Session, run: Run) -> Layer | None:
    if run.result.weakening is None:
        return None
    return _measured(run, run.result.weakening.__getitem__, LinearColourMap(0, 1, VIRIDIS))


def _mismatch(run: Run, other: Callable[[Crop], Labels], names: tuple[str, str]) -> Layer:
    def values(where: Crop) -> Labels:
        ours, theirs = run.result.labels[where], other(where)
        differ: Bools = ours != theirs
        return np.where(np.maximum(ours, theirs) == NO_LABEL, np.uint8(NO_LABEL), differ)

    return Layer(values, LabelColourMap(names, _MISMATCH_COLOURS))


def _errors(session: Session, run: Run) -> Layer | None:
    if run.truth is None or run.agreement is None:
        return None
    truth, pairing = run.truth, run.agreement.pairing
    return _mismatch(run, lambda where: pairing[truth[where]], ("right", "wrong"))


def _disagreement(session: Session, run: Run) -> Layer | None:
    name, other = reference_run(session) or ("", run)
    if other is run:
        return None
    return _mismatch(run, other.result.labels.__getitem__, (f"as {name}", "different"))


VIEWS = {
    "labels": View("Labels", "Each pixel's most probable class.", _labels),
    "auxiliary": View(
        "U map", "Crop the model found calm and busy areas. HMC has none.", _auxiliary
    ),
    "overlay": View("Overlay", "The classes' colours over the image.", _overlay),
    "outlines": View("Outlines", "The borders between classes, over the image.", _outlines),
    "objects": View("Objects", "The separate objects of one class, over the image.", _objects),
    "probability": View(
        "Probability", "How likely one class is at each pixel.", _probability, "probabilities"
    ),
    "uncertainty": View(
        "Uncertainty", "The chance that each label is wrong.", _uncertainty, "probabilities"
    ),
    "weakening": View(
        "Weakening", "How little a pixel's neighbours are trusted. HEMC and SHEMC only.", _weakening
    ),
    "errors": View("Errors", "Crop the labels differ from the truth. Needs a truth.", _errors),
    "disagreement": View(
        "Disagreement", "Crop one run differs from another. Needs two runs.", _disagreement
    ),
}


def wanted_maps(session: Session) -> set[str]:
    """Those of the ticked views, and those of U, which are small and which the plots show too."""
    views = VIEWS if session.display.scanning else session.display.views
    maps = {"auxiliary", *(VIEWS[view].needs for view in views)}
    # The weakening of a volume is not small.
    return maps if session.sections.position else {*maps, "weakening"}
