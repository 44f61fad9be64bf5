"""Refusing a job that cannot fit in memory, before it starts."""

import psutil

from .errors import InputError

_MOST_PIXELS = 2_000_000_000  # scans hold 32-bit indices
_FLOAT = 4
_FIXED_BYTES = 200e6  # compiled code, samples and tiles
_BOOKKEEPING_PLANES = 5  # the scan, the marks, the mask and the labels
_COPIES = 3  # of each channel: standardised, corrected, and laid out or denoised


def memory_needed(pixels: int, channels: int, planes: int) -> int:
    """About the most bytes that segmenting takes beside the image, with `planes` of results."""
    return int(_FIXED_BYTES + pixels * _FLOAT * (_COPIES * channels + planes + _BOOKKEEPING_PLANES))


def require_memory(pixels: int, channels: int, planes: int) -> None:
    """Raise `InputError` with the estimate if there is less memory free."""
    needed, free = memory_needed(pixels, channels, planes), psutil.virtual_memory().available
    if needed > max(free, 2 * _FIXED_BYTES):
        raise InputError(
            f"segmenting {pixels / 1e6:,.0f} Mpixels needs about {needed / 1e9:,.1f} GB of memory, "
            f"but {free / 1e9:,.1f} GB is free: crop the image, or use fewer classes or channels"
        )
    if pixels > _MOST_PIXELS:
        raise InputError(f"image must have at most {_MOST_PIXELS:,} pixels, got {pixels:,}")
