"""Images that are worked in pieces: their memory, and their speed here and on a cluster."""

import os
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import imagecodecs
import numpy as np
import tifffile
import zarr
from scipy.ndimage import gaussian_filter

from peanoseg.app.cli import main
from peanoseg.core import export, read_volume, segment, warm_up
from processes import in_new_process, peak_bytes
from timing import TARGET_HEADER, at_least, at_most, reported, side_of, timed

TILE, CUBE = 512, 128


def pattern(shape):
    """Blobs under white noise, 2σ apart, that can be laid side by side."""
    random = np.random.default_rng(0)
    truth = gaussian_filter(random.standard_normal(shape, np.float32), 6, mode="wrap") > 0
    return np.uint8(100 + 40 * truth + 20 * random.standard_normal(shape, np.float32).clip(-5, 5))


def write_picture(folder, side):
    whole, count = pattern((4 * TILE,) * 2).reshape(4, TILE, 4, TILE), -(-side // TILE)
    packed = {at: imagecodecs.zlib_encode(whole[at[0], :, at[1]].copy()) for at in np.ndindex(4, 4)}
    tiles = (packed[row % 4, column % 4] for row, column in np.ndindex(count, count))
    options = {"tile": (TILE, TILE), "compression": "zlib", "bigtiff": True}
    tifffile.imwrite(folder / "a.tif", tiles, shape=(side, side), dtype="u1", **options)
    return folder / "a.tif"


def write_volume(folder, side):
    group, cube = zarr.open_group(folder / "a.zarr", mode="w"), pattern((CUBE,) * 3)
    array = group.create_array("0", shape=(side,) * 3, chunks=(64,) * 3, dtype="u1")
    for corner in product(range(0, side, CUBE), repeat=3):
        array[tuple(slice(at, at + CUBE) for at in corner)] = cube[
            *(slice(side - at) for at in corner)
        ]
    group.attrs["multiscales"] = [{"axes": [*"zyx"], "datasets": [{"path": "0"}]}]
    return folder / "a.zarr"


def command(path, *words):
    """The seconds and the peak GiB, with the kernels loaded."""
    warm_up()
    line = ["segment", str(path), "-o", str(path.with_name("out")), "-q", "--overwrite", *words]
    seconds, status = timed(lambda: main(line))
    assert status == 0
    return seconds, peak_bytes() / 2**30


def in_memory(path):
    def work():
        image = read_volume(path) if path.is_dir() else tifffile.imread(path)
        export(segment(image), image, path.with_name("out"), "whole", tiff=True)

    warm_up()
    return timed(work)[0]


def against_memory(options):
    """Auto from file to file at `--memory 1.5G`, against the same in memory"""
    yield TARGET_HEADER
    for name, write, side in (
        ("24,576² TIFF", write_picture, 24_576),
        ("1024³ Zarr", write_volume, 1024),
    ):
        with TemporaryDirectory() as folder:
            path = write(Path(folder), side_of(side, options))
            seconds, peak = in_new_process(command, path, "--memory", "1.5G")
            yield at_most(1.5, f"{name}: peak memory", peak, " GiB")
            whole = in_new_process(in_memory, path)
            yield at_least(
                0.7, f"{name}: speed, {seconds:.0f} s against {whole:.0f} s", whole / seconds, "×"
            )


def ten_times(options):
    """The HMC's peak memory at `--memory 1.5G`, on a picture and on ten times its pixels"""
    yield TARGET_HEADER
    for side in 24_576, 77_824:
        with TemporaryDirectory() as folder:
            path = write_picture(Path(folder), side_of(side, options))
            seconds, peak = in_new_process(command, path, "--memory", "1.5G", "--model", "hmc")
            yield at_most(1.5, f"{side:,}² in {seconds:.0f} s", peak, " GiB")


def workers(options):
    """Auto on a 16,384² TIFF, on a local cluster whose workers have one thread each"""
    from distributed import Client, LocalCluster

    yield TARGET_HEADER
    with TemporaryDirectory() as folder:
        path, times = write_picture(Path(folder), side_of(16_384, options)), []
        for count in 1, 2:
            settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            with LocalCluster(n_workers=count, **settings) as cluster, Client(cluster) as client:
                client.run(warm_up)
                times.append(
                    in_new_process(command, path, "--scheduler", cluster.scheduler_address)[0]
                )
            yield reported(f"{count} worker(s)", times[-1], " s")
    yield reported("Two against one", times[0] / times[1], "×")


def small_batch(options):
    """Auto on 40 pictures of 256×256, with one thread and with every core"""
    yield TARGET_HEADER
    with TemporaryDirectory() as folder:
        (images := Path(folder, "in")).mkdir()
        for number in range(40):
            tifffile.imwrite(images / f"{number}.tif", np.roll(pattern((256, 256)), number))
        for threads in 1, os.cpu_count():
            yield reported(
                f"{threads} thread(s)",
                in_new_process(command, images, "--threads", str(threads))[0],
                " s",
            )
