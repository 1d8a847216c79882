"""Makes conversation of takes that are something else: mime, quarrels, pointing at a screen."""

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.arms import (
    HANGING_ELBOW,
    MIRROR,
    Arms,
    arm_rotations,
    arms_of,
    bend,
    elbow_direction,
    roll,
    unrolled,
)
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import (
    about,
    from_rotation_vectors,
    inverse,
    to_rotation_vectors,
)
from mdt_a2g.motion.skeleton import FPS, INDEX, both
from mdt_a2g.runtime.manifest import GestureSpace
from mdt_a2g.signals import blur, ease, runs
from mdt_a2g.synthesis.cues import RAISED, wrist_places

_SHORTEST = 5 * FPS // 2
_FASTEST_WRIST = 3.0  # m/s; more is a fling, or a fault of the capture
_CAPTURED_ELBOW = 0.3  # the share of its direction that is kept
_WRIST_BEND = 0.45  # radians
_USUAL_ROLL, _ROLL_RANGE = -0.35, 0.9  # radians: the palm turned in, and a little up
_EASY_SHOULDERS = np.radians(-7.5)
_GAZE = 0.3  # the share of a long look up or down that is kept


def upright_stretches(take: Motion, degrees: float, is_calm: bool) -> list[Motion]:
    """Where the trunk is upright; if `is_calm`, with each hand low and on its own side too."""
    wrists = wrist_places(take)
    chest = take.world([INDEX["Spine3"]])[0][:, 0]
    usable = chest[:, 1, 1] > np.cos(np.radians(degrees))
    speed = np.linalg.norm(np.gradient(wrists, axis=0), axis=-1).max(1) * FPS
    usable &= speed < _FASTEST_WRIST
    if is_calm:
        usable &= ((wrists[..., 1] < 0.62) & (wrists[..., 0] > -0.03)).all(1)
    return [take[start:stop] for start, stop in runs(usable) if stop - start >= _SHORTEST]


def raised_space(takes: list[Motion]) -> GestureSpace | None:
    """None if the hands are never raised."""
    wrists = np.concatenate([wrist_places(take) for take in takes])
    raised = wrists[wrists[..., 1] > RAISED]
    return _space_of(raised) if len(raised) >= FPS else None


def talking_space(takes: list[Motion]) -> GestureSpace:
    """Where the hands gesture. For someone who seldom raises them, that is low down."""
    wrists = np.concatenate([wrist_places(take) for take in takes])
    return _space_of(wrists[wrists[..., 1] >= min(RAISED, np.median(wrists[..., 1]))])


def _space_of(wrists: np.ndarray) -> GestureSpace:
    centre, spread = (np.round(f(wrists, 0).tolist(), 3).tolist() for f in (np.mean, np.std))
    return GestureSpace(tuple(centre), tuple(spread))


def reshaped(take: Motion, found: GestureSpace, wanted: GestureSpace) -> Motion:
    """Raised hands moved from one space into another, with hanging elbows and easy wrists."""
    arms, wrists = arms_of(take), wrist_places(take)
    raised = blur(ease((wrists[..., 1:2] - 0.04) / 0.24), 2)
    scores = 2.2 * np.tanh((wrists - floats(found.centre)) / floats(found.spread) / 2.2)
    moved = floats(wanted.centre) + floats(wanted.spread) * scores
    target = wrists + raised * (moved - wrists) + take.root[:, None] * MIRROR
    captured = blur(elbow_direction(arms), 2)
    pointing = captured + raised * (1 - _CAPTURED_ELBOW) * (HANGING_ELBOW - captured)
    elbow, wrist = bend(arms.shoulder, target, pointing)
    posed = arms._replace(elbow=elbow, wrist=wrist)
    hand = unrolled(posed)[1] @ _easy_wrist(arms)
    shaped = take.copy()
    shaped.rotations[:, both("Arm", "ForeArm", "Hand")] = arm_rotations(posed._replace(hand=hand))
    _level_gaze(shaped)
    return shaped


def _easy_wrist(arms: Arms) -> np.ndarray:
    """The hand against the unrolled forearm, with its habitual droop and twist taken out."""
    elbow, wrist = bend(arms.shoulder, arms.wrist, blur(elbow_direction(arms), 2))
    forearm = unrolled(arms._replace(elbow=elbow, wrist=wrist))[1]
    rolled = roll(forearm, arms.hand)
    bent = to_rotation_vectors(inverse(forearm @ about("X", rolled)) @ arms.hand)
    bent = _WRIST_BEND * np.tanh((bent - 0.8 * blur(bent, FPS)) / _WRIST_BEND)
    rolled = blur(rolled, 1.5)
    rolled = _USUAL_ROLL + _ROLL_RANGE * np.tanh((rolled - blur(rolled, FPS)) / _ROLL_RANGE)
    return about("X", rolled) @ from_rotation_vectors(bent)


def _level_gaze(take: Motion) -> None:
    joints = skeleton.HEAD[:3]
    gaze = to_rotation_vectors(take.world([INDEX["Head"]])[0][:, 0])
    correction = from_rotation_vectors((_GAZE - 1) * blur(gaze, 15) / len(joints))
    take.rotations[:, joints] = correction[:, None] @ take.rotations[:, joints]


def with_easy_shoulders(take: Motion) -> Motion:
    """Sources differ in how high they put the clavicles. The arms keep their directions."""
    clavicles, arms = both("Shoulder"), both("Arm")
    slopes = np.arcsin(take.rotations[:, clavicles][..., 1, 0])
    drop = about("Z", floats(MIRROR[:, 0] * _EASY_SHOULDERS - np.median(slopes, 0)))
    eased, before = take.copy(), take.rotations[:, clavicles]
    eased.rotations[:, clavicles] = drop @ before
    eased.rotations[:, arms] = inverse(drop @ before) @ before @ take.rotations[:, arms]
    return eased
