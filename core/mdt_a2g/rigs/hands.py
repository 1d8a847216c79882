"""Tells the fingers of a hand apart by their places."""

import numpy as np

from mdt_a2g.motion.rotations import unit
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.rig import Rig
from mdt_a2g.rigs.roles import Roles

_BY_COUNT = {
    1: ("Index",),
    2: ("Index", "Pinky"),
    3: ("Index", "Middle", "Pinky"),
    4: ("Index", "Middle", "Ring", "Pinky"),
}


def _chains(rig: Rig, name: str) -> list[list[str]]:
    """Every way from a bone's children to a tip."""
    return [[child, *rest] for child in rig.children[name] for rest in _chains(rig, child) or [[]]]


def is_hand(rig: Rig, name: str) -> bool:
    """Whether chains of about a finger's size part at this bone."""
    branches = [[[child, *rest] for rest in _chains(rig, child)] for child in rig.children[name]]
    longest = [max(branch, key=len) for branch in branches if branch]
    spans = [np.linalg.norm(rig.bones[c[-1]].head - rig.bones[name].head) for c in longest]
    splits_no_more = all(len(branch) <= 3 for branch in branches)
    return len(spans) >= 2 and splits_no_more and sorted(spans)[-2] > 0.4 * max(spans)


def fingers_by_shape(rig: Rig, side: str, hand: str) -> Roles:
    wrist = rig.bones[hand].head
    chains = [
        chain for chain in _chains(rig, hand) if len(chain) >= 2 and rig.bones[chain[0]].deforms
    ]
    if len(chains) < 2:
        return {}

    def offset(name: str) -> np.ndarray:
        return rig.bones[name].head - wrist

    def own(chain: list[str]) -> list[str]:
        return [name for name in chain if sum(name in other for other in chains) == 1]

    reach = max(np.linalg.norm(offset(chain[-1])) for chain in chains)
    along = unit(
        offset(max(chains, key=lambda chain: float(np.linalg.norm(offset(chain[-1]))))[-1])
    )
    chains = sorted(chains, key=lambda chain: float(np.linalg.norm(offset(chain[-1]))))[-5:]
    # The thumb ends soonest and most to the side.
    thumb = min(chains, key=lambda c: offset(c[-1]) @ along + reach * unit(offset(c[-1])) @ along)
    outwards = offset(thumb[-1]) - along * (offset(thumb[-1]) @ along)
    others = sorted((c for c in chains if c is not thumb), key=lambda c: -offset(c[-2]) @ outwards)

    found = dict(zip(roles.finger(side, "Thumb"), own(thumb)[-4:], strict=False))
    for name, chain in zip(_BY_COUNT[len(others)], others, strict=True):
        bones = own(chain)
        # A bone of the palm starts near the wrist, and is longer than its distance from it.
        starts = [np.linalg.norm(offset(bone)) for bone in bones[:2]]
        in_the_palm = len(bones) > 3 and bool(starts[1] > 2.1 * starts[0])
        found |= zip(roles.finger(side, name), bones[in_the_palm:], strict=False)
    return found
