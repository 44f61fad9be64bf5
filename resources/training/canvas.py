"""The random numbers, fields and filters from which one simulated image is made."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from peanoseg.core.arrays import Array, Floats


@dataclass(frozen=True)
class Canvas:
    """A square picture, or a few neighbouring planes of a volume. Arrays are (depth, side, side).

    Attributes:
        step: The distance between planes, in pixels.
    """

    rng: np.random.Generator
    side: int
    depth: int = 1
    step: float = 1.0

    @property
    def shape(self) -> tuple[int, int, int]:
        """Of every array on this canvas."""
        return self.depth, self.side, self.side

    @property
    def heights(self) -> Floats:
        """(depth, 1, 1) each plane's distance from the middle one."""
        planes = np.arange(self.depth, dtype=np.float32) - self.depth // 2
        return planes[:, None, None] * np.float32(self.step)

    def chance(self, probability: float) -> bool:
        """True that often."""
        return self.rng.random() < probability

    def uniform(self, low: float, high: float) -> float:
        """A number between the two."""
        return low + (high - low) * self.rng.random()

    def log_uniform(self, low: float, high: float) -> float:
        """A size between the two, each doubling as likely as the next."""
        return float(low * (high / low) ** self.rng.random())

    def white(self) -> Floats:
        """Independent Gaussian noise of unit variance."""
        return self.rng.standard_normal(self.shape, np.float32)

    def field(self, scale: float, smoothness: float = 8.0, stretch: float = 1.0) -> Floats:
        """A Matérn field of unit variance, with features `scale` wide and `stretch` times as long.

        A `smoothness` of 8 is all but a Gaussian blur of white noise; 1.5 has detail at every size.
        """
        # The transform wraps around, which shows if the features are large.
        side = self.side if scale * stretch < self.side / 12 else self.side * 3 // 2
        side = fft.next_fast_len(side, real=True)
        down = fft.fftfreq(side).astype(np.float32)[:, None]
        across = fft.rfftfreq(side).astype(np.float32)
        angle = self.uniform(0, np.pi)
        cosine, sine = float(np.cos(angle)), float(np.sin(angle))
        squares = ((cosine * down + sine * across) * stretch) ** 2
        squares += (cosine * across - sine * down) ** 2
        amplitude = (1 + squares * ((2 * np.pi * scale) ** 2 / smoothness)) ** (-smoothness / 2)
        amplitude[0, 0] = 0
        noise = self.rng.random((self.depth, side, 2 * len(across)), np.float32) - 0.5
        planes = fft.irfft2(noise.view(np.complex64) * amplitude, (side, side))
        planes = planes[:, : self.side, : self.side]
        if self.depth > 1:
            apart = np.abs(self.heights[:, 0] - self.heights[:, 0, 0]) / (2 * scale)
            alike = np.exp(-(apart ** min(2, smoothness / 2 + 0.5))) + 1e-5 * np.eye(self.depth)
            planes = np.tensordot(np.linalg.cholesky(alike).astype(np.float32), planes, 1)
        return standardised(planes)

    def blur(self, values: Array, width: float) -> Floats:
        """A Gaussian blur, in depth too."""
        widths = (width / self.step * (self.depth > 1), width, width)
        blurred = ndimage.gaussian_filter(values.astype(np.float32), widths, truncate=3)
        return np.asarray(blurred, np.float32)

    def warp(self, picture: Array, down: Array, across: Array) -> Array:
        """One picture (side, side) on every plane, each pixel taken from so far away."""
        places = np.arange(self.side)
        rows = np.rint(places[:, None] + down).astype(np.intp).clip(0, self.side - 1)
        columns = np.rint(places + across).astype(np.intp).clip(0, self.side - 1)
        return np.asarray(picture[rows, columns])


def standardised(values: Array) -> Floats:
    """With mean 0 and variance 1."""
    centred = values - values.mean()
    return np.asarray(centred / (centred.std() + 1e-20), np.float32)


def quantile(values: Array, share: float) -> float:
    """Of a quarter of the pixels, which is enough."""
    some = values[:, ::2, ::2].ravel()
    rank = int(share * (len(some) - 1))
    return float(np.partition(some, rank)[rank])
