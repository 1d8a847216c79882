"""Two-bone inverse kinematics, for arms and legs."""

import numpy as np

from mdt_a2g.motion.rotations import (
    between,
    compose,
    cross,
    dot,
    from_rotation_vectors,
    norm,
    rotate,
    unit,
)


def reach(
    base: np.ndarray, middle: np.ndarray, end: np.ndarray, target: np.ndarray, hinge: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The world rotations to add to the upper and the lower bone, to bring `end` to `target`.

    All are (..., 3). The limb keeps the plane that it is bent in. If it is straight, it folds its
    lower bone about `hinge`. A target that is too far is pointed at.
    """
    upper, lower = middle - base, end - middle
    axis = unit(cross(unit(upper), unit(lower)) + 0.02 * hinge)
    # The law of cosines, on the parts of the two bones that lie across the axis.
    along = dot(upper, axis) * dot(lower, axis)
    cosine, sine = dot(upper, lower) - along, dot(cross(upper, lower), axis)
    wanted = (dot(target - base, target - base) - dot(upper, upper) - dot(lower, lower)) / 2 - along
    bend = np.arccos(np.clip(wanted / np.hypot(cosine, sine), -1, 1))
    fold = from_rotation_vectors(axis * (bend - np.arctan2(sine, cosine)))
    swing = between(upper + rotate(fold, lower), target - base)
    return swing, compose(swing, fold)


def within_reach(
    base: np.ndarray, middle: np.ndarray, end: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """The target, drawn in as the limb nears full stretch, where its joint would snap straight."""
    upper, lower, now, wanted = (
        norm(span) for span in (middle - base, end - middle, end - base, target - base)
    )
    easy = np.maximum(now, 0.92 * (upper + lower))
    room = 0.8 * (upper + lower - easy).clip(0) + 1e-6 * upper
    eased = np.minimum(wanted, easy + room * np.tanh((wanted - easy).clip(0) / room))
    return base + unit(target - base) * eased


def headroom(hips: np.ndarray, ankles: np.ndarray, length: np.ndarray | float) -> np.ndarray:
    """(T,) how far the hip joints (T, 2, 3) can rise before a leg of `length` leaves its ankle."""
    away = hips - ankles
    upright = np.sqrt(np.maximum(np.square(length) - away[..., 0] ** 2 - away[..., 2] ** 2, 0))
    rooms = upright - away[..., 1]
    # A smooth minimum, as the hips would jolt when the weight changes legs.
    softness = 0.004 * np.mean(length)
    return rooms.mean(1) - np.hypot((rooms[:, 0] - rooms[:, 1]) / 2, softness)
