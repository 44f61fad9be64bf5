"""From a TIFF page's stored samples to the grey or RGB that a viewer shows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage

from ....arrays import Array, Floats
from ....runtime.blocks import row_bands
from ..raster import RGB_NAMES, Raster, from_palette

_JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.ALT_JPEG, COMPRESSION.JPEG_LOSSY)

# CIE XYZ, relative to the D50 white, to linear sRGB.
_D50 = np.array([0.9642, 1.0, 0.8252])
_XYZ_TO_RGB = _D50 * [
    [3.1339, -1.6169, -0.4906],
    [-0.9788, 1.9161, 0.0335],
    [0.0719, -0.2290, 1.4052],
]
_YCBCR_TO_RGB = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])


def as_seen(samples: Array, page: TiffPage) -> Raster:
    """Take alpha out of (H, W, S) samples, and apply the page's colour space."""
    raster = _without_alpha(samples, page)
    samples, space = raster.samples, page.photometric
    if space == PHOTOMETRIC.MINISWHITE:
        return replace(raster, samples=_inverted(samples, page.bitspersample))
    if space == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # The standard asks for 16-bit entries, but some programs write 8-bit ones.
        palette = (page.colormap.T >> (8 if page.colormap.max() > 255 else 0)).astype(np.uint8)
        indices: Array = samples[..., 0].astype(np.uint8 if len(palette) <= 256 else np.uint16)
        return replace(from_palette(indices, palette), alpha=raster.alpha)
    if space == PHOTOMETRIC.SEPARATED and samples.shape[2] == 4:
        samples = _converted(samples, _from_cmyk)
    elif space in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB) and samples.shape[2] == 3:
        samples = samples.view(f"u{samples.itemsize}")
        if space == PHOTOMETRIC.CIELAB:  # its a and b are signed: shift them to be as ICCLAB's
            samples[..., 1:] ^= 1 << (8 * samples.itemsize - 1)
        samples = _converted(samples, _from_lab)
    elif space == PHOTOMETRIC.YCBCR and page.compression not in _JPEG:
        samples = _converted(samples, _from_ycbcr)
    elif space not in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR) or samples.shape[2] < 3:
        return raster
    return replace(raster, samples=samples, names=RGB_NAMES)


def _without_alpha(samples: Array, page: TiffPage) -> Raster:
    extras = list(page.extrasamples)
    if page.photometric == PHOTOMETRIC.RGB and samples.shape[2] == 4 and not extras:
        extras = [EXTRASAMPLE.UNASSALPHA]
    kinds = dict(enumerate(extras, samples.shape[2] - len(extras)))
    alphas = [index for index, kind in kinds.items() if kind != EXTRASAMPLE.UNSPECIFIED]
    if not alphas:
        return Raster(samples)
    alpha, colours = samples[..., alphas[0]], np.delete(samples, alphas, axis=2)
    if kinds[alphas[0]] == EXTRASAMPLE.ASSOCALPHA:
        full = _full_scale(samples)
        faded = (alpha > 0) & (alpha < full)
        restored = colours[faded] * (full / alpha[faded, None])
        colours[faded] = restored if full == 1 else restored.round().clip(max=full)
    return Raster(colours, alpha=alpha)


def _inverted(samples: Array, bits: int) -> Array:
    if samples.dtype.kind == "u":
        return np.asarray(samples.dtype.type(2**bits - 1) - samples)
    return -samples if samples.dtype.kind == "f" else ~samples


def _full_scale(samples: Array) -> int:
    return int(np.iinfo(samples.dtype).max) if samples.dtype.kind in "iu" else 1


def _converted(samples: Array, to_rgb: Callable[[Floats], Array]) -> Array:
    """RGB of the same type, through a function of samples that run from 0 to 1."""
    full = _full_scale(samples)
    rgb = np.empty((*samples.shape[:2], 3), samples.dtype)
    for rows in row_bands(samples.shape):
        band = to_rgb(np.divide(samples[rows], full, dtype=np.float32)).clip(0, 1)
        rgb[rows] = band if full == 1 else np.rint(band * full)
    return rgb


def _from_cmyk(inks: Floats) -> Array:
    return (1 - inks[..., :3]) * (1 - inks[..., 3:])


def _from_ycbcr(samples: Floats) -> Array:
    return np.asarray((samples - [0, 128 / 255, 128 / 255]) @ _YCBCR_TO_RGB.T)


def _from_lab(samples: Floats) -> Array:
    lightness, a, b = np.moveaxis(samples * [100, 255, 255] - [0, 128, 128], -1, 0)
    roots = (lightness[..., None] + 16) / 116 + np.stack([a / 500, 0 * a, -b / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29))
    linear: Array = (xyz @ _XYZ_TO_RGB.T).clip(0)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
