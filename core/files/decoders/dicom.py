"""DICOM through pydicom: one picture, a multi-frame file, or the series in a folder.

Nothing about the patient leaves this module.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydicom
from pydicom.pixels import apply_color_lut, apply_modality_lut
from pydicom.uid import ImplicitVRLittleEndian

from ...arrays import Array
from ...errors import InputError
from ...image import Layout
from ..formats import files_in, is_dicom
from ..raster import MAX_PLANES, Datasets, Decoder, Raster, check_size, split_alpha
from ..sizes import scale_from, seconds
from .dicom_codecs import decode_frame

warnings.filterwarnings("ignore", module="pydicom")  # its remarks on stray values quote them

_RADIOGRAPHS = ("CR", "DX", "MG", "US", "XA", "RF", "IO", "PX")
_SAME_PLACE = 1e-3  # millimetres
_EVEN = 0.05  # how far the gaps between slices may differ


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
        if not (place and self.orientation) or (holder is self.header and _count(holder) > 1):
            return None
        return float(np.cross(self.orientation[:3], self.orientation[3:]) @ np.array(place, float))


@contextmanager
def open_planes(path: Path) -> Iterator[Datasets]:
    """Each series is a data set, and the longest comes first. Slices go by their position."""
    series: dict[object, list[_Frame]] = defaultdict(list)
    for file in filter(is_dicom, files_in(path)) if path.is_dir() else [path]:
        header = _read(file, stop_before_pixels=True)
        if "Rows" not in header and header.get("SOPClassUID", "") != "":
            if "Image Storage" in header.SOPClassUID.name:
                raise InputError(f"{file.name} is cut short")
            continue  # such as a report
        if "DirectoryRecordSequence" in header:
            continue
        check_size(header.Rows, header.Columns, header.get("SamplesPerPixel", 1))
        if _count(header) > MAX_PLANES:
            raise InputError(f"it has {_count(header):,} planes, over the limit of {MAX_PLANES:,}")
        for frame in (_Frame(file, header, number) for number in range(_count(header))):
            facing = tuple(np.round(frame.orientation, 2))
            # Separate radiographs of one series have no position, and are separate pictures.
            alone = None if facing or header.get("Modality") not in _RADIOGRAPHS else file
            key = header.get("SeriesInstanceUID"), header.Rows, header.Columns, facing, alone
            series[key].append(frame)
    longest = sorted(series.values(), key=len, reverse=True)
    titles = (f"series {each[0].header.get('SeriesNumber') or 0}" for each in longest)
    yield {
        f"{number}: {title} of {len(each)} planes": partial(_decoder, each)
        for number, (title, each) in enumerate(zip(titles, longest, strict=True))
    }


def _read(path: Path, **options: Any) -> Any:
    header = pydicom.dcmread(path, force=True, **options)
    header.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian)
    return header


def _count(header: Any) -> int:
    return int(header.get("NumberOfFrames") or 1)


def _decoder(frames: list[_Frame]) -> Decoder:
    frames, layout, depth = _arranged(frames)
    down, across = frames[0].holder("PixelMeasuresSequence").get("PixelSpacing") or (None, None)
    scale = scale_from("the DICOM header", "mm", across, down, depth)
    if layout.deep and scale.pixel_size and not depth:
        scale = scale._replace(size_source=f"{scale.size_source}; its slices are unevenly spaced")
    whole = lru_cache(1)(_read)

    def decode(plane: int) -> Raster:
        frame = frames[plane]
        return replace(_raster(frame, decode_frame(whole(frame.path), frame.number)), scale=scale)

    return Decoder(layout, decode, lambda: dict.fromkeys(frame.path for frame in frames))


def _arranged(frames: list[_Frame]) -> tuple[list[_Frame], Layout, float | None]:
    """In order, with their layout and the distance between slices. Repeated places are frames."""
    frames = sorted(frames, key=lambda each: (each.header.get("InstanceNumber") or 0, each.number))
    first, heights = frames[0].header, [frame.height for frame in frames]
    if None in heights:
        if interval := seconds(first.get("FrameTime"), "ms"):
            return frames, Layout(1, len(frames), False, interval), None
        depth = frames[0].holder("PixelMeasuresSequence").get("SpacingBetweenSlices")
        deep = len(frames) > 1 and ("MR" in first.get("Modality", "") or bool(depth))
        return frames, Layout(len(frames), 1, deep), abs(depth) if depth else None
    order = np.argsort(np.array(heights, float), kind="stable")
    gaps = np.diff(np.array(heights, float)[order])
    places = [np.sort(each) for each in np.split(order, 1 + np.flatnonzero(gaps > _SAME_PLACE))]
    if len(repeats := set(map(len, places))) > 1:
        raise InputError("the series has some positions more often than others: a file is missing")
    gaps = gaps[gaps > _SAME_PLACE]
    depth = round(gaps.mean(), 6) if len(gaps) and np.ptp(gaps) <= _EVEN * gaps.mean() else None
    layout = Layout(len(places), repeats.pop(), len(places) > 1)
    return [frames[at] for at in np.transpose(places).ravel()], layout, depth


def _raster(frame: _Frame, stored: Array) -> Raster:
    """With the rescale applied, and without the padding around the field of view."""
    header, rescale = frame.header, frame.holder("PixelValueTransformationSequence")
    if header.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, header)
    if stored.ndim == 3:
        return split_alpha(stored)
    opaque = None
    if (padding := header.get("PixelPaddingValue")) is not None:
        ends = np.array([padding, header.get("PixelPaddingRangeLimit", padding)]).astype(
            stored.dtype
        )
        opaque = (stored < ends.min()) | (stored > ends.max())
    values = apply_modality_lut(stored, rescale)
    if values is not stored:  # in the smallest type that holds them
        compact = values.astype(np.float32)
        whole = compact.clip(-32768, 32767).astype(np.int16)
        values = whole if np.array_equal(whole, compact) else compact
    unit = rescale.get("RescaleType", "HU" if header.get("Modality") == "CT" else "US")
    return Raster(values[..., None], opaque, value_unit="HU" * (unit == "HU"))
