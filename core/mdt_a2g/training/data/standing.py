"""Captured takes made alike: upright, facing the listener, and standing on one spot."""

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import (
    about,
    from_rotation_vectors,
    inverse,
    orthonormalise,
    to_rotation_vectors,
    yaw,
)
from mdt_a2g.signals import blur

_TRUNK = [0, *skeleton.SPINE, *skeleton.HEAD]  # one chain, and the first joints of the skeleton
_CHEST = skeleton.INDEX["Spine3"]
_CLAVICLES = skeleton.both("Shoulder")
_THUMBS = skeleton.both("HandThumb1", "HandThumb2", "HandThumb3")

_SWAY = floats([0.05, 1, 0.03])  # metres that the hips can move over planted feet
_PELVIS_TURN = 0.14  # radians, likewise
_GLANCE = 0.3  # the share of a long look away that is kept
_THUMB_CURL = 0.7  # hands converted from other skeletons hook their thumbs


def _softly_limited(values: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    return limit * np.tanh(values / limit)


def stand(take: Motion, *, keep_glances: bool = False) -> Motion:
    world, _ = take.world(_TRUNK + _CLAVICLES)
    heading = blur((yaw(world[:, 0]) + yaw(world[:, _CHEST])) / 2, 20)
    forwards = about("Y", -heading)
    world = forwards[:, None] @ world
    trunk, clavicles = world[:, : len(_TRUNK)], world[:, len(_TRUNK) :]

    # Sources differ in posture: BEAT's pelvis is tilted, and its spine undoes that.
    trunk = trunk @ inverse(orthonormalise(np.median(trunk, axis=0)))
    pelvis = _softly_limited(to_rotation_vectors(trunk[:, 0]), _PELVIS_TURN)
    trunk[:, 0] = from_rotation_vectors(pelvis)
    if not keep_glances:
        # Not the yaw, which gains a whole turn when the head bows past the vertical.
        gaze = trunk[:, skeleton.HEAD][..., 2]
        looks_away = blur(np.arctan2(gaze[..., 0], abs(gaze[..., 2])), 20)
        trunk[:, skeleton.HEAD] = about("Y", (_GLANCE - 1) * looks_away) @ trunk[:, skeleton.HEAD]

    rotations = take.rotations.copy()
    rotations[:, _TRUNK] = trunk
    rotations[:, _TRUNK[1:]] = inverse(trunk[:, :-1]) @ trunk[:, 1:]
    rotations[:, _CLAVICLES] = inverse(trunk[:, [_CHEST]]) @ clavicles
    thumbs = to_rotation_vectors(rotations[:, _THUMBS])
    rotations[:, _THUMBS] = from_rotation_vectors(_THUMB_CURL * thumbs)
    rotations[:, skeleton.LEGS] = np.eye(3)

    sway = np.einsum("tij,tj->ti", forwards, take.root - blur(take.root, 45)) * (0.6, 0, 0.4)
    root = _softly_limited(sway, _SWAY) + Motion.rest(1).root
    return Motion(rotations, root.astype(np.float32))
