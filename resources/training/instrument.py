"""What an instrument does to a phantom: optics, illumination, noise, and the storing of values."""

import numpy as np

from peanoseg.core.arrays import Floats

from .canvas import Canvas, quantile
from .phantom import Phantom


def photograph(canvas: Canvas, phantom: Phantom) -> Floats:
    """The stored image."""
    values = _illuminate(canvas, _focus(canvas, phantom), phantom)
    speckled = canvas.chance(0.3 if phantom.width > 12 else 0.08)
    values = (_add_speckle if speckled else _add_noise)(canvas, values, phantom)
    return _store(canvas, values, phantom)


def _focus(canvas: Canvas, phantom: Phantom) -> Floats:
    values = phantom.values
    # With many classes, an edge leaps many levels, and its halo must not hide those beside it.
    halo = min(1, 3 / max(1, int(phantom.labels.max())))
    if canvas.chance(0.12):  # bright and dark fringes, as from sharpening or phase contrast
        detail = values - canvas.blur(values, canvas.log_uniform(1, 5))
        values = values + halo * canvas.uniform(0.2, 1.2) * detail
    if canvas.chance(0.08):  # relief, lit from one side
        relief = halo * canvas.blur(values, canvas.log_uniform(0.7, 2))
        down, across = np.gradient(relief, axis=(1, 2))
        values = values + canvas.uniform(-1.2, 1.2) * down + canvas.uniform(-1.2, 1.2) * across
    if canvas.chance(0.15):  # haze
        haze = canvas.blur(values, canvas.log_uniform(3, 10))
        values = values + halo * canvas.uniform(0.1, 0.4) * (haze - values)
    if canvas.chance(0.85):
        widest = float(np.clip(0.5 * phantom.width, 0.7, 2.5))
        values = canvas.blur(values, canvas.log_uniform(0.35, widest))
    return values


def _illuminate(canvas: Canvas, values: Floats, phantom: Phantom) -> Floats:
    """Light can be far stronger than the contrast only where it is far broader than the shapes."""
    values = values + canvas.log_uniform(0.03, 3)
    if phantom.width < canvas.side / 20 and phantom.labels.max() < 2 and canvas.chance(0.15):
        values = _stain(canvas, values, phantom)
    if canvas.chance(0.4):
        return values
    if canvas.chance(0.4):
        places = np.linspace(-1, 1, canvas.side, dtype=np.float32)
        row, column = canvas.rng.normal(0, canvas.log_uniform(0.1, 3), 2).tolist()
        light = -((places[:, None] - row) ** 2) - (places - column) ** 2
        light, scale = (light - light.mean()) / light.std(), canvas.side / 2
    else:
        scale = canvas.log_uniform(canvas.side / 10, canvas.side / 2)
        light = canvas.field(scale)
    if scale > 5 * phantom.width and phantom.labels.max() < 3 and canvas.chance(0.35):
        # A deep shadow, in which the bright class is darker than the dark one is elsewhere.
        shade = 1 / (1 + np.exp(canvas.uniform(1, 2.5) * (light + canvas.uniform(0, 1.3))))
        return np.asarray(values * (1 - canvas.uniform(0.4, 0.85) * shade), np.float32)
    most = float(np.clip(0.3 * (scale / phantom.width) ** 0.6, 0.2, 1.6))
    strength = canvas.log_uniform(0.05, most) / (1 + phantom.labels.max() / 4)
    if canvas.chance(0.5):
        return np.asarray(values + strength * light, np.float32)
    gain = min(0.5, strength / (abs(float(values.mean())) + 0.5))
    return np.asarray(values * np.exp(gain * light), np.float32)


def _stain(canvas: Canvas, values: Floats, phantom: Phantom) -> Floats:
    """Blots, tears and folds far broader than the shapes, which still show through them."""
    field = canvas.field(canvas.log_uniform(2 * phantom.width + 2, canvas.side / 5), 3)
    blot = canvas.blur(field > quantile(field, canvas.uniform(0.6, 0.95)), canvas.log_uniform(1, 8))
    tint = quantile(values, canvas.rng.choice([0.01, 0.99]))
    return np.asarray(values + canvas.uniform(0.2, 0.65) * blot * (tint - values), np.float32)


def _grain(canvas: Canvas) -> Floats:
    return canvas.white() if canvas.chance(0.5) else canvas.field(canvas.log_uniform(0.4, 1.6))


def _add_noise(canvas: Canvas, values: Floats, phantom: Phantom) -> Floats:
    """Sensor noise, shot noise, or the noise of a magnitude; perhaps with the lines of a scan."""
    most = min(1.5, 0.2 * phantom.width + 0.4) / max(1, phantom.labels.max()) ** 0.4
    most *= 1 + (canvas.depth > 1) * 0.6 / canvas.step  # near planes let shapes show through more
    level = canvas.log_uniform(0.015, most) if canvas.chance(0.7) else canvas.uniform(0.2, 1) * most
    noise = _grain(canvas) * level
    if canvas.chance(0.3):
        noise *= np.sqrt(values.clip(0.02) / (np.abs(values).mean() + 0.02))
    if canvas.chance(0.06):
        lines = canvas.white()[:, :1] * (0.4 * min(level, 0.4))
        noise += lines if canvas.chance(0.5) else lines.swapaxes(1, 2)
    if canvas.chance(0.08):
        ground = float(np.median(values[phantom.labels == 0]))
        return np.hypot(values - ground + noise, _grain(canvas) * level * canvas.chance(0.5))
    values = values + noise
    if canvas.chance(0.3):  # a tone curve
        low, high = quantile(values, 0.002), quantile(values, 0.998)
        scaled = (values - low) / (high - low) + canvas.uniform(0.03, 0.4)
        values = scaled.clip(0.01) ** canvas.log_uniform(0.5, 2)
    return values


def _add_speckle(canvas: Canvas, values: Floats, phantom: Phantom) -> Floats:
    """Radar and ultrasound, stored as power, as amplitude or in decibels."""
    looks = canvas.log_uniform(1, 10) + 6 * (phantom.width < 5)
    speckle = canvas.rng.standard_gamma(looks, canvas.shape, np.float32) / looks
    if canvas.chance(0.6):
        speckle = canvas.blur(speckle**2, canvas.uniform(0.4, 1.1)) ** canvas.uniform(0.5, 1)
    contrast = canvas.uniform(0.7, 3) / max(1, phantom.labels.max()) ** 0.5
    reach = max(3, int(phantom.labels.max()))
    heights = (values - float(np.median(values))).clip(-reach, reach)
    power = np.exp(contrast * heights) * speckle + 1e-6
    stored = np.log(power) if canvas.chance(0.25) else power ** (0.5 if canvas.chance(0.5) else 1)
    return np.asarray(stored, np.float32)


def _store(canvas: Canvas, values: Floats, phantom: Phantom) -> Floats:
    """Clipping at either end, hot pixels, and rounding to few grey levels."""
    labels, spread = phantom.labels, float(values.std())
    if canvas.chance(0.15):
        brightest = float(np.median(values[labels == labels.max()])) - 0.1 * spread
        values = values.clip(max=max(quantile(values, canvas.uniform(0.5, 0.995)), brightest))
    if canvas.chance(0.15):
        darkest = float(np.median(values[labels == 0])) + 0.1 * spread
        values = values.clip(min(quantile(values, canvas.uniform(0.005, 0.98)), darkest))
    if canvas.chance(0.06):
        hot = canvas.rng.random(canvas.shape) < canvas.log_uniform(0.0003, 0.01)
        values = np.where(hot, values.max() + spread * canvas.log_uniform(1, 20), values)
    if canvas.chance(0.2):
        span = quantile(values, 0.998) - quantile(values, 0.002) + spread
        values = np.rint(values * (canvas.log_uniform(8 * (1 + labels.max()), 256) / (span + 1e-9)))
    return values
