"""Frames that must take known values."""

from dataclasses import dataclass

import numpy as np

from mdt_a2g.sampling.samplers import Denoiser
from mdt_a2g.signals import spread

REACH = 20  # frames either side of a pin that lean towards it


@dataclass(frozen=True)
class Pinned:
    """Bends each prediction through the pins, so that later steps make the way there natural.

    Overwriting only the pinned frames would do nothing: the network takes a lone frame for noise.
    """

    denoise: Denoiser
    frames: np.ndarray
    values: np.ndarray

    def __call__(self, x: np.ndarray, step: int) -> np.ndarray:
        clean = self.denoise(x, step)
        clean += spread(self.frames, self.values - clean[self.frames], len(clean), REACH)
        return clean
