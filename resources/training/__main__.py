"""Train Auto's network on simulated images: `python -m peanoseg.resources.training FILE.onnx`."""

import argparse
from pathlib import Path

import torch

from .examples import CLASS_SHARES
from .exporting import export
from .training import train

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m peanoseg.resources.training", description=__doc__)
    parser.add_argument("output", type=Path, help="a checkpoint beside it lets a stopped run go on")
    parser.add_argument("--classes", choices=CLASS_SHARES, default="two", help="what it is for")
    parser.add_argument("--steps", type=int, default=127_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.output.exists():
        parser.error(f"{options.output} exists, and saved models may depend on it")
    torch.set_flush_denormal(True)
    checkpoint, shares = options.output.with_suffix(".pt"), CLASS_SHARES[options.classes]
    export(train(options.steps, options.seed, checkpoint, shares), options.output)
