"""Measures a rig's figure on its skin. Where there is none, it is a slim human's in proportion."""

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion.figure import HUMAN, Figure, Frame, Shell, cylindrical, spherical
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import Anatomy, length

_FEWEST_POINTS = 20


def measure_figure(anatomy: Anatomy) -> Figure:
    spine = length(anatomy.neck - anatomy.pelvis)
    shoulders = length(anatomy.joints["LeftArm"] - anatomy.joints["RightArm"])
    size = min(spine / 0.58, shoulders / 0.36)
    return Figure(_trunk(anatomy, size, shoulders), *_head(anatomy, size), *_hand(anatomy))


def _skin(anatomy: Anatomy, bones: list[str]) -> np.ndarray:
    parts = [anatomy.rig.skin[bone] for bone in bones if bone in anatomy.rig.skin]
    return np.concatenate([np.empty((0, 3), np.float32), *parts]) @ anatomy.axes.T


def _central_bones(anatomy: Anatomy, width: float) -> list[str]:
    return [b for b in anatomy.rig.skin if abs(anatomy.head(b)[0] - anatomy.pelvis[0]) < width]


def _trunk(anatomy: Anatomy, size: float, shoulders: float) -> Shell:
    # By their places, since on a control rig the bones that deform are not those of the map.
    others = anatomy.bones["Head"], *map(anatomy.bones.get, roles.sided("Arm"))
    bones = [
        bone
        for bone in _central_bones(anatomy, 0.36 * shoulders)
        if anatomy.head(bone)[1] < anatomy.neck[1] and bone not in others
    ]
    bones += [anatomy.bones[role] for role in roles.sided("UpLeg")]
    frame = Frame.of_trunk(anatomy.pelvis[None], anatomy.neck[None], floats([[1, 0, 0]]))
    local = frame.local(_skin(anatomy, bones)[None, None])[0, 0]
    return HUMAN.trunk.scaled(size).fitted(*cylindrical(local, frame.length[0]))


def _head(anatomy: Anatomy, size: float) -> tuple[Shell, np.ndarray]:
    rig, head, joint = anatomy.rig, anatomy.bones["Head"], anatomy.joints["Head"]
    bones = [
        bone
        for bone in rig.skin
        if head in (bone, *rig.ancestors(bone))
        or (
            length(anatomy.head(bone) - joint) < 0.25 * size
            and anatomy.head(bone)[1] > joint[1] - 1e-3 * size
        )
    ]
    points = _skin(anatomy, bones) - joint
    points = points[points[:, 1] > anatomy.neck[1] - joint[1] - 0.05 * size]  # not long hair
    if len(points) < _FEWEST_POINTS:
        return HUMAN.head.scaled(size), HUMAN.head_centre * size
    centre = floats(np.percentile(points, [3, 97], axis=0).mean(0) * (0, 1, 1))
    return HUMAN.head.scaled(size).fitted(*spherical(points - centre)), centre


def _hand(anatomy: Anatomy) -> tuple[float, float]:
    """Its length and its thickness."""
    wrist, elbow = anatomy.joints["LeftHand"], anatomy.joints["LeftForeArm"]
    knuckles = (f"LeftHand{finger}1" for finger in ("Middle", "Index"))
    knuckle = next((anatomy.joints[role] for role in knuckles if role in anatomy.joints), None)
    span = 0.8 * length(wrist - elbow) if knuckle is None else 2.05 * length(knuckle - wrist)
    bones = [b for b in anatomy.rig.skin if length(anatomy.head(b) - wrist) < 0.45 * span]
    points = (_skin(anatomy, bones) - wrist) @ anatomy.alignments["LeftHand"].T
    if knuckle is None and len(points) >= _FEWEST_POINTS:
        span = max(float(np.percentile(points[:, 0], 98)), 0.3 * span)
    in_palm = (abs(points[:, 0] / span - 0.35) < 0.15) & (abs(points[:, 2]) < 0.12 * span)
    if in_palm.sum() < 4:
        return span, HUMAN.hand_thickness * span / HUMAN.hand_length
    return span, float(np.clip(-np.percentile(points[in_palm, 1], 10), 0.04 * span, 0.28 * span))
