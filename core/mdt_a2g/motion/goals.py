"""What a motion's hands are meant to do, so that a rig of other proportions can do it too."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Goals:
    """Each track is (T, 2), right then left: from 0 to 1, how far that hand is committed."""

    touches: dict[str, np.ndarray] = field(default_factory=dict)  # by spot; see figure.py
    aims: dict[str, np.ndarray] = field(default_factory=dict)  # by the name of an object

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        kinds = self.touches, self.aims
        return type(self)(*({name: change(t) for name, t in kind.items()} for kind in kinds))
