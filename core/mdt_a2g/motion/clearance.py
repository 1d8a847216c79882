"""Keeps hands and forearms out of the trunk."""

from dataclasses import dataclass

import numpy as np

from mdt_a2g.motion.limbs import reach
from mdt_a2g.motion.rotations import cross, dot, rotate, unit
from mdt_a2g.signals import blur, dilate

_ROUNDS = 4  # a short arm falls short of each push, and needs another


@dataclass(frozen=True)
class Trunk:
    """Elliptical slices, measured from the line that runs from the hips to the neck."""

    heights: np.ndarray  # (N,) rising; 0 at the hips and 1 at the neck
    half_widths: np.ndarray
    half_depths: np.ndarray
    centres: np.ndarray  # forward of the line


# The mannequin's, with room for the thickness of a hand.
HUMAN = Trunk(
    heights=np.array([-0.35, -0.1, 0.1, 0.4, 0.75, 0.95, 1.05]),
    half_widths=np.array([0.17, 0.19, 0.185, 0.165, 0.175, 0.15, 0.01]),
    half_depths=np.array([0.1, 0.125, 0.135, 0.13, 0.14, 0.11, 0.01]),
    centres=np.array([0, -0.005, 0, 0.005, 0.015, 0.015, 0]),
)


def clear_arms(
    trunk: Trunk, hips: np.ndarray, neck: np.ndarray, sideways: np.ndarray, arms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """World rotations (T, 2, 3, 3) to add to the upper arms and forearms; hands keep theirs.

    `hips`, `neck` and the trunk's `sideways` axis are (T, 3). `arms` is (T, 2, P, 3): shoulder,
    elbow, wrist, then any points of the hand.
    """
    length = np.sqrt(dot(neck - hips, neck - hips))
    up = (neck - hips) / length
    forward = unit(cross(sideways, up))
    axes = np.stack([cross(up, forward), up, forward], -1)  # (T, 3, 3)
    shoulder, elbow, wrist = np.moveaxis(arms[:, :, :3], 2, 0)
    hand = arms[:, :, 2:] - wrist[:, :, None]
    hinge = unit(cross(elbow - shoulder, forward[:, None]))

    target, moved_elbow, moved_wrist = wrist, elbow, wrist
    upper = lower = np.broadcast_to(np.eye(3, dtype=arms.dtype), (*wrist.shape, 3))
    for _ in range(_ROUNDS):
        forearm = 0.3 * moved_elbow + 0.7 * moved_wrist
        points = np.concatenate([moved_wrist[:, :, None] + hand, forearm[:, :, None]], 2)
        local = (points - hips[:, None, None]) @ axes[:, None]
        push = _push(trunk, local, length[:, None])
        if np.abs(push).max() < 0.01 * length.mean():
            break
        target = target + rotate(axes[:, None], push)
        upper, lower = reach(shoulder, elbow, wrist, target, hinge)
        moved_elbow = shoulder + rotate(upper, elbow - shoulder)
        moved_wrist = moved_elbow + rotate(lower, wrist - elbow)
    return upper, lower


def _push(trunk: Trunk, points: np.ndarray, length: np.ndarray) -> np.ndarray:
    """(T, 2, 3): a smooth move for each wrist that takes its deepest point outside."""
    x, y, z = np.moveaxis(points, -1, 0)
    half_width, half_depth, centre = (
        np.interp(y / length, trunk.heights, profile)
        for profile in (trunk.half_widths, trunk.half_depths, trunk.centres)
    )
    radius = np.hypot(x / half_width, (z - centre) / half_depth)
    depth = (np.maximum(1 - radius, 0) * np.minimum(half_width, half_depth)).max(-1)
    # Outwards as seen from the back, so that a hand deep inside leaves by the front or its side.
    outwards = np.stack([x / half_width, 0 * y, (z - centre) / half_depth + 0.5], -1).mean(2)
    return (unit(blur(outwards, 3)) * 1.15 * blur(dilate(depth, 4), 2.5)[..., None]).astype(x.dtype)
