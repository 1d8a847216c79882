"""What is done by rule to sampled motion. Those that return nothing change it in place."""

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clearance import clear_arms
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.motion.contacts import Pose
from mdt_a2g.motion.limbs import headroom, reach
from mdt_a2g.motion.rotations import (
    about,
    from_rotation_vectors,
    inverse,
    slerp,
    to_rotation_vectors,
    yaw,
)
from mdt_a2g.motion.skeleton import FPS, both
from mdt_a2g.signals import blur, ease, spread

_ANKLES = floats([[-0.125, 0.042, -0.02], [0.125, 0.042, -0.02]])
_TOES_OUT = about("Y", np.radians(floats([-8, 8])))
_LEG = 0.803 * 0.997  # metres: knees that are soft, not locked
_SWAY = floats([0.07, 1, 0.05])


def keep_hands_out(motion: Motion) -> None:
    pose = Pose.of_skeleton(motion)
    upper, lower = clear_arms(pose.body, pose.limbs, motion.goals)
    turns, _ = motion.world(both("Shoulder", "Arm", "ForeArm", "Hand"))
    chain = turns.reshape(len(motion), 2, -1, 3, 3)
    chain[:, :, 1] = upper @ chain[:, :, 1]
    chain[:, :, 2] = lower @ chain[:, :, 2]
    local = inverse(chain[:, :, :-1]) @ chain[:, :, 1:]
    motion.rotations[:, both("Arm", "ForeArm", "Hand")] = local.reshape(len(motion), 6, 3, 3)


def hold_the_spot(motion: Motion) -> None:
    """For a model that steps about: leave only the sway that planted feet allow."""
    motion.root[:] = _SWAY * np.tanh((motion.root - blur(motion.root, 45)) / _SWAY)
    hips = motion.rotations[:, 0]
    hips[:] = about("Y", -blur(yaw(hips), 20)) @ hips


def plant_feet(motion: Motion) -> None:
    """Stand on fixed feet, with the hips as high as the legs allow."""
    thighs, shins, feet = both("UpLeg"), both("Leg"), both("Foot")
    _, hips = motion.world(thighs)
    pelvis = motion.rotations[:, :1]
    rise = headroom(hips, _ANKLES, _LEG)
    motion.root[:, 1] += rise
    hips[..., 1] += rise[:, None]
    knees = hips + skeleton.OFFSETS[shins]
    upper, lower = reach(hips, knees, knees + skeleton.OFFSETS[feet], _ANKLES, _TOES_OUT[..., 0])
    thigh, shin = upper @ _TOES_OUT, lower @ _TOES_OUT
    motion.rotations[:, skeleton.LEGS] = np.eye(3)
    motion.rotations[:, thighs] = inverse(pelvis) @ thigh
    motion.rotations[:, shins] = inverse(thigh) @ shin
    motion.rotations[:, feet] = inverse(shin) @ _TOES_OUT


def meet_pins(motion: Motion, pins: Pins, within: float) -> None:
    """Take up what sampling and the other rules left between the motion and its pins."""
    there = motion[pins.frames]
    misses = to_rotation_vectors(inverse(there.rotations) @ pins.poses.rotations)
    turns = spread(pins.frames, misses, len(motion), within)
    near = turns.any((1, 2))
    motion.rotations[near] = motion.rotations[near] @ from_rotation_vectors(turns[near])
    motion.root[:] += spread(pins.frames, pins.poses.root - there.root, len(motion), within)


def looped(motion: Motion, overlap: float) -> Motion:
    """Shorter by `overlap` seconds, over which its end fades into its start."""
    frames = round(overlap * FPS)
    loop, tail = motion[:-frames].copy(), motion[-frames:]
    weight = ease(np.arange(frames, dtype=np.float32) / frames)[:, None]
    loop.rotations[:frames] = slerp(tail.rotations, loop.rotations[:frames], weight)
    loop.root[:frames] = tail.root + (loop.root[:frames] - tail.root) * weight
    return loop
