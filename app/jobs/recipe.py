"""How images are to be segmented, and where the results go."""

from dataclasses import dataclass, field
from pathlib import Path

from peanoseg.core import Legend, Region, Settings, Steps
from peanoseg.core.internal import DEFAULT_OUTPUTS, ReadOptions

from .stack import Stack


@dataclass(frozen=True)
class Recipe:
    """Everything but the image that decides a result.

    Attributes:
        settings: How to fit each image.
        model: A file from `save_model`, to apply instead of fitting. `settings` is then unused.
        scribbles: A file of strokes. They belong to one image, so it must be the only one.
        mask: A file, or a folder with a file named like each image.
        truth: Likewise.
        channels: Which channels to use; None for all.
        plane: Which plane of a stack; None for all of them, with one fit.
        painted_plane: Which plane the strokes are on, if their file has only one.
        dataset: Which image of a file that has several; None for the first.
        pixel_size: What the user typed in place of the file's.
        slices: Whether each folder is one volume of numbered slices.
        volume: Whether unnamed pages or frames lie along Z.
        planes_apart: Whether even the planes along Z are separate pictures.
        region: The drawn shape to which the work is limited.
        touch_ups: A file like `scribbles`, whose classes are laid over the result.
        steps: What is done to the labels, and how objects are counted.
    """

    settings: Settings = field(default_factory=Settings)
    model: Path | None = None
    scribbles: Path | None = None
    mask: Path | None = None
    truth: Path | None = None
    channels: tuple[int, ...] | None = None
    plane: int | None = None
    painted_plane: int = 0
    dataset: str | int | None = None
    pixel_size: str | None = None
    slices: bool = False
    volume: bool = False
    planes_apart: bool = False
    region: Region | None = None
    touch_ups: Path | None = None
    steps: Steps = field(default_factory=Steps)

    def stack(self, image: Path) -> Stack:
        """An image's file as the recipe reads it, without strokes or touch-ups."""
        return Stack(
            image,
            self.channels,
            self.mask,
            self.truth,
            only=self.plane,
            reading=self.reading,
            apart=self.planes_apart,
            region=self.region,
            steps=self.steps,
        )

    @property
    def reading(self) -> ReadOptions:
        """The keywords for reading its image."""
        return {"dataset": self.dataset, "pixel_size": self.pixel_size, "volume": self.volume}

    @property
    def files(self) -> dict[str, Path]:
        """The files that it reads, by field."""
        return {name: value for name, value in vars(self).items() if isinstance(value, Path)}


@dataclass(frozen=True)
class Destination:
    """What to write.

    Attributes:
        folder: Where.
        outputs: Names from `OUTPUTS`. The report is always written: resuming depends on it.
        tiff: Whether single planes are written as TIFF too.
        overwrite: Whether to do every image again, and replace existing files.
        legend: Class names and colours; by default those of the model file or the strokes.
        model: A file in which to save the fitted model of the only image.
        sheet: A PNG in which to show Auto's alternatives for the only image.
        nifti: Whether the results of NIfTI inputs are written as NIfTI.
        zarr: Whether maps are written as OME-Zarr.
    """

    folder: Path
    outputs: tuple[str, ...] = DEFAULT_OUTPUTS
    tiff: bool = False
    overwrite: bool = False
    legend: Legend | None = None
    model: Path | None = None
    sheet: Path | None = None
    nifti: bool = False
    zarr: bool = False
