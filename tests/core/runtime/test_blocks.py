"""The block driver, and the threads and progress under it."""

import threading

import numpy as np
import pytest
from scipy.ndimage import uniform_filter

from peanoseg.core import Cancelled
from peanoseg.core.runtime.blocks import Cutting, map_blocks
from peanoseg.core.runtime.work import checkpoint, in_parallel, working


@pytest.mark.parametrize("seed", range(30))
def test_a_filter_within_the_halo_gives_the_same_in_blocks_as_whole(seed):
    rng = np.random.default_rng(seed)
    image, halo, axes = rng.random(rng.integers(1, 60, 3)), int(rng.integers(4)), 2 + seed % 2
    cutting = Cutting(
        int(rng.integers(8, 30)), halo, seed % 3 == 0, 4 if seed % 3 == 1 else 1, axes
    )

    def blur(part):
        return uniform_filter(part, 2 * halo + 1, axes=tuple(range(-axes, 0)))

    found, blocks = np.full_like(image, np.nan), cutting.blocks(image.shape)
    with working(None, 3):
        map_blocks(lambda block: [blur(image[block.window])], blocks, [found])
    assert found == pytest.approx(blur(image))
    assert sum(image[block.core].size for block in blocks) == image.size
    assert all(block.core[-1].start % cutting.multiple == 0 for block in blocks)
    assert not cutting.alike or len({image[block.window].shape for block in blocks}) == 1


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_parallel_calls_may_nest(threads):
    with working(None, threads):
        found = in_parallel(lambda row: in_parallel(lambda n: row * n, range(7)), range(9))
    assert np.array_equal(found, np.outer(range(9), range(7)))


def test_a_cancel_reaches_a_helper_in_the_middle_of_its_task():
    both, caller = threading.Barrier(2), threading.current_thread()

    def task(_):
        both.wait(10)
        while threading.current_thread() is not caller:
            checkpoint()

    def cancel(progress):
        raise Cancelled

    with pytest.raises(Cancelled), working(cancel, 2):
        in_parallel(task, range(2))


def test_a_helpers_failure_is_the_callers():
    both, caller = threading.Barrier(2), threading.current_thread()

    def task(_):
        both.wait(10)
        return 1 / (threading.current_thread() is caller)

    with pytest.raises(ZeroDivisionError), working(None, 2):
        in_parallel(task, range(2))
