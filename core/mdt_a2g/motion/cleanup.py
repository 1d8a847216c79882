"""What is done by rule to sampled motion. Each function changes it in place."""

from typing import NamedTuple

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clearance import HUMAN, clear_arms
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.motion.limbs import headroom, reach
from mdt_a2g.motion.rotations import about, from_rotation_vectors, inverse, to_rotation_vectors, yaw
from mdt_a2g.motion.skeleton import INDEX, both
from mdt_a2g.signals import blur, spread

_ANKLES = floats([[-0.125, 0.042, -0.02], [0.125, 0.042, -0.02]])
_TOES_OUT = about("Y", np.radians(floats([-8, 8])))
_LEG = 0.803 * 0.997  # metres: knees that are soft, not locked
_WEIGHT_SHIFT = 0.042
_SWAY = floats([0.07, 1, 0.05])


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


def keep_hands_out(motion: Motion) -> None:
    arm = both("Shoulder", "Arm", "ForeArm", "Hand", "HandMiddle1", "HandMiddle4", "HandThumb4")
    turns, places = motion.world([INDEX["Spine2"], INDEX["Neck"], *arm])
    arms = places[:, 2:].reshape(len(motion), 2, -1, 3)[:, :, 1:]
    upper, lower = clear_arms(HUMAN, motion.root, places[:, 1], turns[:, 0, :, 0], arms)
    chain = turns[:, 2:].reshape(len(motion), 2, -1, 3, 3)[:, :, :4]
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
