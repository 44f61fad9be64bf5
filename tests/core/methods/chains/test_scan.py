import numpy as np
import pytest

from peanoseg.core import InputError, scan_order
from peanoseg.core.methods.chains.scan import scan_valid, scan_within


def classic(side):
    """The Hilbert curve by its textbook recursion, as (row, column)."""
    if side == 1:
        return np.zeros((1, 2), int)
    half, part = side // 2, classic(side // 2)
    turned = part[:, ::-1]
    offsets = np.array([[half, 0], [half, half], [half - 1, side - 1]])
    return np.vstack([turned, part + offsets[0], part + offsets[1], offsets[2] - turned])


@pytest.mark.parametrize("side", [1, 2, 4, 8, 64])
def test_power_of_two_squares_get_the_classic_curve(side):
    assert np.array_equal(scan_order(side, side), classic(side) @ [side, 1])


def test_every_rectangle_is_covered_by_steps_to_neighbours():
    for height, width in [*np.ndindex(24, 24), (0, 999), (300, 6), (126, 200), (201, 98)]:
        order = scan_order(height + 1, width + 1)
        assert np.array_equal(np.sort(order), np.arange((height + 1) * (width + 1)))
        steps = np.abs(np.diff(np.divmod(order, width + 1)))
        assert steps.max(initial=1) == 1
        diagonal_needed = max(height, width) % 2 == 0 and min(height, width) % 2 == 1
        assert (steps.sum(axis=0) == 2).sum() <= diagonal_needed


def test_variants_differ_and_visit_just_the_valid_pixels():
    valid = np.random.default_rng(0).random((37, 50)) < 0.8
    orders = [scan_valid(valid, variant) for variant in range(32)]
    assert all(np.array_equal(np.sort(order), np.flatnonzero(valid)) for order in orders)
    assert len({order.tobytes() for order in orders}) == 32


def test_an_empty_side_is_refused():
    with pytest.raises(InputError, match="height"):
        scan_order(0, 4)


@pytest.mark.parametrize("seed", range(20))
def test_a_window_is_visited_in_the_order_of_the_whole_scan(seed):
    rng = np.random.default_rng(seed)
    frame = rng.integers(1, 600, 2)
    corner = rng.integers(frame)
    shape = rng.integers(frame - corner) + 1
    places = np.transpose(np.divmod(scan_order(*frame), frame[1])) - corner
    expected = places[((places >= 0) & (places < shape)).all(axis=1)] @ [shape[1], 1]
    assert np.array_equal(
        scan_within(*(each.tolist() for each in (frame, corner, shape))), expected
    )


def steps_of(shape):
    order = scan_order(*shape[1:], depth=shape[0])
    assert np.array_equal(np.sort(order), np.arange(np.prod(shape)))
    return np.abs(np.diff(np.unravel_index(order, shape)))


def test_the_scan_of_any_box_goes_from_neighbour_to_neighbour():
    for shape in [*np.ndindex(7, 7, 7), (30, 60, 56), (4, 130, 99)]:
        assert steps_of(np.add(shape, 1)).max(initial=0) <= 1
        assert (steps_of(2 * np.add(shape, 1)).sum(axis=0) == 1).all()


@pytest.mark.parametrize("side", [2, 4, 8])
def test_the_scan_of_a_cube_fills_one_smaller_cube_after_another(side):
    places = np.array(np.unravel_index(scan_order(16, 16, 16), (16,) * 3)) // side
    assert not np.ptp(places.reshape(3, -1, side**3), axis=2).any()


def test_a_box_within_a_volume_has_its_part_of_the_whole_scan():
    index = np.full((37, 41, 50), -1)
    index[5:30, 9:41, 0:22] = np.arange(25 * 32 * 22).reshape(25, 32, 22)
    whole = index.ravel()[scan_order(41, 50, 37)]
    assert np.array_equal(scan_within(index.shape, (5, 9, 0), (25, 32, 22)), whole[whole >= 0])


def test_turned_scans_of_a_box_differ():
    valid = np.ones((9, 12, 10), bool)
    scans = [scan_valid(valid, variant) for variant in range(12)]
    assert all(np.array_equal(np.sort(each), np.arange(valid.size)) for each in scans)
    assert len({each.tobytes() for each in scans}) == 12
