"""The joints of the 75 that another rig's bones can stand for."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from mdt_a2g.motion import skeleton
from mdt_a2g.motion.skeleton import SIDES

Part = Literal["legs", "trunk", "head", "arms", "fingers"]
Roles = dict[str, str]  # role: bone

FINGERS = ("Thumb", "Index", "Middle", "Ring", "Pinky")
LIMBS = (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))


def sided(*names: str) -> tuple[str, ...]:
    return tuple(side + name for side in SIDES for name in names)


def finger(side: str, name: str) -> tuple[str, ...]:
    return tuple(f"{side}Hand{name}{number}" for number in (1, 2, 3))


SPINE = ("Spine", "Spine1", "Spine2", "Spine3")
NECK = ("Neck", "Neck1")
PARTS: dict[Part, tuple[str, ...]] = {
    "legs": ("Hips", *sided("UpLeg", "Leg", "Foot", "ToeBase")),
    "trunk": SPINE,
    "head": (*NECK, "Head"),
    "arms": sided("Shoulder", "Arm", "ForeArm", "Hand"),
    "fingers": tuple(role for side in SIDES for name in FINGERS for role in finger(side, name)),
}
ALL = tuple(
    sorted((role for part in PARTS.values() for role in part), key=skeleton.INDEX.__getitem__)
)
REQUIRED = ("Hips", "Head", *sided("Arm", "ForeArm", "UpLeg", "Leg", "Foot"))


@cache
def lineage(role: str) -> tuple[str, ...]:
    """The joints above a role in the 75-joint skeleton, nearest first."""
    parent = skeleton.PARENTS[skeleton.INDEX[role]]
    return () if parent < 0 else (skeleton.NAMES[parent], *lineage(skeleton.NAMES[parent]))


def share_out(roles: Sequence[str], bones: Sequence[str]) -> Roles:
    """Pair two chains of any lengths evenly; the last role always gets a bone."""
    if len(bones) >= len(roles):
        return {role: bones[n * len(bones) // len(roles)] for n, role in enumerate(roles)}
    return {roles[(n + 1) * len(roles) // len(bones) - 1]: bone for n, bone in enumerate(bones)}
