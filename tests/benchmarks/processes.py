"""What only a new process shows: memory, start-up and compilation."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from numba.core.event import install_recorder

from images import blobs, in_bands, noisy_drawing, paint, real_like
from peanoseg.core import add_noise, segment, warm_up
from peanoseg.core.internal import MODELS
from peanoseg.resources import SAMPLES
from timing import TARGET_HEADER, THREADS, at_most, reported, side_of, steady, timed


def run_command(*words):
    command = [sys.executable, "-m", "peanoseg.app", *map(str, words)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def large_image(options):
    """Auto on 64 Mpixels of float32

    The peak is the resident memory of the whole process, input and Python included (Linux only).
    """
    yield TARGET_HEADER
    runs = []
    with TemporaryDirectory() as folder:
        for side in 2530, 8000:
            np.save(path := Path(folder, "image.npy"), noisy_drawing(side_of(side, options)))
            runs.append(in_new_process(_seconds_and_bytes, path))
    (tenth, _), (whole, peak) = runs
    yield at_most(48, "Peak memory", peak, " bytes a pixel")
    yield at_most(11, f"{whole:.2f} s over the {tenth:.2f} s of 6.4 Mpixels", whole / tenth, "×")


def _seconds_and_bytes(path):
    warm_up()
    pixels = np.load(path)
    seconds = min(timed(lambda: segment(pixels, threads=THREADS))[0] for _ in range(2))
    return seconds, peak_bytes() / pixels.size


def peak_bytes():
    """`getrusage` would report the parent's peak, which a child inherits."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def starting(options):
    """Start-up and compilation"""
    yield TARGET_HEADER
    yield at_most(0.3, "`peanoseg --help`", steady(lambda: run_command("--help"), options)[0], " s")
    with _empty_cache() as folder:
        job = partial(run_command, "segment", SAMPLES["fish"].image, "-o", folder, "--overwrite")
        yield at_most(5, "First-ever `peanoseg segment`", first := timed(job)[0], " s")
        yield reported("The same again", timed(job)[0], " s")
        rest = in_new_process(_warm_up_seconds)
        yield reported("First-ever run, and the kernels of every other model", first + rest, " s")
        again = in_new_process(_compiled_again)
    what = "Compiled again for other K, M, types, layouts, masks, strokes or noise"
    yield at_most(0, what + "".join(f"; `{name}`" for name in again), len(again), " kernels")


@contextmanager
def _empty_cache():
    with (
        TemporaryDirectory() as folder,
        patch.dict(os.environ, XDG_CACHE_HOME=folder, NUMBA_CACHE_DIR=folder),
    ):
        yield folder


def _warm_up_seconds():
    return timed(warm_up)[0]


def _compiled_again():
    """The kernels that `warm_up` did not leave in the cache, in the form that some call needs."""
    with install_recorder("numba:compile") as recorder:
        for name, model in MODELS.items():
            for pixels, truth, keywords in _variants():
                if model.needs_strokes:
                    keywords = {"scribbles": paint(truth)} | keywords
                segment(pixels, int(truth.max()) + 1, model=name, max_iterations=3, **keywords)
    functions = {event.data["dispatcher"].py_func for _, event in recorder.buffer}
    names = [f"{each.__module__}.{each.__name__}" for each in functions]
    return sorted(name.removeprefix("peanoseg.") for name in names if name.startswith("peanoseg"))


def _variants():
    truth, five = blobs(48, 56), blobs(48, 56, classes=5)
    pixels = 20 * add_noise(truth) + 40
    for dtype in "u1", "i2", ">u2", "f8":
        yield pixels.astype(dtype), truth, {}
    yield np.asfortranarray(pixels), truth, {"regimes": 8}
    yield pixels[::2, ::-1], truth[::2, ::-1], {"scans": 3, "noise": "per-class"}
    yield pixels[:1], np.arange(56, dtype=np.uint8)[None] // 28, {}
    yield add_noise(five, level=0.3), five, {}
    yield in_bands(truth, 3), truth, {}
    yield add_noise(truth, "speckle"), truth, {"noise": "speckle", "lighting": True}
    yield add_noise(truth, "correlated"), truth, {}
    yield real_like(truth), truth, {}
    yield real_like(truth), truth, {"scribbles": paint(truth)}
    mask, scribbles = np.tri(48, 56, 30, bool), paint(truth)
    yield pixels, truth, {"mask": mask, "scribbles": scribbles}
    for array in pixels, mask, scribbles:
        array.flags.writeable = False
    yield pixels, truth, {"mask": mask, "scribbles": scribbles}
