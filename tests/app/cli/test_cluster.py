"""Large images and batches on a real Dask cluster on loopback, whose processes get killed."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from distributed import Client, LocalCluster

from peanoseg.app.jobs import job, stack
from peanoseg.core import draw_classes, load_model
from peanoseg.core.files.streaming import pieces
from peanoseg.core.internal import limit_memory

SMALL = """
import sys
from peanoseg.app.cli import main
from peanoseg.app.jobs import job
from peanoseg.core.files.streaming import pieces
job._SHARED, pieces.PIECE_BYTES = 0, 1 << 18
sys.exit(main())
"""


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, silence_logs=50, **options) as started:
        yield started


@pytest.fixture
def large(noisy, monkeypatch):
    monkeypatch.setattr(job, "_SHARED", 0)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1 << 18)
    pixels = noisy(0, draw_classes("coast", 2048, 3072))
    tifffile.imwrite("large.tif", pixels, tile=(256, 256))
    return pixels


def finished_pieces():
    return len(list(Path().glob("out/*.unfinished-*/*/sums-*")))


def wait_for_pieces(running):
    while finished_pieces() < 2:
        assert running()
        time.sleep(0.005)


def assert_complete(pixels):
    assert sorted(each.name for each in Path("out").iterdir()) == [
        "large.labels.tif",
        "large.report.json",
    ]
    labels = load_model("model.json").apply(pixels).labels
    np.testing.assert_array_equal(tifffile.imread("out/large.labels.tif"), labels)


def line_for(cluster):
    return (
        f"segment large.tif -o out --save-model model.json --scheduler {cluster.scheduler_address}"
    )


def test_a_killed_worker_loses_nothing(peanoseg, cluster, large):
    with Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))
    endings = []

    def kill():
        wait_for_pieces(lambda: not endings)
        os.kill(victim, signal.SIGKILL)
        endings.append("killed")

    run = threading.Thread(target=kill)
    run.start()
    endings.append(peanoseg(line_for(cluster)).status)
    run.join()
    assert endings == ["killed", 0]
    assert_complete(large)


def test_a_killed_client_carries_on(peanoseg, cluster, large):
    with subprocess.Popen([sys.executable, "-c", SMALL, *line_for(cluster).split()]) as first:
        wait_for_pieces(lambda: first.poll() is None)
        first.kill()
    assert not list(Path("out").glob("*.tif"))
    piece = min(Path().glob("out/*/*/sums-*"), key=lambda each: each.stat().st_mtime_ns)
    os.link(piece, "piece")  # a piece that was made again would be another file
    keep, kept = pieces.Pieces.sums, []

    def sums(self):
        kept.append(piece.samefile("piece"))
        return keep(self)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces.Pieces, "sums", sums)
        assert peanoseg(line_for(cluster)).status == 0
    assert kept == [True]
    assert_complete(large)


def test_a_batch_gives_what_it_gives_here(peanoseg, cluster, save, load):
    for name in "abcd":
        save(f"in/{name}.png")
    Path("in/e.png").write_text("no image")
    assert peanoseg("segment in -o here --count").status == 1
    ending = peanoseg(f"segment in -o there --count --scheduler {cluster.scheduler_address}")
    assert "4 done, 1 failed" in ending.out
    for name in ("d.labels.png", "objects.csv"):
        assert Path("there", name).read_bytes() == Path("here", name).read_bytes()


def test_an_unreachable_scheduler_gets_one_line(peanoseg, save):
    with socket.socket() as ours:  # bound, so that nothing else is there, but not listening
        ours.bind(("127.0.0.1", 0))
        ending = peanoseg(
            f"segment {save('a.png')} -o out --scheduler 127.0.0.1:{ours.getsockname()[1]}"
        )
    assert (ending.status, ending.err.count("\n")) == (1, 1)
    assert "cannot reach the scheduler" in ending.err


def test_an_image_over_the_budget_is_streamed_or_refused_with_the_reason(
    peanoseg, large, monkeypatch
):
    monkeypatch.setattr(stack, "_SMALL", 0)
    monkeypatch.setattr(stack, "free_memory", lambda: 1)
    try:
        assert "cannot be given clean-up" in peanoseg("segment large.tif -o out --fill-holes").err
        assert "1G or more" in peanoseg("segment large.tif -o out --memory 5M").err
        line = "segment large.tif -o out --model hmc --save-model model.json --memory 64G"
        assert peanoseg(line).status == 0
    finally:
        limit_memory(None)
    assert_complete(large)
    assert "kept" in peanoseg("segment large.tif -o out --model hmc").out
