"""Which of a session's work is in files, and which would be lost."""

from pathlib import Path

from .edits import Edits
from .runs import Run
from .session import Session


def work_of(session: Session) -> tuple[object, ...]:
    """Changes whenever something does that is worth saving in a project."""
    runs = [(run.result.model, run.kept) for run in session.runs]
    image = session.document and session.document.choices
    return image, session.strokes, session.edits, session.settings, session.legend, runs


def is_unsaved(session: Session) -> bool:
    """Whether a project has changed or, without one, another image would cost some work."""
    if session.saved.work is not None:
        return work_of(session) != session.saved.work
    limited = session.document is not None and session.document.region is not None
    return limited or session.edits != Edits() or has_unsaved_strokes(session)


def is_worth_saving(session: Session) -> bool:
    """Whether that is so, or no project holds the kept runs, which outlast only the image."""
    kept = any(run.kept for run in session.runs)
    return is_unsaved(session) or (kept and session.saved.work is None)


def has_unsaved_strokes(session: Session) -> bool:
    """Whether there are strokes that no file of strokes holds."""
    return session.strokes not in ({}, session.saved.strokes)


def files_in_use(
    session: Session, strokes: bool = True, project: bool = True
) -> tuple[Path | None, ...]:
    """Those that nothing may replace. Whoever saves the `strokes` or the `project` exempts it."""
    documents = filter(None, (session.document, *(run.document for run in session.runs)))
    return (
        session.saved.strokes_path if strokes else None,
        session.saved.project_path if project else None,
        *(path for document in documents for path in document.inputs),
    )


def files_of(session: Session, run: Run) -> dict[str, Path]:
    """The files that hold the run's "image", "truth", "strokes", "touch-ups", "model"."""
    files = {"image": run.document.image.path, "truth": truth_path_of(session, run), **run.files}
    if (saved := run.saved_touch_ups) and saved[0] == session.edits_for(run).touch_ups:
        files["touch-ups"] = saved[1]
    if run.strokes and run.strokes == session.saved.strokes:
        files["strokes"] = session.saved.strokes_path
    return {kind: path for kind, path in files.items() if path is not None}


def truth_path_of(session: Session, run: Run) -> Path | None:
    """A truth may have been loaded, or removed, since the run was made."""
    if session.document and run in session.own_runs:
        return session.document.truth_path
    return run.document.truth_path


def forget_file(session: Session, path: Path) -> None:
    """Stop counting on what `path` held, since it has been written anew."""
    for run in session.runs:
        run.files = {kind: held for kind, held in run.files.items() if held != path}
        if run.saved_touch_ups and run.saved_touch_ups[1] == path:
            run.saved_touch_ups = None
    if session.saved.strokes_path == path:
        session.saved.strokes, session.saved.strokes_path = {}, None
