"""The segmentation that a fitted model gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import NO_LABEL, Array, Bools, Floats, Indices, Labels
from .errors import InputError
from .grid import Grid
from .image import Image, Layout
from .measures.classes import class_counts
from .measures.cleaning import (
    clean,
    edited_probabilities,
    likeliest_objects,
    merge_classes,
    touched_up,
)
from .measures.splitting import Splitter, class_and_ground, connected
from .methods.classifier import StopReason
from .methods.decoding import MAPS, Decoding
from .numerics.sampling import Sampler
from .runtime.lazy import Box, Lazy, slices
from .runtime.scene import Scene
from .runtime.source import Source, check_marks
from .runtime.units import Units
from .runtime.work import ProgressCallback, begin_stage, working
from .settings import require_choice
from .steps import Steps

if TYPE_CHECKING:
    from .fitted import FittedModel


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The classes of an image's pixels. Maps other than the labels are made when first read.

    Attributes:
        model: The fitted model, to apply to other images.
        steps: Those that have changed its labels since they were decoded.
    """

    model: "FittedModel"
    _source: Source = field(repr=False)
    _units: Units = field(repr=False)
    _margins: Bools | None = field(repr=False)
    _threads: int | None = field(repr=False)
    _remark: str = ""
    _maps: dict[str, Array] = field(default_factory=dict, repr=False)
    steps: Steps = field(default_factory=Steps)
    _edit: "_Edit | None" = field(default=None, repr=False)

    @property
    def grid(self) -> Grid:
        """The image's spatial axes, which every map has."""
        return self._source.grid

    @property
    def labels(self) -> Labels:
        """0..K-1 from dark to bright unless painted; 255 for no data."""
        return self._map("labels")

    @property
    def probabilities(self) -> Floats:
        """With one more axis, of length K; uniform where there is no data."""
        found = self._map("probabilities")
        return found if isinstance(found, Lazy) else np.moveaxis(found, 0, -1)

    @property
    def auxiliary(self) -> Labels | None:
        """The estimated U map, 255 for no data; None for a model without one."""
        return self._map("auxiliary") if self.has("auxiliary") else None

    @property
    def weakening(self) -> Floats | None:
        """The HEMC's coefficient P(u = Ω); None for other models."""
        return self._map("weakening") if self.has("weakening") else None

    @property
    def margins(self) -> Bools | None:
        """True on frames, padding and data bars that were left out; None if there are none."""
        if (padding := self._source.padding) is not None:
            pixels = np.asarray(self._source.pixels).reshape(*self.grid.box, -1)
            return padding(tuple(map(range, self.grid.box)), pixels).reshape(self.grid.shape)
        return None if self._margins is None else self._margins.reshape(self.grid.shape)

    @property
    def iterations(self) -> int:
        """EM iterations run."""
        return self.model.record.iterations

    @property
    def stop_reason(self) -> StopReason:
        """Why fitting ended."""
        return self.model.record.stop_reason

    @property
    def log_likelihood(self) -> float | None:
        """Of the pixels that the model was fitted to."""
        return self.model.record.log_likelihood

    @property
    def bic(self) -> float | None:
        """Lower is better; None for a model that cannot be compared this way."""
        return self.model.record.bic

    @cached_property
    def remarks(self) -> tuple[str, ...]:
        """What a user should know of this result before trusting its figures."""
        if self._edit is not None:
            return self._edit.decoded.remarks + self._edit.remarks
        labels, classes = self.labels, self.model.settings.classes
        return self.remarks_given(
            None if isinstance(labels, Lazy) else class_counts(labels, classes)
        )

    def remarks_given(self, counts: Array | None) -> tuple[str, ...]:
        """Those that hold if the classes have so many pixels, or if that is not known."""
        settings, found = self.model.settings, []
        if counts is not None and np.count_nonzero(counts) == 1:
            found.append("one class only")
        elif settings.auto_classes:
            found.append(f"{settings.classes} classes counted")
        if self._margins is not None:
            share = max(self._margins.mean(), 0.001)
            found.append(f"frame, padding or data bar left out ({share:.1%} of the image)")
        if self._source.drift is not None:
            found.append("brightness evened out along Z")
        if self.grid.seeming_step > 1:
            found.append("slices seem far apart")
        if self.grid.is_volume and not self.model.classifier.uses_depth(self.grid):
            found.append("plane by plane")
        return (*found, self._remark) if self._remark else tuple(found)

    @property
    def description(self) -> str:
        """What the model chose, and any remarks."""
        return "; ".join([*self.remarks, self.model.description])

    @property
    def decoded(self) -> "Segmentation":
        """The result as the model gave it, before any steps or touch-ups."""
        return self._edit.decoded if self._edit else self

    @property
    def outside(self) -> Bools:
        """True on the pixels that were not segmented."""
        return np.asarray(self.decoded.labels == NO_LABEL)

    @cached_property
    def object_class(self) -> int | None:
        """That of `steps` or, as a guess, the class whose largest connected part is the smallest.

        There is nothing to guess in an image of one class.
        """
        if self.steps.of_class is not None:
            return self.steps.of_class
        return likeliest_objects(self.labels, self.model.settings.classes)

    def edited(
        self, steps: Steps | None = None, touch_ups: ArrayLike | None = None
    ) -> "Segmentation":
        """The decoded result with these labels laid over it, and then after these `steps`.

        Args:
            touch_ups: Shaped like the image: a class, or 255 where a pixel stays as it is.
        """
        decoded, steps, classes = self.decoded, steps or Steps(), self.model.settings.classes
        steps.require(classes)
        if steps.of_class is not None:
            steps = replace(steps, of_class=steps.after_merging(steps.of_class))
        marks = check_marks("touch_ups", touch_ups, self.grid, classes)
        labels, remarks, numbers = decoded.labels, [], None
        if marks is not None:
            labels = touched_up(labels, marks.reshape(labels.shape))
            remarks.append(f"{np.count_nonzero(labels != decoded.labels):,} pixels touched up")
        if steps.merged or steps.cleans:
            labels = merge_classes(labels, steps)
        if steps.cleans:
            if steps.of_class is None:
                steps = steps.holding(likeliest_objects(labels, classes))
            numbers = clean(labels, steps, partial(self._number, steps=steps))
        edit = _Edit(decoded, (*remarks, *steps.describe()), numbers)
        maps = decoded._maps | {"labels": labels}
        maps.pop("probabilities", None)
        return replace(decoded, steps=steps, _maps=maps, _edit=edit)

    def numbered(self, of_class: int | None, split: bool) -> Indices:
        """Each object of a class gets a number from 1. See `find_objects`."""
        steps = replace(self.steps, of_class=of_class, split=split)
        if self._edit and self._edit.numbers is not None and steps == self.steps:
            return self._edit.numbers
        return self._number(self.labels, steps)

    def splitter(self, inside: Bools, ground: Bools, box: Box | None = None) -> Splitter:
        """What splits the objects in a box of its image, or in all of it."""
        window = (slice(None),) * 3 if box is None else slices(box)
        values = Scene.read(self._source, self._units, window).values
        return Splitter(inside, ground, values, self.grid.spacing)

    def _number(self, labels: Labels, steps: Steps) -> Indices:
        inside, ground = class_and_ground(labels, steps.of_class)
        if not (steps.split and inside.any() and ground.any()):
            return connected(inside & ground.any())  # an object needs a ground
        splitter = self.splitter(inside, ground)
        return splitter.objects(splitter.statistics())

    def as_image(self, given: Image | ArrayLike) -> Image:
        """What was segmented as an `Image`, once it is seen to have this result's shape."""
        grid, channels = self.grid, self.model.units.channels
        if isinstance(given, Image):
            image = given
        else:
            depth = grid.box[0]
            image = Image(
                np.asarray(given),
                ~self.outside,
                planes=depth,
                layout=Layout(depth, along_z=depth > 1),
                slice_spacing=grid.depth_step if grid.spacing else None,
            )
        shapes = [(*grid.shape, channels)] + ([grid.shape] if channels == 1 else [])
        if image.pixels.shape not in shapes:
            raise InputError(
                f"the result is of another image: it has shape {grid.shape} and "
                f"{channels} channel(s), but the image has {image.pixels.shape}"
            )
        return image

    def has(self, name: str) -> bool:
        """Whether the model gives the map `name`."""
        return self.model.classifier.maker_of(name) is not None

    def pending(self, names: Iterable[str]) -> list[str]:
        """Those of the maps that the model gives, but that are not made yet."""
        return [name for name in check_maps(names) if self.has(name) and name not in self._maps]

    def compute(self, names: Iterable[str], progress: ProgressCallback | None = None) -> None:
        """Make these maps now, together, which is quicker than one by one."""
        if self.pending(names := list(names)):
            with working(progress, self._threads):
                self._decode(names)

    def decoding(self, names: Iterable[str], sampler: Sampler | None = None) -> Decoding:
        """What gives any box of these maps."""
        sampler = sampler or Sampler([self._source], self._units)
        return Decoding.of(self.model.classifier, self.model.settings.classes, sampler, names)

    def showing(self, maps: dict[str, Any]) -> "Segmentation":
        """With maps that were made elsewhere."""
        return replace(self, _maps=maps)

    def _decode(self, names: Iterable[str], sampler: Sampler | None = None) -> None:
        grid, decoded, names = self.grid, self.decoded, self.pending(names)
        if decoded is not self:
            if decoded.pending(names):
                decoded._decode(names, sampler)
            self._maps.update({name: self._after_edits(name) for name in names})
            return
        decoding = self.decoding(names, sampler)
        begin_stage("Decoding", 1, decoding.steps(decoding.whole))
        maps = decoding.maps(decoding.whole)
        self._maps.update(
            {name: each.reshape(*each.shape[:-3], *grid.shape) for name, each in maps.items()}
        )

    def _after_edits(self, name: str) -> Array:
        found, before = self.decoded._maps[name], self.decoded.labels
        if name != "probabilities" or self.labels is before:
            return found
        return edited_probabilities(found, before, self.labels, self.steps)

    def _map(self, name: str) -> Array:
        if name not in self._maps:
            self.compute([name])
        return self._maps[name]


class _Edit(NamedTuple):
    decoded: Segmentation
    remarks: tuple[str, ...]
    numbers: Indices | None  # the objects that the steps have judged and kept


def check_maps(names: Iterable[str]) -> list[str]:
    """The names, each once, if they are all of maps."""
    wanted = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    for name in wanted:
        require_choice("each of maps", name, MAPS)
    return wanted
