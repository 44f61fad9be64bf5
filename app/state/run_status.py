"""What each run is called, and whether it still matches the image on show."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields

from peanoseg.core import Settings
from peanoseg.core.internal import MODELS

from .runs import Run
from .session import Session


def stale_reason(session: Session, run: Run) -> str:
    """Why `run` no longer matches the image or the strokes; empty if it does."""
    if session.document is None:
        return ""
    if difference := run.document.difference_from(session.document):
        return difference
    return "" if run.strokes == session.strokes else "the strokes have changed"


def lags(session: Session, run: Run) -> bool:
    """Whether `run` has yet to follow the user to another part of the file."""
    current, own = session.document, run.document
    return current is not None and not own.difference_from(current) and own.part != current.part


def fits_panes(session: Session, run: Run) -> bool:
    """Whether `run` has the image's size, and so can be shown beside it."""
    return run.document.shape == session.sections.shape


def covers_image(session: Session, run: Run) -> bool:
    """Whether the labels of `run` are those of the very pixels on show."""
    return run in session.own_runs and fits_panes(session, run) and not lags(session, run)


def is_renumbered(session: Session, run: Run) -> bool:
    """Whether `run` shows edits whose class numbers were chosen under another K."""
    return run in session.own_runs and session.edited_classes not in (None, run.settings.classes)


def note_on(session: Session, run: Run) -> str:
    """What its model chose, in plain words, or else why it is out of date."""
    if session.document and lags(session, run):
        return run.refusals.get(session.document.part, "working…")
    if reason := stale_reason(session, run):
        return f"Out of date: {reason}"
    if run.edits != session.edits_for(run):
        return f"not yet corrected; {run.result.description}"
    if is_renumbered(session, run):
        return f"corrected for {session.edited_classes} classes; {run.result.description}"
    return run.result.description


def named_runs(session: Session) -> dict[str, Run]:
    """The runs, by the names that tell them apart. Those of other images say which."""
    by_ending: dict[str, list[Run]] = {}
    for run in session.runs:
        ending = "" if run in session.own_runs else f" of {run.document.title}"
        by_ending.setdefault(ending, []).append(run)
    return {
        name + ending: run
        for ending, runs in sorted(by_ending.items())
        for name, run in zip(names_of([run.settings for run in runs]), runs, strict=True)
    }


def comparable_runs(session: Session) -> dict[str, Run]:
    """By name, those that can be compared pixel by pixel."""
    return {name: run for name, run in named_runs(session).items() if fits_panes(session, run)}


def reference_run(session: Session) -> tuple[str, Run] | None:
    """The run that disagreement is measured from, and its name."""
    runs, chosen = comparable_runs(session), session.display.reference
    return (chosen, runs[chosen]) if chosen in runs else next(iter(runs.items()), None)


def names_of(all_settings: Sequence[Settings]) -> list[str]:
    """A short name for each run that tells it from the others: "SHMC(3), K=2"."""
    names, seen = [], Counter[str]()
    for settings in all_settings:
        title = MODELS[settings.model].title
        parts = [title if settings.regimes is None else f"{title}({settings.regimes})"]
        if any(other.classes != settings.classes for other in all_settings):
            parts.append(f"K={settings.classes}")
        siblings = [other for other in all_settings if other.model == settings.model]
        for option in fields(Settings):
            value = getattr(settings, option.name)
            telling = any(getattr(other, option.name) != value for other in siblings)
            if telling and value != option.default and option.name not in ("classes", "regimes"):
                parts.append(_phrase(option.name, value))
        name = ", ".join(parts)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def _phrase(option: str, value: object) -> str:
    words = option.replace("_", " ")
    if option in ("fitting", "decoding"):
        return str(value).upper()
    if isinstance(value, bool):
        return words if value else f"no {words}"
    return value if isinstance(value, str) else f"{words} {'all' if value is None else value}"
