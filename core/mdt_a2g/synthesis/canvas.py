"""The frames that are sampled for a line: the line itself, and a margin that is cut off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mdt_a2g.direction.events import frame_of
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.sampling.windows import Windows

MARGIN = FPS


@dataclass(frozen=True)
class Canvas:
    """A *frame* counts from the line's start, and a *place* from the canvas's."""

    speech_frames: int
    line_frames: int  # more, if a gesture outlasts the speech
    windows: Windows

    def __len__(self) -> int:
        return len(self.frames)

    @cached_property
    def frames(self) -> np.ndarray:
        return np.arange(self.windows.covered(self.line_frames + 2 * MARGIN)) - MARGIN

    @property
    def line(self) -> slice:
        return slice(MARGIN, MARGIN + self.line_frames)

    @property
    def speech(self) -> slice:
        return slice(MARGIN, MARGIN + self.speech_frames)

    def place(self, seconds: float) -> int:
        return min(max(frame_of(seconds) + MARGIN, 0), len(self) - 1)

    def around(self, place: int, offsets: np.ndarray) -> tuple[slice, slice]:
        """The places at these consecutive offsets that are on the canvas, and those offsets."""
        first = place + int(offsets[0])
        start, stop = max(first, 0), min(first + len(offsets), len(self))
        return slice(start, stop), slice(start - first, stop - first)
