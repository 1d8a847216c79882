"""What a rig's rest pose says about its body, in the space of the 75-joint skeleton."""

from functools import cached_property

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.errors import InputError
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import between, cross, from_axes, inverse, unit
from mdt_a2g.motion.skeleton import SIDES
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.bone_map import check
from mdt_a2g.rigs.rig import Rig
from mdt_a2g.rigs.roles import Roles

SOURCE = dict(zip(skeleton.NAMES, Motion.rest(1).world()[1][0], strict=True))  # its rest places
FORWARD = floats([0, 0, 1])
# The axis that a forearm folds about in the source's rest pose.
ELBOW_HINGE = {"Right": floats([0, 1, 0]), "Left": floats([0, -1, 0])}

_IDENTITY = np.eye(3, dtype=np.float32)


def length(vector: np.ndarray) -> float:
    return float(np.linalg.norm(vector))


class Anatomy:
    def __init__(self, rig: Rig, bones: Roles) -> None:
        check(rig, bones)
        self.rig = rig
        self.bones = {role: bones[role] for role in roles.ALL if role in bones}
        self.axes = _body_axes({role: rig.bones[bone].head for role, bone in bones.items()})
        self.joints = {role: self.head(bone) for role, bone in self.bones.items()}
        self.pelvis = self.middle("UpLeg")
        self.leg_spans = floats([length(self._bone(f"{s}UpLeg", f"{s}Foot")) for s in SIDES])
        self.scale = float(self.leg_spans.mean()) / length(SOURCE["LeftUpLeg"] - SOURCE["LeftFoot"])

    def head(self, bone: str) -> np.ndarray:
        return self.axes @ self.rig.bones[bone].head

    def middle(self, joint: str) -> np.ndarray:
        return (self.joints[f"Right{joint}"] + self.joints[f"Left{joint}"]) / 2

    def _bone(self, start: str, end: str) -> np.ndarray:
        return self.joints[end] - self.joints[start]

    def above(self, role: str) -> str:
        """The nearest role above this one that the rig has."""
        return next(other for other in roles.lineage(role) if other in self.bones)

    @cached_property
    def carriers(self) -> dict[str, str]:
        """The role that moves each role's joint. A Biped's thighs, say, hang from its spine."""
        role_of = {bone: role for role, bone in self.bones.items()}

        def carrier(role: str) -> str:
            found = (role_of[b] for b in self.rig.ancestors(self.bones[role]) if b in role_of)
            nearest = next(found, "")
            comes_first = nearest and skeleton.INDEX[nearest] < skeleton.INDEX[role]
            return (
                nearest if comes_first and nearest not in roles.lineage(role) else self.above(role)
            )

        return {role: carrier(role) for role in self.bones if role != "Hips"}

    @cached_property
    def alignments(self) -> dict[str, np.ndarray]:
        """For each role, the rotation that takes the rig's rest pose to the source's.

        Trunk, clavicles and legs need none: they keep the posture that the rig was built in.
        """
        aligned = dict.fromkeys(self.bones, _IDENTITY)
        for side in SIDES:
            upper = self._bone(f"{side}Arm", f"{side}ForeArm")
            lower = self._bone(f"{side}ForeArm", f"{side}Hand")
            hinge = self._elbow_hinge(side, unit(upper), unit(lower))
            in_source = from_axes(SOURCE[f"{side}Hand"] - SOURCE[f"{side}Arm"], ELBOW_HINGE[side])
            aligned[f"{side}Arm"] = in_source @ inverse(from_axes(upper, hinge))
            aligned[f"{side}ForeArm"] = in_source @ inverse(from_axes(lower, hinge))
            aligned[f"{side}Hand"] = self._palm_alignment(side, aligned[f"{side}ForeArm"])
            for finger in roles.FINGERS:
                aligned |= self._finger_alignments(side, finger, aligned[f"{side}Hand"])
        return aligned

    def _elbow_hinge(self, side: str, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        usual, built = unit(cross(upper, FORWARD)), cross(upper, lower)
        # A slight bend is an accident of modelling, unless inverse kinematics relies on it.
        least = 0.01 if self.rig.bones[self.bones[f"{side}ForeArm"]].links else 0.17
        return unit(built) if length(built) > least and unit(built) @ usual > 0.5 else usual

    def _palm_alignment(self, side: str, forearm: np.ndarray) -> np.ndarray:
        knuckles = [roles.finger(side, finger)[0] for finger in roles.FINGERS[1:]]
        knuckles = [role for role in knuckles if role in self.bones]
        if len(knuckles) < 2:
            return forearm

        def palm(places: dict[str, np.ndarray]) -> np.ndarray:
            along = np.mean([places[role] for role in knuckles], 0) - places[f"{side}Hand"]
            return from_axes(along, places[knuckles[0]] - places[knuckles[-1]])

        return palm(SOURCE) @ inverse(palm(self.joints))

    def _finger_alignments(self, side: str, finger: str, palm: np.ndarray) -> dict[str, np.ndarray]:
        chain = [role for role in roles.finger(side, finger) if role in self.bones]
        straight = SOURCE[f"{side}Hand{finger}4"] - SOURCE[f"{side}Hand{finger}1"]
        aligned, so_far = {}, palm
        for role, following in zip(chain, [*chain[1:], None], strict=False):
            tips = [self.bones[following]] if following else self.rig.children[self.bones[role]]
            if tips and length(direction := self.head(tips[0]) - self.joints[role]):
                so_far = between(so_far @ direction, straight) @ so_far
            aligned[role] = so_far
        return aligned

    @cached_property
    def neck(self) -> np.ndarray:
        """The top of the trunk: on the spine's line, a little above the shoulders."""
        top = self.joints.get("Neck", self.joints["Head"]).copy()
        top[1] = self.pelvis[1] + 1.075 * (self.middle("Arm")[1] - self.pelvis[1])
        return top


def _body_axes(joints: dict[str, np.ndarray]) -> np.ndarray:
    """(3, 3) rows: the figure's left, up and forward in the armature's space."""
    up = unit(joints["Head"] - (joints["LeftFoot"] + joints["RightFoot"]) / 2)
    nearest = np.eye(3)[np.abs(up).argmax()] * np.sign(up)
    # A figure may stoop a little, but its floor is level.
    up = nearest if nearest @ up > 0.95 else up
    left = sum(joints[f"Left{joint}"] - joints[f"Right{joint}"] for joint in ("UpLeg", "Arm"))
    trunk = joints["LeftArm"] + joints["RightArm"] - joints["LeftUpLeg"] - joints["RightUpLeg"]
    legs = joints["LeftUpLeg"] + joints["RightUpLeg"] - joints["LeftFoot"] - joints["RightFoot"]
    if unit(trunk) @ unit(legs) < 0.5 or length(cross(up, unit(np.asarray(left)))) < 0.5:
        raise InputError("The rig is not a humanoid: its rest pose does not stand upright")
    up, left, back = from_axes(up, left).T
    return floats([left, up, -back])
