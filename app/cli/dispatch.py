"""From the words of the command line to the command that they name."""

import argparse
import io
import sys
from pathlib import Path
from typing import NoReturn

from peanoseg.core import InputError
from peanoseg.core.internal import software

from ..jobs import explain
from . import reproduce, segment
from .console import complain, say

_USAGE = """\
peanoseg [IMAGE_OR_PROJECT]
       peanoseg segment IMAGE_OR_FOLDER... -o FOLDER [options]
       peanoseg reproduce chains|risk [options]"""


class _Parser(argparse.ArgumentParser):
    """Says what is wrong in one line, without the usage."""

    def error(self, message: str) -> NoReturn:
        complain(f"{message} (see {self.prog} --help)")
        self.exit(2)

    def print_help(self, file: object = None) -> None:
        say(self.format_help().rstrip())


def dispatch(arguments: list[str]) -> int:
    """Run a command or, without one, open the window."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file names may be in any script
    parser = _Parser(
        "peanoseg",
        _USAGE,
        "Segment noisy images with no training and no tuning. "
        "Without a command, open the window, with the image or project in it if one is given.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(
        title="commands", metavar="COMMAND", prog="peanoseg", required=True
    )
    segment.add_options(commands.add_parser("segment", help="segment images without a window"))
    reproduce.add_options(commands.add_parser("reproduce", help="redo a paper's table"))
    try:
        if not arguments:
            return _open_window(None)
        if len(arguments) == 1 and arguments[0] not in commands.choices and arguments[0][:1] != "-":
            return _open_window(Path(arguments[0]))
        options = parser.parse_args(arguments)
        status: int = options.run(options)
    except SystemExit as ending:
        return int(ending.code or 0)
    except Exception as error:
        complain(explain(error))
        return 1
    return status


class _ShowVersion(argparse.Action):
    """Looks the version up only when asked, which keeps every other start quick."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        say(software())
        parser.exit()


def _open_window(path: Path | None) -> int:
    if path is not None and not path.exists():
        raise InputError(f"{path} is neither a file nor a command (see peanoseg --help)")
    from ..window import launch

    return launch(path)
