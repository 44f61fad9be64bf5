"""Measure speed and accuracy beside peers, and print Markdown tables.

Run `python tests/benchmarks [SECTION...]` on a quiet machine, with the `benchmark` extra
installed. A section is a generator that takes the options and yields a header and then its rows.
"""

import argparse
import inspect
import os
import pkgutil
import platform
import re
from pathlib import Path

# Named rather than imported, so that a section needs only its own peers installed.
SECTIONS = {
    "graph-cut": "targets:against_graph_cut",
    "volume-cut": "volumes:against_graph_cut",
    "atropos": "volumes:against_atropos",
    "large-volume": "window:large_volume",
    "streamed": "streaming:against_memory",
    "ten-times": "streaming:ten_times",
    "workers": "streaming:workers",
    "batch": "streaming:small_batch",
    "small": "targets:small_images",
    "em": "em:iterations",
    "chains": "chains:fitting_and_decoding",
    "forest": "targets:against_forest",
    "threads": "targets:two_threads",
    "large": "processes:large_image",
    "start": "processes:starting",
    "window": "window:responsiveness",
    "models": "survey:models",
    "features": "survey:features",
    "command": "survey:command_line",
    "clicks": "window:from_click_to_result",
    "accuracy": "accuracy:errors",
    "real": "real:against_recipes",
    "calibration": "accuracy:calibration",
    "ablation": "ablation:without_each_step",
}
GROUPS = {
    "targets": ["graph-cut", "small", "em", "forest", "threads", "large", "start", "window"],
    "volumes": ["volume-cut", "atropos", "large-volume"],
    "streaming": ["streamed", "ten-times", "workers", "batch"],
    "survey": ["models", "features", "command", "clicks"],
}


def parse_options():
    parser = argparse.ArgumentParser("python tests/benchmarks", description=__doc__.split("\n")[0])
    names = [*SECTIONS, *GROUPS]
    parser.add_argument("sections", nargs="*", help=f"{', '.join(names)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="only check that it runs")
    parser.add_argument("--models", nargs="+", metavar="NAME", help="survey only these models")
    parser.add_argument("--cases", metavar="TEXT", default="", help="only images with this in name")
    parser.add_argument("--folder", type=Path, help="score pairs of NAME.* and NAME-truth.*")
    parser.add_argument(
        "--brain", type=Path, nargs=2, metavar=("IMAGE", "TRUTH"), help="for atropos"
    )
    parser.add_argument("--kinds", type=Path, help="for real: a folder for each kind of image")
    parser.add_argument(
        "--held-out", nargs="+", default=[], metavar="KIND", help="for real: averaged apart"
    )
    parser.add_argument("--picture", type=Path, help="draw the accuracy section to this PNG")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in names]:
        parser.error(f"sections must be among {', '.join(names)}, got {unknown[0]}")
    return options


def processor():
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    vectors = "with" if "avx512f" in text else "without"
    return f"{name[1]}, {vectors} AVX-512" if name else platform.processor()


def print_table(section, options):
    print(f"\n### {inspect.getdoc(section)}\n")
    for index, row in enumerate(section(options)):
        print(f"| {' | '.join(row)} |", flush=True)
        if index == 0:
            print("|---" * len(row) + "|", flush=True)


def main():
    options = parse_options()
    print(f"{processor()}; {os.cpu_count()} cores; Python {platform.python_version()}.")
    if options.quick:
        print("A quick run: images are far smaller than stated, and the figures mean nothing.")
    for wanted in options.sections or SECTIONS:
        for name in GROUPS.get(wanted, [wanted]):
            print_table(pkgutil.resolve_name(SECTIONS[name]), options)


if __name__ == "__main__":
    main()
