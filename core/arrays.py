"""Names for the array types that the library passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int32]
Labels = NDArray[np.uint8]

NO_LABEL = 255
"""In labels, no data; in a truth image, unknown; in strokes, unpainted."""
