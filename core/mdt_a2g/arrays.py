"""Arrays of numpy, and of torch where training shares the code."""

import sys
from typing import Any

import numpy as np

Array = Any  # a numpy array or a torch tensor


def library_of(array: Array) -> Any:
    """numpy or torch, whichever made the array."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def floats(values: Any) -> np.ndarray:
    """In single precision, like all motion; one double in a sum would double its memory."""
    return np.asarray(values, np.float32)
