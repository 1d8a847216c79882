"""Which bone plays which role: found, checked, and kept in preset files."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

import numpy as np

from mdt_a2g import records
from mdt_a2g.errors import InputError
from mdt_a2g.files import PathLike, atomic_output, read_text
from mdt_a2g.motion.skeleton import SIDES
from mdt_a2g.records import Lenient
from mdt_a2g.rigs import roles, sides
from mdt_a2g.rigs.doubts import doubts_in
from mdt_a2g.rigs.families import by_names
from mdt_a2g.rigs.hands import fingers_by_shape
from mdt_a2g.rigs.hierarchy import skeleton_within
from mdt_a2g.rigs.rig import Rig, length
from mdt_a2g.rigs.roles import Roles
from mdt_a2g.rigs.shape import by_shape

MAX_BONES = 10_000
MAX_DEPTH = 200


@dataclass(frozen=True, kw_only=True)
class BoneMap(Lenient):
    format: Literal[1] = 1
    family: str
    bones: Roles
    doubts: dict[str, str] = field(default_factory=dict)  # by role; see doubts.py

    def save(self, path: PathLike) -> None:
        with atomic_output(path) as partial:
            partial.write_text(records.to_json(self, indent=2), "utf-8")

    @staticmethod
    def load(path: PathLike) -> "BoneMap":
        try:
            loaded = records.from_json(read_text(path), BoneMap)
        except records.RecordError as error:
            raise InputError(f"{path} is not a bone map of this version: {error}") from error
        if unknown := loaded.bones.keys() - roles.ALL:
            raise InputError(f"{path} names unknown body parts: {', '.join(sorted(unknown))}")
        return loaded


def label(role: str) -> str:
    """A role in an animator's words: "LeftHandIndex1" is "Left Index 1"."""
    plain = re.sub(r"Hand(?=.)|Base", "", role).replace("ForeArm", "Forearm")
    plain = re.sub(r"(?<=t)Leg", "Shin", plain).replace("UpLeg", "Thigh").replace("Arm", "UpperArm")
    return " ".join(re.findall(r"[A-Z][a-z]+|\d", plain))


def find_bones(rig: Rig) -> BoneMap:
    """The best map that can be made; `check` says whether it is enough."""
    skeleton = _within_limits(skeleton_within(_within_limits(rig)))
    family, named = by_names(rig)
    by_name = _finished(rig, skeleton, family, named, {})
    if not by_name and named.keys() >= {*roles.REQUIRED, *roles.sided("Hand")}:
        return BoneMap(family=family, bones=named)  # the rig is faulty, and `check` says how
    if by_name and _wholeness(named) == 2:
        return by_name
    # A few common names can fit a table by chance.
    shaped = _finished(rig, skeleton, "By shape", *by_shape(skeleton))
    return min(
        filter(None, (by_name, shaped)),
        key=lambda found: (len(found.doubts), -_wholeness(found.bones)),
        default=BoneMap(family=family, bones=named),
    )


def _within_limits(rig: Rig) -> Rig:
    if len(rig.bones) > MAX_BONES or any(
        next(islice(rig.ancestors(bone), MAX_DEPTH, None), None) for bone in rig.bones
    ):
        raise InputError(f"The rig is over the limit of {MAX_BONES} bones, {MAX_DEPTH} in a chain")
    return rig


def _wholeness(bones: Roles) -> int:
    return bool(bones.keys() & roles.SPINE) + ("LeftHand" in bones)


def _finished(
    rig: Rig, skeleton: Rig, family: str, bones: Roles, rivals: dict[str, str]
) -> BoneMap | None:
    """With its sides settled, its gaps filled and its doubts named; unless it is no humanoid."""
    try:
        check(rig, bones)
    except InputError:
        return None
    bones = _with_a_spine(rig, bones)
    for side in SIDES:
        bones = _with_fingers(rig, skeleton, bones, side)
    if sides.support(rig, bones) < 0:
        bones = sides.mirrored(bones)
    return BoneMap(family=family, bones=bones, doubts=doubts_in(rig, bones, rivals))


def _with_a_spine(rig: Rig, bones: Roles) -> Roles:
    """If no name gave one, the bones within the trunk that bear both arms."""
    if bones.keys() & roles.SPINE:
        return bones
    right, left = ([*rig.ancestors(bones[role])] for role in roles.sided("Arm"))
    top, bottom = (
        np.mean([rig.bones[bones[role]].head for role in roles.sided(joint)], axis=0)
        for joint in ("Arm", "UpLeg")
    )
    spine = [
        name
        for name in reversed(right)
        if name in left
        and name not in bones.values()
        and rig.bones[name].deforms
        and length(rig.bones[name].head - (top + bottom) / 2) < 0.5 * length(top - bottom)
    ]
    return bones | roles.share_out(roles.SPINE, spine)


def _with_fingers(rig: Rig, skeleton: Rig, bones: Roles, side: str) -> Roles:
    """Those that no name gave are found by their shape: under the hand, or under its control."""
    if all(roles.finger(side, finger)[0] in bones for finger in roles.FINGERS):
        return bones
    arm, forearm, filled = bones[f"{side}Arm"], bones[f"{side}ForeArm"], dict(bones)
    if not (hand := bones.get(f"{side}Hand")):
        found = fingers_by_shape(rig, side, forearm, arm)
    else:
        places = [(skeleton, hand)] if hand in skeleton.bones else []
        places += [(rig, control) for control in rig.bones[hand].linked("transform")]
        found = next(filter(None, (fingers_by_shape(r, side, bone) for r, bone in places)), {})
    for chain in (roles.finger(side, finger) for finger in roles.FINGERS):
        own = {role: found[role] for role in chain if role in found}
        if chain[0] not in bones and not {*own.values()} & {*bones.values()}:
            filled |= own
    return filled


def check(rig: Rig, bones: Roles) -> None:
    if absent := [bone for bone in bones.values() if bone not in rig.bones]:
        raise InputError(f"The bone map names {absent[0]!r}, which the rig does not have")
    if missing := [label(role) for role in roles.REQUIRED if role not in bones]:
        listed = ", ".join([*missing[:4], "..."] if len(missing) > 4 else missing)
        raise InputError(
            f"The rig is not a humanoid, or needs a bone map: nothing was found for {listed}"
        )
    used = list(bones.values())
    if twice := [bone for bone in used if used.count(bone) > 1]:
        raise InputError(f"The bone map uses {twice[0]!r} twice")
    for side in SIDES:
        for limb in roles.LIMBS:
            heads = [rig.bones[bones[side + j]].head for j in limb if side + j in bones]
            if not np.linalg.norm(np.diff(heads, axis=0), axis=1).all():
                raise InputError(
                    f"The rig's {label(side + limb[1])} starts or ends where its neighbour does"
                )
