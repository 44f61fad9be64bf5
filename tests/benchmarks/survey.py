"""Every model and feature on many kinds of image, to find the worst gap."""

import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import imageio.v3 as iio
import numpy as np

from images import blobs, in_bands, paint, real_like
from peanoseg import core
from peanoseg.core import OUTPUTS, add_noise, draw_classes, internal, segment
from peanoseg.core.internal import MODELS
from processes import run_command
from timing import THREADS, figure, side_of, steady, timed

# Name: height, width, classes, how the pixels are made from the truth, and what else is given.
_IMAGES = {
    "64×64": (64, 64, 2, add_noise, None),
    "256×256": (256, 256, 2, add_noise, None),
    "1 Mpixel": (1024, 1024, 2, add_noise, None),
    "1 Mpixel, real-like": (1024, 1024, 2, real_like, None),
    "1 Mpixel, correlated": (1024, 1024, 2, partial(add_noise, kind="correlated"), None),
    "1 Mpixel, speckle": (1024, 1024, 2, partial(add_noise, kind="speckle"), None),
    "1 Mpixel, masked": (1024, 1024, 2, add_noise, "mask"),
    "1 Mpixel, painted": (1024, 1024, 2, real_like, "scribbles"),
    "1 Mpixel, colour": (1024, 1024, 2, partial(in_bands, bands=3), None),
    "1 Mpixel, 16 bands": (1024, 1024, 2, partial(in_bands, bands=16), None),
    "1 Mpixel, K = 4": (1024, 1024, 4, add_noise, None),
    "1 Mpixel, K = 16": (1024, 1024, 16, partial(add_noise, level=0.3), None),
    "1021×1031": (1021, 1031, 2, add_noise, None),
    "33×31,000": (33, 31_000, 2, add_noise, None),
    "1×1,000,000": (1, 1_000_000, 2, add_noise, None),
    "16 Mpixels": (4096, 4096, 2, add_noise, None),
    "16 Mpixels, real-like": (4096, 4096, 2, real_like, None),
    "64 Mpixels": (8000, 8000, 2, add_noise, None),
}


def models(options):
    """Every model, through the library

    Seconds for one call, and in brackets the longest wait in milliseconds between two reports of
    progress, which is how long a cancel can take. Models that need strokes are given some.
    """
    names = options.models or list(MODELS)
    yield "Image", *(MODELS[name].title for name in names)
    core.warm_up()
    for title, (height, width, classes, spoil, extra) in _IMAGES.items():
        if options.cases not in title:
            continue
        shape = np.minimum((height, width), 64 if options.quick else height * width)
        truth = blobs(*shape, classes)
        pixels, strokes, cells = spoil(truth), paint(truth), []
        mask = blobs(*shape, radius=40) == 1 if extra == "mask" else None
        for name in names:
            scribbles = strokes if extra == "scribbles" or MODELS[name].needs_strokes else None
            cells.append(_time_and_gap(pixels, classes, model=name, mask=mask, scribbles=scribbles))
        yield title, *cells


def _time_and_gap(pixels, classes, **keywords):
    moments = [time.perf_counter()]

    def note(progress=None):
        moments.append(time.perf_counter())

    try:
        segment(pixels, classes, progress=note, threads=THREADS, **keywords)
    except core.InputError:
        return "refused"
    note()
    return f"{moments[-1] - moments[0]:.2f} ({1e3 * np.diff(moments).max():.0f})"


def features(options):
    """Every other feature, through the library

    Seconds, on an image of 16 Mpixels and 8 bits.
    """
    yield "Feature", "Seconds"
    core.warm_up()
    with TemporaryDirectory() as folder:
        for what, action in _features(Path(folder), side_of(4096, options)):
            yield what, figure(steady(action, options, 1)[0], "")


def _features(folder, side):
    truth = draw_classes("fish", side)
    yield "Draw a class image", lambda: draw_classes("fish", side)
    for kind in internal.NOISE_KINDS:
        yield f"Add {kind} noise", partial(add_noise, truth, kind)
    _write_images(folder, truth, [f"image.{suffix}" for suffix in ("png", "jpg", "tif", "bmp")])
    for path in sorted(folder.glob("image.*")):
        yield f"Read {path.suffix}", partial(core.read_image, path)
    yield "Read a truth", lambda: core.read_truth(folder / "truth.png", truth.shape)
    yield "Read strokes", lambda: core.read_scribbles(folder / "strokes.png", truth.shape)

    image = core.read_image(folder / "image.png")
    yield "Scan", lambda: core.scan_order(side, side)
    yield "Fit Auto", lambda: core.fit([image], threads=THREADS)
    model = core.fit([image], threads=THREADS)
    yield "Count the classes, and fit", lambda: core.fit([image], "auto", threads=THREADS)
    yield "Apply Auto", lambda: model.apply(image, threads=THREADS)
    yield "Save the model", lambda: core.save_model(model, folder / "model.json", overwrite=True)
    yield "Load the model", lambda: core.load_model(folder / "model.json")

    result = segment(image, model="hemc")  # the one model that has every output
    yield "Compare with the truth", lambda: core.compare(result.labels, truth)
    yield "Colour the labels", lambda: internal.colour_labels(result.labels)
    yield "Outline the labels", lambda: internal.outlines(result.labels)
    yield "Bring to display levels", lambda: internal.display_pixels(image)
    for name in OUTPUTS:
        yield f"Export {name}", partial(core.export, result, image, folder, "out", [name], True)


def command_line(options):
    """The command line

    Seconds from start to exit, on images of 1 Mpixel and 8 bits.
    """
    yield "Job", "Seconds"
    core.warm_up()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (batch := folder / "batch").mkdir()
        truth = draw_classes("fish", side_of(1024, options))
        _write_images(folder, truth, ["image.png", *(f"batch/{n}.png" for n in range(10))])
        image, strokes, model = (folder / name for name in ("image.png", "strokes.png", "m.json"))
        jobs = {
            each.title: [image, "--model", name, *["--scribbles", strokes] * each.needs_strokes]
            for name, each in MODELS.items()
            if name in (options.models or MODELS)
        }
        jobs["SHMC by SEM and MAP"] = [image, "--model=shmc", "--fitting=sem", "--decoding=map"]
        jobs["Auto, counting objects"] = [image, "--count"]
        jobs["Auto, every output"] = [image, "--outputs", "all", "--truth", folder / "truth.png"]
        jobs["Auto, painted"] = [image, "--scribbles", strokes, "--save-model", model]
        jobs["A folder of ten"] = [batch]
        jobs["A folder of ten, with the painted model"] = [batch, "--load-model", model]
        for what, words in jobs.items():
            job = partial(run_command, "segment", *words, "-o", folder / "out", "--overwrite")
            yield what, figure(timed(job)[0], "")


def _write_images(folder, truth, names):
    """Noisy images under `names`, beside their truth and some strokes."""
    for seed, name in enumerate(names):
        greys = 50 + 50 * add_noise(truth, seed=seed)
        iio.imwrite(folder / name, greys.clip(0, 255).astype(np.uint8))
    iio.imwrite(folder / "truth.png", 255 * truth)
    core.write_scribbles(folder / "strokes.png", core.Strokes(paint(truth)))
