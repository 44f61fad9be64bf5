"""How the results are looked at."""

from dataclasses import dataclass, field

from .camera import Point


@dataclass
class Display:
    """None of it changes a result.

    Attributes:
        views: The names in `VIEWS` that have panes.
        levels: The values shown as black and white; None chooses them.
        opacity: Of the overlay.
        probable_class: The class whose probability is shown.
        reference: The name of the run that the others are compared with.
        enlarged: The title of the pane that fills the window alone.
        pointer: The image point under the mouse.
        section: The number of the section that it is in.
        scanning: Whether the plot along the scan is open, which offers every view.
        counting: Whether the table of objects is open.
        selected_object: The number of the selected run's object that is picked out; 0 for none.
    """

    views: set[str] = field(default_factory=lambda: {"labels", "auxiliary"})
    levels: tuple[float, float] | None = None
    opacity: float = 0.4
    probable_class: int = 1
    reference: str = ""
    enlarged: str | None = None
    pointer: Point | None = None
    section: int = 0
    scanning: bool = False
    counting: bool = False
    selected_object: int = 0
