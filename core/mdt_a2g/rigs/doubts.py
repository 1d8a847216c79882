"""What looks wrong in a bone map that was found, so that the user can be told where to look."""

from collections.abc import Iterator
from itertools import pairwise

from mdt_a2g.motion.skeleton import SIDES
from mdt_a2g.rigs import sides
from mdt_a2g.rigs.rig import Rig, length
from mdt_a2g.rigs.roles import LIMBS, Roles
from mdt_a2g.rigs.words import joint_named


def doubts_in(rig: Rig, bones: Roles, rivals: dict[str, str]) -> dict[str, str]:
    """By role, a reason that reads on from the bone's name."""
    narrow = {
        role: f"was chosen narrowly over {rivals[bone]!r}"
        for role, bone in bones.items()
        if bone in rivals
    }
    return narrow | dict(_oddities(rig, bones))


def _oddities(rig: Rig, bones: Roles) -> Iterator[tuple[str, str]]:
    def span(start: str, end: str) -> float:
        return length(rig.bones[bones[end]].head - rig.bones[bones[start]].head)

    if abs(sides.support(rig, bones)) < sides.SURE:
        yield "LeftArm", "may be the right arm: nothing shows which way the figure faces"
    if joint_named(bones["Head"]) == "Neck":
        yield "Head", "is named as a neck"
    for side in SIDES:
        for upper, lower, end in ([side + joint for joint in limb] for limb in LIMBS):
            if end in bones and not 0.4 < span(lower, end) / span(upper, lower) < 2.5:
                yield lower, "is far from the middle of its limb"
        hand, has_fingers = f"{side}Hand", any(role.startswith(f"{side}HandI") for role in bones)
        for child in rig.children[bones[hand]] if hand in bones and not has_fingers else ():
            beyond = length(rig.bones[child].head - rig.bones[bones[hand]].head)
            is_named = joint_named(bones[hand]) == "Hand" or joint_named(child) == "End"
            if not is_named and 0.7 < beyond / span(f"{side}ForeArm", hand) < 1.5:
                yield hand, f"may be a forearm, with {child!r} as the hand"
    for limb in LIMBS:
        for start, end in pairwise(j for j in limb if all(side + j in bones for side in SIDES)):
            right, left = (span(side + start, side + end) for side in SIDES)
            if not 0.75 < right / left < 1.33:
                yield f"Left{end}", f"does not mirror {bones[f'Right{end}']!r}"
                break
