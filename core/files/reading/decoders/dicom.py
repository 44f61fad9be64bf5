"""DICOM through pydicom: one picture, a multi-frame file, or the series in a folder.

Nothing about the patient leaves this module.
"""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut
from pydicom.uid import ImplicitVRLittleEndian

from ....arrays import Array
from ....errors import InputError
from ....image import Layout
from ..formats import files_in, is_dicom
from ..raster import MAX_PLANES, Datasets, Decoder, Raster, check_size, split_alpha
from ..sizes import scale_from, seconds
from .dicom_codecs import decode_frame

warnings.filterwarnings("ignore", module="pydicom")  # its remarks on stray values quote them

_RADIOGRAPHS = ("CR", "DX", "MG", "US", "XA", "RF", "IO", "PX")
_SAME_PLACE = 1e-3  # millimetres
_SAME_FACING = 0.02
_EVEN = 0.15  # how far a slice may lie from its even place, in gaps
_SERIES = ("SeriesInstanceUID", "Rows", "Columns", "EchoNumbers")
_IDENTITY = ("SOPInstanceUID", "InstanceNumber", "ImagePositionPatient", *_SERIES)


class _Frame(NamedTuple):
    """One picture of a file. An enhanced file keeps each one's attributes in functional groups."""

    path: Path
    header: Any
    number: int

    def holder(self, group: str) -> Any:
        """What holds the attributes of `group` for this frame."""
        own = self.header.get("PerFrameFunctionalGroupsSequence") or []
        shared = self.header.get("SharedFunctionalGroupsSequence") or []
        groups = [*own[self.number : self.number + 1], *shared]
        return next((each[group][0] for each in groups if each.get(group)), self.header)

    @property
    def orientation(self) -> tuple[float, ...]:
        found = self.holder("PlaneOrientationSequence").get("ImageOrientationPatient")
        return tuple(map(float, found or ()))

    @property
    def height(self) -> float | None:
        """Its position along the normal of its plane."""
        holder = self.holder("PlanePositionSequence")
        place = holder.get("ImagePositionPatient")
        if offsets := self.header.get("GridFrameOffsetVector"):
            return float(offsets[self.number])
        if holder is self.header and _count(holder) > 1:
            return None
        if not (place and self.orientation):
            location = self.header.get("SliceLocation")
            return None if location is None else float(location)
        return float(np.cross(self.orientation[:3], self.orientation[3:]) @ np.array(place, float))


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Each series is a data set, and the longest comes first. Slices go by their position."""
    series: dict[object, list[_Frame]] = defaultdict(list)
    facings: list[tuple[float, ...]] = []
    for file, header in _pictures(filter(is_dicom, files_in(path)) if path.is_dir() else [path]):
        for frame in (_Frame(file, header, number) for number in range(_count(header))):
            own = frame.orientation or (0.0,) * 6
            alike = (each for each in facings if math.dist(each, own) < _SAME_FACING)
            if (facing := next(alike, None)) is None:
                facings.append(facing := own)
            # Separate radiographs of one series have no position, and are separate pictures.
            alone = file if not any(own) and header.get("Modality") in _RADIOGRAPHS else None
            kind = (str(header.get(name)) for name in _SERIES)
            series[*kind, facing, alone].append(frame)
    longest = sorted(series.values(), key=len, reverse=True)
    titles = (f"series {each[0].header.get('SeriesNumber') or 0}" for each in longest)
    yield {
        f"{number}: {title} of {len(each)} planes": partial(_decoder, each)
        for number, (title, each) in enumerate(zip(titles, longest, strict=True))
    }


def _pictures(files: Iterable[Path]) -> Iterator[tuple[Path, Any]]:
    """Each file that holds pixels, with its header. A copy of an earlier one is passed over."""
    seen = set()
    for file in files:
        header = _read(file, stop_before_pixels=True)
        if "Rows" not in header or "BitsStored" not in header:
            kind = header.file_meta.get("MediaStorageSOPClassUID")
            if kind is None or "Image Storage" in kind.name:
                raise InputError(f"{file.name} is cut short")
            continue  # a report, or the index of a disc
        check_size(header.Rows, header.Columns, header.get("SamplesPerPixel", 1))
        if _count(header) > MAX_PLANES:
            raise InputError(f"it has {_count(header):,} planes, over the limit of {MAX_PLANES:,}")
        # Some scripts give every slice one identifier.
        identity = tuple(str(header.get(name)) for name in _IDENTITY)
        if identity not in seen or "SOPInstanceUID" not in header:
            seen.add(identity)
            yield file, header


def _read(path: Path, **options: Any) -> Any:
    header = pydicom.dcmread(path, force=True, **options)
    header.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian)
    return header


def _count(header: Any) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _decoder(frames: list[_Frame]) -> Decoder:
    frames, layout, slice_spacing = _arranged(frames)
    sides = [each.holder("PixelMeasuresSequence").get("PixelSpacing") or (0, 0) for each in frames]
    if not np.allclose(sides, sides[0], rtol=1e-3):
        raise InputError("the pictures of the series have different pixel sizes")
    down, across = sides[0]
    scale = scale_from("the DICOM header", "mm", across, down, slice_spacing)
    if layout.along_z and scale.pixel_size and not slice_spacing:
        scale = scale._replace(size_source=f"{scale.size_source}; slices are missing or uneven")
    if not scale.pixel_size and frames[0].header.get("ImagerPixelSpacing"):
        scale = scale._replace(size_source="the file gives only the detector's")
    whole = lru_cache(1)(_read)

    def decode(plane: int) -> Raster:
        frame = frames[plane]
        if "PixelData" not in (file := whole(frame.path)) and "FloatPixelData" not in file:
            raise InputError(f"{frame.path.name} is cut short")
        return replace(_raster(frame, decode_frame(file, frame.number)), scale=scale)

    return Decoder(layout, decode, lambda: dict.fromkeys(frame.path for frame in frames))


def _arranged(frames: list[_Frame]) -> tuple[list[_Frame], Layout, float | None]:
    """In order, with their layout and the distance between slices. Repeated places are frames."""
    frames = sorted(frames, key=lambda each: (each.header.get("InstanceNumber") or 0, each.number))
    first, heights = frames[0].header, [frame.height for frame in frames]
    if None in heights:
        times = first.get("FrameTimeVector") or [None, first.get("FrameTime") or 0]
        if interval := seconds(np.mean(times[1:]), "ms"):
            return frames, Layout(1, len(frames), False, interval), None
        slice_spacing = frames[0].holder("PixelMeasuresSequence").get("SpacingBetweenSlices")
        along_z = len(frames) > 1 and ("MR" in first.get("Modality", "") or bool(slice_spacing))
        return (
            frames,
            Layout(len(frames), 1, along_z),
            abs(slice_spacing) if slice_spacing else None,
        )
    order = np.argsort(np.array(heights, float), kind="stable")
    gaps = np.diff(np.array(heights, float)[order])
    places = [np.sort(each) for each in np.split(order, 1 + np.flatnonzero(gaps > _SAME_PLACE))]
    if len(repeats := set(map(len, places))) > 1:
        raise InputError("the series has some positions more often than others: a file is missing")
    gaps = gaps[gaps > _SAME_PLACE]
    even = len(gaps) and np.abs(np.cumsum(gaps - gaps.mean())).max() <= _EVEN * gaps.mean()
    slice_spacing = round(gaps.mean(), 6) if even else None
    interval = seconds(first.get("TemporalResolution"), "ms")
    layout = Layout(len(places), repeats.pop(), len(places) > 1, interval)
    return [frames[at] for at in np.transpose(places).ravel()], layout, slice_spacing


def _raster(frame: _Frame, stored: Array) -> Raster:
    """With the rescale applied, and without the padding around the field of view."""
    header, rescale = frame.header, frame.holder("PixelValueTransformationSequence")
    if header.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, header)
    if stored.ndim == 3:
        return split_alpha(stored)
    opaque = None
    if (padding := header.get("PixelPaddingValue")) is not None:
        limit = header.get("PixelPaddingRangeLimit", padding)
        ends = np.array([padding, limit]).astype(stored.dtype)
        opaque = (stored < ends.min()) | (stored > ends.max())
    values = apply_modality_lut(stored, rescale)
    values = values * float(header.DoseGridScaling) if header.get("DoseGridScaling") else values
    if values is not stored:  # in the smallest type that holds them
        compact = values.astype(np.float32)
        whole = compact.clip(-32768, 32767).astype(np.int16)
        values = whole if np.array_equal(whole, compact) else compact
    unit = rescale.get("RescaleType", "HU" if header.get("Modality") == "CT" else "US")
    return Raster(values[..., None], opaque, value_unit="HU" if unit == "HU" else "")
