"""Posture by rule: changes of stance that are too slow for the network, and wobbles too quick."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.direction.plan import Plan
from mdt_a2g.direction.stances import SHIFT
from mdt_a2g.direction.temper import Temper
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import about, from_rotation_vectors
from mdt_a2g.motion.skeleton import both
from mdt_a2g.signals import blur, ease
from mdt_a2g.synthesis.canvas import Canvas
from mdt_a2g.synthesis.cues import Occurrence

_WEIGHT_SHIFT = 0.042  # metres


class Posture(NamedTuple):
    """Tracks of degrees, but for `weight`."""

    weight: np.ndarray  # -1 on the right leg, 1 on the left
    turn: np.ndarray  # of the body to its left; the face stays with the listener
    tilt: np.ndarray  # of the head to the right
    chest: np.ndarray  # forward
    chin: np.ndarray  # down
    shoulders: np.ndarray  # up
    head_turn: np.ndarray


def lean(motion: Motion, posture: Posture) -> None:
    weight, turn, tilt, chest, chin, shoulders, head_turn = (t[: len(motion)] for t in posture)
    # The hip over the standing leg rises, and the shoulders slope the other way.
    for joints, degrees in (
        ([0], (0 * turn, 0.45 * turn, 3.5 * weight)),
        (skeleton.SPINE, (chest, 0.55 * turn, -5.5 * weight)),
        (skeleton.HEAD[:3], (chin - chest / 2, head_turn - 0.75 * turn, tilt + 2 * weight)),
    ):
        share = from_rotation_vectors(floats(np.radians(degrees).T / len(joints)))
        motion.rotations[:, joints] = share[:, None] @ motion.rotations[:, joints]
    # Arms hang as they did, whatever the shoulders do.
    slopes = np.stack([-shoulders, shoulders, shoulders + 2 * weight, 2 * weight - shoulders], 1)
    arms = [*both("Shoulder"), *both("Arm")]
    motion.rotations[:, arms] = about("Z", floats(np.radians(slopes))) @ motion.rotations[:, arms]
    motion.root[:, 0] += _WEIGHT_SHIFT * weight


def posture_for(
    plan: Plan,
    canvas: Canvas,
    temper: Temper,
    pinned: np.ndarray,
    occurrences: Sequence[Occurrence],
) -> Posture:
    free = 1 - blur(pinned, 6)  # a pinned pose already has its posture
    breadth = 0.55 + 0.45 * blur(plan.options.energy_at(canvas.frames), 10)
    weight, turn, forward, tilt = _stances(plan, canvas).T * breadth * free
    chest, chin, head_turn = (
        (getattr(temper.mood, name) + _wobbles(occurrences, name, len(canvas))) * free
        for name in ("chest", "chin", "head_turn")
    )
    shoulders = temper.mood.shoulders * free
    return Posture(weight, turn, tilt, chest + forward, chin, shoulders, head_turn)


def _stances(plan: Plan, canvas: Canvas) -> np.ndarray:
    """(T, 4). Each fades in as the one before it fades out."""
    track = np.zeros((len(canvas), 4))
    for stance in plan.stances:
        start, end = canvas.place(stance.start), canvas.place(stance.end)
        places = np.arange(max(start - SHIFT // 2, 0), min(end + SHIFT // 2, len(canvas)))
        share = ease((places - start) / SHIFT + 0.5) - ease((places - end) / SHIFT + 0.5)
        track[places] += np.outer(share, (stance.weight, stance.turn, stance.lean, stance.tilt))
    return track


def _wobbles(occurrences: Sequence[Occurrence], name: str, length: int) -> np.ndarray:
    degrees = np.zeros(length)
    for occurrence in occurrences:
        gesture, wobble = occurrence.gesture, occurrence.gesture.wobble
        if wobble and wobble.of == name:
            wave = np.cos(2 * np.pi * (np.arange(gesture.frames) - wobble.crest) / wobble.period)
            side = -1 if occurrence.mirrored and name == "head_turn" else 1
            degrees[occurrence.frames] = side * wobble.degrees * gesture.weight * wave
    return degrees
