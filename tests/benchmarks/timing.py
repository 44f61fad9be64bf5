"""Clocks, and the rows of a table of targets."""

import statistics
import time

import numpy as np
from threadpoolctl import threadpool_limits

THREADS = 2
TARGET_HEADER = ("What", "Measured", "Target", "Verdict")


def timed(action):
    """The seconds that one call takes, and what it returns."""
    started = time.perf_counter()
    outcome = action()
    return time.perf_counter() - started, outcome


def steady(action, options, repeats=5):
    """As `timed`, but the median of several calls, after one that loads the kernels."""
    outcome = action()
    calls = 1 if options.quick else repeats
    return statistics.median(timed(action)[0] for _ in range(calls)), outcome


def peak_rate(threads, options):
    """Multiply-adds a second in a large float32 matrix product."""
    matrix = np.ones((side_of(2048, options),) * 2, np.float32)
    with threadpool_limits(threads):
        return len(matrix) ** 3 / steady(lambda: matrix @ matrix, options)[0]


def side_of(side, options):
    """The side of an image, which a quick run shrinks."""
    return max(side // 16, min(side, 96)) if options.quick else side


def figure(value, unit):
    return f"{float(f'{value:.3g}'):g}{unit}"


def reported(what, value, unit):
    return what, figure(value, unit), "", ""


def at_most(limit, what, value, unit):
    return what, figure(value, unit), f"≤ {figure(limit, unit)}", _verdict(value <= limit)


def at_least(limit, what, value, unit):
    return what, figure(value, unit), f"≥ {figure(limit, unit)}", _verdict(value >= limit)


def _verdict(met):
    return "met" if met else "**missed**"
