"""A few steps of training give a file that the library can run."""

from itertools import repeat

import numpy as np
import pytest

from peanoseg.core.methods.network import running
from peanoseg.resources.training.examples import CLASS_SHARES, Example, draw_example

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")

from peanoseg.resources.training import exporting, training, unet  # noqa: E402


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
def test_a_trained_network_is_kept_and_exported_as_it_is(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    shares = CLASS_SHARES["more"]
    examples = [draw_example(rng, 64, shares) for _ in range(2)]
    batch = Example(*map(np.stack, zip(*examples, strict=True)))
    tensors = [torch.from_numpy(each) for each in batch]
    monkeypatch.setattr(training, "DataLoader", lambda *_, **__: repeat(tensors))
    monkeypatch.setattr(training, "_WARM_UP", 1)
    network = training.train(2, 0, tmp_path / "tiny.pt", shares)

    torch.manual_seed(0)
    trained, untrained = network.state_dict(), unet.UNet().state_dict()
    assert all(each.isfinite().all() for each in trained.values())
    assert not all(torch.equal(trained[name], untrained[name]) for name in trained)
    resumed = training.train(2, 1, tmp_path / "tiny.pt", shares).state_dict()
    assert all(torch.equal(trained[name], resumed[name]) for name in trained)

    exporting.export(network, tmp_path / "tiny.onnx")
    assert (tmp_path / "tiny.onnx").stat().st_size <= 2_000_000
    monkeypatch.setattr(running, "_FOLDER", tmp_path)
    inputs = batch.inputs[:1, :, :32].astype(np.float32)
    found = running.run("tiny", inputs.swapaxes(0, 1), 2)
    with torch.no_grad():
        maps, _, counts, _ = network.eval()(torch.from_numpy(inputs), torch.tensor([[2.0]]))
    expected = torch.pixel_shuffle(maps, 2).numpy().swapaxes(0, 1)
    np.testing.assert_allclose(found.maps, expected, atol=0.01 * np.abs(expected).max())
    np.testing.assert_allclose(found.counts, counts.softmax(1)[0].numpy(), atol=0.01)
