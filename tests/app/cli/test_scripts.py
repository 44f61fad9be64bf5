import shlex
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import tifffile

from peanoseg.app.jobs import Recipe, as_command, as_python
from peanoseg.core import Settings, Strokes, save_model, segment, write_scribbles
from peanoseg.core.internal import IGNORED


@pytest.fixture
def assert_repeated(peanoseg, monkeypatch):
    """Runs both scripts of a recipe in another folder, and compares what they make."""

    def check(image, recipe, expected):
        command, script = as_command(image, recipe), as_python(image, recipe)
        Path("elsewhere").mkdir()
        monkeypatch.chdir("elsewhere")
        assert peanoseg("", *shlex.split(command)[1:], "--outputs", "probabilities").status == 0
        written = tifffile.imread(f"results/{image.stem}.probabilities.tif")
        np.testing.assert_array_equal(written, np.moveaxis(expected.probabilities, -1, 0))
        names = {}
        exec(script, names)
        np.testing.assert_array_equal(names["result"].probabilities, expected.probabilities)
        assert names["result"].model.settings == expected.model.settings

    return check


@pytest.mark.parametrize(
    "settings",
    [Settings(), Settings(3, "shmc", 2, "per-class", False, False, 2, "bayes", 7, 1e-9, None, 5)],
)
def test_settings_and_awkward_names_survive(assert_repeated, save, load, settings):
    image = save("-it's $HOME é和.png")
    assert_repeated(image, Recipe(settings), segment(load(image), **asdict(settings)))


@pytest.mark.parametrize("masked", [False, True])
def test_plane_channels_strokes_and_mask_survive(assert_repeated, save, noisy, truth, masked):
    stack = np.array([np.dstack([noisy(3 * plane + c) for c in range(3)]) for plane in range(2)])
    tifffile.imwrite("stack.tif", stack, photometric="rgb")
    scribbles = np.full_like(truth, 255)
    scribbles[::9] = 1 - truth[::9]
    rows, columns = np.indices(truth.shape)
    write_scribbles("strokes.png", Strokes(np.where(rows == 4, IGNORED, scribbles)))
    recipe = Recipe(
        Settings(model="hemc"),
        scribbles=Path("strokes.png"),
        mask=save("mask.png", columns > 6) if masked else None,
        truth=save("truth.png", truth * 255),
        channels=(2, 0),
        plane=1,
    )
    mask = (rows != 4) & (columns > (6 if masked else -1))
    expected = segment(stack[1][..., [2, 0]], model="hemc", scribbles=scribbles, mask=mask)
    assert_repeated(Path("stack.tif"), recipe, expected)


def test_a_saved_model_is_applied(assert_repeated, save, load, noisy):
    model = segment(noisy(50), model="hmc").model
    save_model(model, "model.json")
    image = save("a.png")
    assert_repeated(image, Recipe(model=Path("model.json")), model.apply(load(image)))
