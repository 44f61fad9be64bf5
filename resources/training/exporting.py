"""From a trained network to the ONNX file that is shipped."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from peanoseg.core.methods.network.inputs import INPUTS
from peanoseg.core.methods.network.running import SUMMARY

from .unet import UNet

_LEAST_HALVED = 256  # smaller arrays are not worth storing in half precision


class _Windows(nn.Module):
    """The network on windows of one image, with probabilities in place of log-odds."""

    def __init__(self, network: UNet) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, inputs: Tensor, classes: Tensor, given: Tensor, trust: Tensor
    ) -> tuple[Tensor, ...]:
        maps, summary, counts, shares = self.network(inputs, classes, (given, trust))
        return maps, summary, counts.softmax(1), shares.softmax(1)


def export(network: UNet, path: Path) -> None:
    """Write the graph, with its weights in half precision. It computes in single precision."""
    example = torch.ones(2, INPUTS, 64, 96), torch.ones(1, 1), torch.ones(1, SUMMARY), torch.ones(1)
    written = io.BytesIO()
    torch.onnx.export(
        _Windows(network).eval(),
        example,
        written,
        input_names=["inputs", "classes", "given", "trust"],
        output_names=["maps", "summary", "counts", "shares"],
        dynamic_axes={"inputs": {0: "windows", 2: "height", 3: "width"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(written.getvalue())
    for weights in model.graph.initializer:
        values, name = numpy_helper.to_array(weights), weights.name
        if values.dtype == np.float32 and values.size >= _LEAST_HALVED:
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    onnx.checker.check_model(model)
    onnx.save(model, path)
