"""The cue track: a few channels a frame that say when and how much to move.

Training measures `Cues` on captured motion; generation makes them from a plan. Both become
the network's input through `Cues.track`, so the two cannot drift apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdt_a2g.motion import skeleton
from mdt_a2g.motion.arms import MIRROR
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import LearnedGesture
from mdt_a2g.signals import blur, peaks

_BEAT_CHANNELS = 8  # the channels before those of the named gestures
RAISED = 0.13  # metres above the hips at which a wrist is half way between resting and raised
_PLACE_CHANNELS = 8
_PLACE_BLUR = 3.5  # frames: the place says where a hand goes, and the network how it gets there
_USUAL_PLACE, _PLACE_SCALE = (0.2, 0.25, 0.2), 2.5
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
    places: np.ndarray  # (T, 2, 3) of the wrists, as `wrist_places` gives them
    placed: np.ndarray  # (T, 2) 1 where the place is given, and 0 where it is left open
    occurrences: Sequence[Occurrence] = ()  # within the track

    def track(self, gestures: Sequence[LearnedGesture], with_places: bool) -> np.ndarray:
        """(T, channels) for a model that knows these gestures; see `cue_channels`."""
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
        parts = [arms, head, named]
        if with_places:
            places = (blur(self.places, _PLACE_BLUR) - _USUAL_PLACE) * _PLACE_SCALE
            parts += [(places * self.placed[..., None]).reshape(-1, 6), 0.5 * self.placed]
        return np.concatenate(parts, axis=1, dtype=np.float32)


def cue_channels(gestures: Sequence[LearnedGesture], with_places: bool) -> dict[str, int]:
    channels = {"cues": _BEAT_CHANNELS + len(gestures)}
    return channels | {"places": _PLACE_CHANNELS} if with_places else channels


def wrist_places(motion: Motion) -> np.ndarray:
    """(T, 2, 3) metres from the hips, right then left: outwards, up and forward."""
    return (motion.world(skeleton.both("Hand"))[1] - motion.root[:, None]) * MIRROR


def _bumps(speed: np.ndarray, floor: float) -> np.ndarray:
    """A bump at each peak of speed, as high as the root of its prominence."""
    frames, prominence = peaks(speed, 3)
    impulses = np.zeros(len(speed))
    impulses[frames] = np.sqrt(prominence) * (prominence > floor)
    return blur(impulses, 2) * 5


def _velocity(track: np.ndarray) -> np.ndarray:
    return np.gradient(blur(track, 1), axis=0) * FPS


def measure_cues(motion: Motion) -> Cues:
    wrists = wrist_places(motion)
    gaze_velocity = _velocity(motion.world([skeleton.INDEX["Head"]])[0][:, 0, :, 2])
    return Cues(
        wrist_speed=np.linalg.norm(_velocity(wrists), axis=-1),
        lift=np.tanh((blur(wrists[..., 1], 4) - RAISED) / 0.05),
        nod_speed=-gaze_velocity[:, 1],
        head_speed=np.linalg.norm(gaze_velocity, axis=-1),
        places=wrists,
        placed=np.ones(wrists.shape[:2]),
    )


def measure_strokes(cues: Cues) -> np.ndarray:
    """(strokes, 2): the top speed of each, and the lift of the hand that makes it."""
    frames, prominence = peaks(cues.wrist_speed.max(1), 3)
    frames = frames[prominence > _STROKE_FLOOR]
    hands = cues.wrist_speed[frames].argmax(1)
    return np.stack([cues.wrist_speed[frames, hands], cues.lift[frames, hands]], 1)
