"""Scores from real-valued attributes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamner.crf.blocks import filled, load
from streamner.jit import Floats, inner


@inner
def weigh(vector: NDArray[np.int8], weights: Floats, first: int, column: int) -> Any:
    """A block of the vector times the rows of weights that start at `first`."""
    # Two running sums, since each addition must wait for the one before it.
    even = odd = filled(0.0)
    for at in range(0, len(vector) - 1, 2):
        even = even + load(weights, first + at, column) * vector[at]
        odd = odd + load(weights, first + at + 1, column) * vector[at + 1]
    if len(vector) % 2:
        even = even + load(weights, first + len(vector) - 1, column) * vector[-1]
    return even + odd
