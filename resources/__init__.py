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
        advice: Why the published models do badly on it, if they do, and what to set.
    """

    title: str
    description: str
    image: Path
    truth: Path | None
    classes: int
    credit: str
    advice: str = ""

    @property
    def icon(self) -> Path:
        """A picture of it."""
        return self.image.with_suffix(".png")


def _drawn(name: str, title: str, description: str, classes: int = 2, advice: str = "") -> Sample:
    image, truth = _FOLDER / f"{name}.png", _FOLDER / f"{name}-truth.png"
    credit = "Drawn by peanoseg; MIT licence"
    return Sample(title, description, image, truth, classes, credit, advice)


_FOR_SPECKLE = (
    "By default, HMC, SHMC and HEMC expect one noise level, which speckle lacks. "
    "Under Noise and fitting, set Noise to Speckle."
)
_FOR_CLOUDS = (
    "By default, HMC, SHMC and HEMC expect white noise, so they take clouds for shapes. "
    "Tick Field or PMC, which model them."
)
_FOR_LIGHT = (
    "By default, HMC, SHMC and HEMC expect even light. "
    "Under Noise and fitting, set Lighting to Correct."
)

SAMPLES = {
    "fish": _drawn("fish", "Fish: white noise", "Open water beside fine stripes, in heavy noise."),
    "coast": _drawn(
        "coast", "Coast: speckle", "Land is brighter and noisier, as on radar.", advice=_FOR_SPECKLE
    ),
    "shell": _drawn(
        "shell",
        "Shell: correlated noise",
        "Clouds of noise that no blur removes.",
        advice=_FOR_CLOUDS,
    ),
    "maze": _drawn(
        "maze", "Maze: uneven light", "A spot of light defeats every threshold.", advice=_FOR_LIGHT
    ),
    "sunset": _drawn("sunset", "Sunset: three classes", "Three greys that overlap in noise.", 3),
    "rock": Sample(
        "Rock: a volume",
        "Pores that grow rarer with depth, as a noisy CT scan shows them.",
        _FOLDER / "rock.tif",
        _FOLDER / "rock-truth.tif",
        2,
        "Drawn by peanoseg; MIT licence",
    ),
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
        _FOR_LIGHT,
    ),
}
