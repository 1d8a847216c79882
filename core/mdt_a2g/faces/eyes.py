"""Blinks, and the small jumps that eyes make about whatever they look at."""

import numpy as np

from mdt_a2g.chance import Chance
from mdt_a2g.direction.events import frame_of
from mdt_a2g.direction.plan import Plan
from mdt_a2g.signals import blur

# Lids fall faster than they rise. They stay shut long enough for a frame at 24 fps to show it.
_BLINK = (0.35, 0.95, 1, 1, 0.7, 0.35, 0.12)
_BLINK_SLOT = 100  # frames that hold one blink: 18 a minute
_BLINK_GAP = 20
_FIXATION = 32  # frames, on average
_DART = (4.0, 2.0)  # degrees sideways and up, as a standard deviation
_STILL_ENDS = 5  # frames: so that an idle loops, and a held pose has its eyes open


def blinks(plan: Plan, frames: np.ndarray, chance: Chance) -> np.ndarray:
    """(T,). A speaker saves a blink for the end of a phrase."""
    track = np.zeros(len(frames), np.float32)
    pauses = np.array([frame_of(phrase.end) for phrase in plan.phrases], int)
    for slot in range(frames[0] // _BLINK_SLOT, frames[-1] // _BLINK_SLOT + 1):
        low = slot * _BLINK_SLOT + _BLINK_GAP // 2
        high = (slot + 1) * _BLINK_SLOT - _BLINK_GAP // 2
        at_a_pause = pauses[(low <= pauses) & (pauses < high)]
        start = at_a_pause[0] if len(at_a_pause) else int(chance.between(low, high, "blink", slot))
        if frames[0] + _STILL_ENDS <= start <= frames[-1] - _STILL_ENDS - len(_BLINK):
            track[start - frames[0] :][: len(_BLINK)] = _BLINK
    return track


def darts(frames: np.ndarray, chance: Chance) -> np.ndarray:
    """(T, 2) degrees. Eyes hold still, and then jump within two frames."""
    first = max(frames[0] // _FIXATION - 1, 0)
    slots = np.arange(first, frames[-1] // _FIXATION + 1)
    draws = chance.noise("dart", (len(slots), 3), first).clip(-1.8, 1.8)
    jumps = (slots + 0.5 + 0.2 * draws[:, 2]) * _FIXATION
    places = np.vstack([np.zeros(2), draws[:, :2] * _DART]).astype(np.float32)
    track = places[np.searchsorted(jumps, frames)]
    track[:_STILL_ENDS] = track[-_STILL_ENDS:] = 0
    return blur(track, 0.6)
