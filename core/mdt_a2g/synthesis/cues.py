"""The cue track: a few channels a frame that say when and how much to move.

Training measures `Cues` on captured motion; generation makes them from a plan. Both become
the network's input through `Cues.track`, so the two cannot drift apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import LearnedGesture
from mdt_a2g.signals import blur, peaks

_BEAT_CHANNELS = 8  # the channels before those of the named gestures
_RAISED = 0.13  # metres above the hips at which a wrist is half way between resting and raised
_STROKE_FLOOR = 0.1  # m/s by which a speed peak must stand out


@dataclass(frozen=True)
class Occurrence:
    gesture: LearnedGesture
    start: int
    mirrored: bool

    @property
    def frames(self) -> slice:
        return slice(self.start, self.start + self.gesture.frames)


@dataclass(frozen=True)
class Cues:
    wrist_speed: np.ndarray  # (T, 2) m/s against the hips, right then left
    lift: np.ndarray  # (T, 2) -1 for a hanging hand, 1 for a raised one, 0 to leave it open
    nod_speed: np.ndarray  # (T,) radians a second, positive when the face tips down
    head_speed: np.ndarray  # (T,) radians a second in any direction
    occurrences: Sequence[Occurrence] = ()  # within the track

    def track(self, gestures: Sequence[LearnedGesture]) -> np.ndarray:
        """(T, track_width(gestures)) for a model that knows these gestures."""
        strokes = _bumps(self.wrist_speed.max(1), _STROKE_FLOOR)
        arms = np.column_stack([np.sqrt(blur(self.wrist_speed, 4)), strokes, self.lift])
        nods = _bumps(np.maximum(self.nod_speed, 0), 0.1)
        head = np.column_stack([nods, np.sqrt(blur(self.head_speed, 4))])
        # Which gesture (its sign tells the side), and how far along it is.
        named = np.zeros((len(arms), len(gestures) + 1))
        for occurrence in self.occurrences:
            gesture, frames = occurrence.gesture, occurrence.frames
            weight = gesture.weight
            named[frames, gestures.index(gesture)] = -weight if occurrence.mirrored else weight
            named[frames, -1] = np.linspace(-1, 1, gesture.frames) * weight
            head[frames] *= 1 - weight[:, None]
            if gesture.moves == "body":
                arms[frames] *= 1 - weight[:, None]
        return np.concatenate([arms, head, named], axis=1, dtype=np.float32)


def track_width(gestures: Sequence[LearnedGesture]) -> int:
    return _BEAT_CHANNELS + len(gestures)


def _bumps(speed: np.ndarray, floor: float) -> np.ndarray:
    """A bump at each peak of speed, as high as the root of its prominence."""
    frames, prominence = peaks(speed, 3)
    impulses = np.zeros(len(speed))
    impulses[frames] = np.sqrt(prominence) * (prominence > floor)
    return blur(impulses, 2) * 5


def _velocity(track: np.ndarray) -> np.ndarray:
    return np.gradient(blur(track, 1), axis=0) * FPS


def measure_cues(motion: Motion) -> Cues:
    turns, places = motion.world([*skeleton.both("Hand"), skeleton.INDEX["Head"]])
    wrists = places[:, :2] - motion.root[:, None]
    gaze_velocity = _velocity(turns[:, 2, :, 2])
    return Cues(
        wrist_speed=np.linalg.norm(_velocity(wrists), axis=-1),
        lift=np.tanh((blur(wrists[..., 1], 4) - _RAISED) / 0.05),
        nod_speed=-gaze_velocity[:, 1],
        head_speed=np.linalg.norm(gaze_velocity, axis=-1),
    )


def measure_strokes(cues: Cues) -> np.ndarray:
    """(strokes, 2): the top speed of each, and the lift of the hand that makes it."""
    frames, prominence = peaks(cues.wrist_speed.max(1), 3)
    frames = frames[prominence > _STROKE_FLOOR]
    hands = cues.wrist_speed[frames].argmax(1)
    return np.stack([cues.wrist_speed[frames, hands], cues.lift[frames, hands]], 1)
