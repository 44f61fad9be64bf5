"""`peanoseg segment`: images in, labels and reports out, with no window."""

import argparse
import re
import shutil
import textwrap
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from peanoseg.core import OUTPUTS, InputError, Settings, read_scribbles
from peanoseg.core.internal import DEFAULT_OUTPUTS, MODELS, NOISES, check_targets, limit_memory

from ..jobs import Batch, BatchResult, Destination, Outcome, Recipe
from ..jobs.cluster import cluster_at
from .console import Watch, complain, say
from .settings import add_settings, given_settings
from .steps import add_steps, from_project, with_steps

_COUNTING = [name for name, output in OUTPUTS.items() if output.counts]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Make `parser` the segment command."""
    parser.set_defaults(run=_run)
    parser.usage = "%(prog)s IMAGE_OR_FOLDER... -o FOLDER [options]"
    parser.description = "Write FOLDER/<stem>.labels.png and <stem>.report.json for each image."
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n\n".join(
        [
            _glossary("models", {name: model.summary for name, model in MODELS.items()}),
            _glossary("noises", NOISES),
            _glossary("outputs", {name: output.summary for name, output in OUTPUTS.items()}),
        ]
    )
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER", help="what to segment"
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: all cores")
    parser.add_argument(
        "--memory",
        type=_size,
        metavar="SIZE",
        help="such as 2G; a larger image is worked in pieces (default: what is free)",
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")
    parser.add_argument("-q", "--quiet", action="store_true", help="print failures only")
    _add_writing(parser)
    add_settings(parser)
    add_steps(parser)
    _add_reading(parser)


def _add_writing(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("writing").add_argument
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="where results go")
    add(
        "--outputs",
        type=_output_names,
        action="extend",
        default=[],
        metavar="NAME,...",
        help="more outputs from the list below, or all (which leaves counting to --count)",
    )
    add("--tiff", action="store_true", help="write TIFF, which keeps pixel size and placement")
    add("--nifti", action="store_true", help="write NIfTI that overlays a NIfTI input")
    add("--zarr", action="store_true", help="write OME-Zarr")
    add("--save-model", type=Path, metavar="FILE", help="save the fitted model as JSON")
    add("--sheet", type=Path, metavar="FILE", help="show Auto's numbered alternatives in this PNG")
    add("--overwrite", action="store_true", help="do every image again, and replace its results")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add_file = partial(add, type=Path, metavar="FILE")
    add_file("--load-model", help="apply a saved model instead of fitting")
    add_file("--project", help="apply a project's model, steps, region and typed pixel size")
    add_file("--scribbles", help="strokes painted on the image")
    add_file("--mask", help="segment only where this is not black; a file, or a folder of them")
    add_file("--truth", help="print the error against these classes; a file, or a folder of them")
    add("--channels", type=_numbers, metavar="N,...", help="use only these, counted from 0")
    add("--dataset", metavar="NAME|N", help="which image, in a file that has several")
    add("--slices", action="store_true", help="a folder is one volume of numbered slices")
    either = parser.add_argument_group("planes").add_mutually_exclusive_group().add_argument
    either("--volume", action="store_true", help="unnamed pages or frames are slices along Z")
    either("--planes-apart", action="store_true", help="even slices along Z are separate pictures")
    add("--pixel-size", metavar="SIZE", help='such as "0.5 um", "1 x 1 x 5 mm", "600 dpi" or none')
    plane = partial(add, type=int, metavar="N")
    plane("--plane", help="segment only this plane of a stack, counted from 0")
    plane("--painted-plane", default=0, help="where the strokes of a one-plane file lie")


def _glossary(title: str, entries: dict[str, str]) -> str:
    width = max(40, shutil.get_terminal_size().columns - 2)
    lines = (
        textwrap.fill(text, width, initial_indent=f"  {name:<15}", subsequent_indent=" " * 17)
        for name, text in entries.items()
    )
    return "\n".join([f"{title}:", *lines]).replace("%", "%%")


def _output_names(text: str) -> list[str]:
    names = (
        [name for name in OUTPUTS if name not in _COUNTING] if text == "all" else text.split(",")
    )
    for name in names:
        if name not in OUTPUTS:
            raise argparse.ArgumentTypeError(
                f"must be all or of {', '.join(OUTPUTS)}, got {name!r}"
            )
    return names


def _numbers(text: str) -> tuple[int, ...]:
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise argparse.ArgumentTypeError(f"must be numbers such as 0,2, got {text!r}")
    return tuple(map(int, text.split(",")))


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])(?:I?B)?", text.upper())
    size = int(float(found[1]) * 1024 ** (2 + "MGT".index(found[2]))) if found else 0
    if size < 1 << 30:
        raise argparse.ArgumentTypeError(f"must be 1G or more, such as 1.5G, got {text!r}")
    return size


def _run(options: argparse.Namespace) -> int:
    limit_memory(options.memory)
    if options.scheduler is not None:  # whose workers are in other folders
        for name, value in vars(options).items():
            setattr(options, name, value.absolute() if isinstance(value, Path) else value)
        options.sources = [source.absolute() for source in options.sources]
    recipe = _recipe(options)
    if options.project is None:
        return _segment(with_steps(recipe, options), options)
    check_targets(filter(None, [options.save_model, options.sheet]), True, [options.project])
    if options.scheduler is not None:  # its workers must see the model too
        options.output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(
        prefix=".peanoseg-", dir=options.scheduler and options.output
    ) as scratch:
        recipe = with_steps(from_project(recipe, options.project, Path(scratch)), options)
        taken = {"region": recipe.region, "pixel size": recipe.pixel_size}
        for name, value in taken.items():
            if value and not options.quiet:
                say(f"every image gets the {name} {value}")
        return _segment(recipe, options)


def _segment(recipe: Recipe, options: argparse.Namespace) -> int:
    if options.threads is not None and options.threads < 1:
        raise InputError(f"threads must be 1 or more, got {options.threads}")
    destination = Destination(
        options.output,
        (*DEFAULT_OUTPUTS, *options.outputs, *_COUNTING * options.count),
        options.tiff,
        options.overwrite,
        model=options.save_model,
        sheet=options.sheet,
        nifti=options.nifti,
        zarr=options.zarr,
    )
    batch = Batch(options.sources, recipe, destination)
    watch = Watch(options.quiet)

    def announce(outcome: Outcome) -> None:
        if outcome.status == "failed":
            watch.show(complain, outcome.reason)
        elif not options.quiet:
            watch.show(say, _news(outcome, destination.folder))

    def work() -> BatchResult:
        with cluster_at(options.scheduler) as executor:
            shared = {"threads": options.threads, "saving": watch.saving, "executor": executor}
            return batch.run(watch.report, announce, **shared)

    result = watch.run(work)
    if result.summary is not None and not options.quiet:
        counts = Counter(outcome.status for outcome in result.outcomes)
        tally = ", ".join(f"{counts[status]} {status}" for status in sorted(counts))
        say(f"{tally}; see {result.summary}")
    return 1 if result.failures else 0


def _recipe(options: argparse.Namespace) -> Recipe:
    settings = given_settings(options)
    saved = [name for name in ("load_model", "project") if getattr(options, name)]
    if saved and (others := [*saved[1:], *settings]):
        first, second = (name.replace("_", "-") for name in (others[0], saved[0]))
        raise InputError(f"--{first} cannot go with --{second}: a saved model keeps its settings")
    if options.scribbles is not None and "classes" not in settings:
        settings["classes"] = read_scribbles(options.scribbles).classes
    return Recipe(
        Settings(**settings),
        options.load_model,
        options.scribbles,
        options.mask,
        options.truth,
        options.channels,
        options.plane,
        options.painted_plane,
        options.dataset,
        options.pixel_size,
        options.slices,
        options.volume,
        options.planes_apart,
    )


def _news(outcome: Outcome, folder: Path) -> str:
    report = outcome.report
    notes = ["kept from an earlier run" if outcome.status == "kept" else report["description"]]
    notes += report.get("remarks", ())
    if empty := [str(figures["label"]) for figures in report["classes"] if not figures["pixels"]]:
        notes.append(f"no pixel in class {', '.join(empty)}")
    if objects := report.get("objects"):
        notes.append(objects["description"])
    if report["truth"] is not None:
        notes.append(f"error {report['truth']['error_rate']:.2%}")
    return f"{outcome.image} -> {folder / report['files'][0]}: {'; '.join(notes)}"
