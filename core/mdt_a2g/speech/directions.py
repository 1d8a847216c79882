"""What a script's [directions] mean for one model."""

import warnings

import numpy as np

from mdt_a2g.errors import Notice
from mdt_a2g.motion.cues import Gesture, Performance
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import Manifest
from mdt_a2g.speech.script import EMOTIONS, Script

_EARLIEST_TRIGGER = FPS  # by which a gesture may be brought forward, to end with the line
_TRIGGER_GAP = 6 * FPS  # before words set off the same gesture again


def report_unknown(script: Script, manifest: Manifest) -> None:
    known = {*manifest.emotions, *(gesture.name for gesture in manifest.gestures)}
    if unknown := sorted({d.name for d in script.directions if d.explicit} - known):
        tags = ", ".join(f"[{name}]" for name in unknown)
        warnings.warn(Notice(f"This model cannot perform {tags}"), stacklevel=1)


def emotion_track(script: Script, manifest: Manifest, first: int, frames: int) -> np.ndarray:
    """(frames,) places in the model's emotions."""
    track = np.full(frames, first)
    for direction in script.directions:
        if direction.name in EMOTIONS and direction.name in manifest.emotions:
            opens_the_line = direction.time <= (script.words[0].start if script.words else 0)
            start = 0 if opens_the_line else round(direction.time * FPS)
            track[start:] = manifest.emotions.index(direction.name)
    return track


def schedule_gestures(script: Script, manifest: Manifest, frames: int) -> list[Performance]:
    """Each gesture is under way as its word starts.

    One in brackets waits its turn, and may outlast the speech. One that a word triggered is left
    out unless it has room.
    """
    gestures = {gesture.name: gesture for gesture in manifest.gestures}
    planned: list[Performance] = []
    for direction in sorted(script.directions, key=lambda direction: not direction.explicit):
        if (gesture := gestures.get(direction.name)) is None:
            continue
        start = max(round(direction.time * FPS) - gesture.fade, 0)
        if direction.explicit:
            start = max([start, *(other.frames.stop for other in planned[-1:])])
        else:
            latest = frames - gesture.frames
            start, is_too_late = min(start, latest), latest < max(start - _EARLIEST_TRIGGER, 0)
            if is_too_late or any(_is_in_the_way(other, gesture, start) for other in planned):
                continue
        # Every second one of a kind is done to the other side.
        mirrored = sum(other.gesture == gesture for other in planned) % 2 == 1
        planned.append(Performance(gesture, start, mirrored))
    return planned


def _is_in_the_way(other: Performance, gesture: Gesture, start: int) -> bool:
    repeats = other.gesture == gesture and abs(other.start - start) < _TRIGGER_GAP
    return repeats or other.start - gesture.frames < start < other.frames.stop
