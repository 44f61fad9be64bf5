"""Sample images and the icon."""

from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).with_name("samples")


class Sample(NamedTuple):
    """An image to try the models on.

    Attributes:
        title: Its name on screen.
        description: What makes it hard, in a user's words.
        image: The file.
        truth: The file of its true classes, where they are known.
        classes: K.
        credit: Who made it, and its licence.
    """

    title: str
    description: str
    image: Path
    truth: Path | None
    classes: int
    credit: str


def _drawn(name: str, title: str, description: str, classes: int = 2) -> Sample:
    image, truth = _FOLDER / f"{name}.png", _FOLDER / f"{name}-truth.png"
    return Sample(title, description, image, truth, classes, "Drawn by peanoseg; MIT licence")


SAMPLES = {
    "fish": _drawn("fish", "Fish: white noise", "Open water beside fine stripes, in heavy noise."),
    "coast": _drawn("coast", "Coast: speckle", "Land is brighter and noisier, as on radar."),
    "shell": _drawn("shell", "Shell: correlated noise", "Clouds of noise that no blur removes."),
    "maze": _drawn("maze", "Maze: uneven light", "A spot of light defeats every threshold."),
    "sunset": _drawn("sunset", "Sunset: three classes", "Three greys that overlap in noise.", 3),
    "cell": Sample(
        "Cell: phase microscope",
        "A real cell in saline, on a banded background.",
        _FOLDER / "cell.png",
        None,
        2,
        "Müller, Schürmann, Girardo, Cojoc and Guck, Optics Express 26(8), 2018; "
        "CC0, from scikit-image's data",
    ),
    "retina": Sample(
        "Retina: fundus camera",
        "Real blood vessels and small lesions, in low contrast.",
        _FOLDER / "retina.png",
        None,
        2,
        "High-Resolution Fundus database (Budai, Bock, Maier, Hornegger and Michelson, 2013); "
        "CC0, from scikit-image's data",
    ),
}
