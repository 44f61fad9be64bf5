"""Asking about corrections whose class numbers a new K has given another meaning."""

from PySide6.QtWidgets import QWidget

from ...state.run_status import is_renumbered
from ..hub import Hub
from ..widgets.prompts import ask


def ask_about_renumbering(window: QWidget, hub: Hub) -> None:
    """Ask if a new run has another K than the corrections. Cancel leaves that run marked."""
    session = hub.session
    runs = [run for run in session.runs if not run.kept and is_renumbered(session, run)]
    if not runs:
        return
    classes = runs[0].settings.classes

    def clear() -> None:
        session.clear_touch_ups()
        session.steps.change(merged=(), of_class=None)
        hub.update()

    def keep() -> None:
        session.edited_classes = classes
        hub.update()

    ask(
        window,
        "The touch-ups, merges and the class of the objects were chosen among "
        f"{session.edited_classes} classes. This result has {classes}, "
        "so they may now name the wrong ones.",
        {"Clear Them": clear, "Keep Them": keep},
    )
