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

BITS = 1.4426950408889634
"""In one nat: what turns a natural logarithm into one to base 2."""

NO_LABEL = 255
"""In labels, no data; in a truth image, unknown; in strokes, unpainted."""
