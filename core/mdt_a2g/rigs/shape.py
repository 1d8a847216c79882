"""Recognises a humanoid by the shape of its skeleton, whatever its bones are called."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from mdt_a2g.motion.rotations import unit
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.hands import fingers_by_shape, is_hand
from mdt_a2g.rigs.rig import Rig
from mdt_a2g.rigs.roles import Roles

_LONGEST_LIMB = 16  # bones that are considered for a limb's three joints


@dataclass(frozen=True)
class _Figure:
    """The bones that carry the body. Places are (across, up, depth), in a figure 1 tall."""

    rig: Rig
    places: dict[str, np.ndarray]
    axes: np.ndarray  # (3, 3) rows: those three directions in the armature's space

    def children(self, name: str | None) -> list[str]:
        return [child for child in self.rig.children[name] if child in self.places]

    def is_central(self, name: str | None) -> bool:
        return name is None or abs(self.places[name][0]) < 0.012

    def points(self, chain: list[str]) -> np.ndarray:
        return np.array([self.places[name] for name in chain])

    def distances(self, chain: list[str]) -> np.ndarray:
        """How far along the chain each bone starts."""
        return np.append(0, np.linalg.norm(np.diff(self.points(chain), axis=0), axis=1).cumsum())

    def longest_chain(self, name: str) -> list[str]:
        chains = ([name, *self.longest_chain(child)] for child in self.children(name))
        return max(chains, key=lambda chain: self.distances(chain)[-1], default=[name])


def by_shape(rig: Rig) -> Roles:
    """No roles if no way of standing the rig up shows a spine, a head, two arms and two legs."""
    carriers = [name for name, bone in rig.bones.items() if bone.deforms] or list(rig.bones)
    kept = {*carriers, *(name for bone in carriers for name in rig.ancestors(bone))}
    names = [name for name in rig.bones if name in kept]
    if len(names) >= len(roles.REQUIRED):
        for up in (rig.up, *np.eye(3)[::-1]):
            if found := _humanoid(_figure(rig, names, unit(up))):
                return found
    return {}


def _figure(rig: Rig, names: list[str], up: np.ndarray) -> _Figure:
    heads = np.array([rig.bones[name].head for name in names], np.float64)
    heads -= heads.mean(0)
    level = heads - np.outer(heads @ up, up)
    guesses = [*np.linalg.svd(level, full_matrices=False)[2][:2], *np.eye(3)]
    directions = [unit(guess - up * (guess @ up)) for guess in guesses if abs(guess @ up) < 0.9]

    def asymmetry(across: np.ndarray) -> float:
        offsets = heads @ across - np.median(heads @ across)
        mirrored = (heads - 2 * np.outer(offsets, across))[:: len(heads) // 100 + 1]
        misses = np.linalg.norm(mirrored[:, None] - heads, axis=-1).min(1)
        return (misses.mean() + 1e-3 * heads.std()) / (offsets.std() + 1e-9) ** 2

    across = min(directions, key=asymmetry)
    axes = np.array([across, up, np.cross(across, up)])
    places = heads @ axes.T
    places -= np.median(places[:, 0]), places[:, 1].min(), 0
    return _Figure(rig, dict(zip(names, places / (places[:, 1].max() + 1e-9), strict=True)), axes)


def _humanoid(figure: _Figure) -> Roles:
    limbs = [
        figure.longest_chain(name)[:_LONGEST_LIMB]
        for name in figure.places
        if not figure.is_central(name) and all(map(figure.is_central, figure.rig.ancestors(name)))
    ]
    limbs = [chain for chain in limbs if len(chain) >= 3]
    legs = _best_pair(figure, limbs, lambda chain: _leg_likeness(figure, chain))
    if not legs:
        return {}
    thighs = figure.points([leg[0] for leg in legs]).mean(0)
    high = [chain for chain in limbs if figure.places[chain[0]][1] > thighs[1] + 0.1]
    arms = _best_pair(figure, high, lambda chain: _arm_likeness(figure, chain))
    if not arms:
        return {}

    legs, arms = [_leg(figure, leg) for leg in legs], [_arm(figure, arm) for arm in arms]
    shoulders = figure.points([arm[1] for arm in arms]).mean(0)
    ankles = figure.points([leg[2] for leg in legs]).mean(0)
    stands_upright = min(unit(shoulders - thighs)[1], unit(thighs - ankles)[1]) > 0.75
    found = _trunk(figure, legs, arms, thighs, shoulders) if stands_upright else {}
    if not found:
        return {}
    # Pairs come with the lesser `across` first, which is the right if the figure faces `depth`.
    sides = ("Right", "Left") if _faces_depth(figure, legs) else ("Left", "Right")
    for side, leg, arm in zip(sides, legs, arms, strict=True):
        joints = ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
        found |= {side + joint: bone for joint, bone in zip(joints, arm + leg, strict=True) if bone}
        found |= fingers_by_shape(figure.rig, side, arm[3])
    return found


def _best_pair(
    figure: _Figure, chains: list[list[str]], merit: Callable[[list[str]], float]
) -> list[list[str]]:
    sides = [[c for c in chains if sign * figure.places[c[0]][0] > 0] for sign in (-1, 1)]
    if not all(sides):
        return []
    pair = [max(side, key=merit) for side in sides]
    lesser, greater = sorted(map(merit, pair))
    return pair if lesser > max(0.12, 0.5 * greater) else []


def _leg_likeness(figure: _Figure, chain: list[str]) -> float:
    """A long arm may hang as far as a short leg, but it does not reach the floor."""
    top, bottom = figure.points(chain)[[0, -1], 1]
    return top - 2 * bottom


def _arm_likeness(figure: _Figure, chain: list[str]) -> float:
    """Hair and wings are long too, but reach less far to the side and have no fingers."""
    has_hand = any(is_hand(figure.rig, name) for name in chain[2:])
    width = np.abs(figure.points(chain)[:, 0]).max()
    return (figure.distances(chain)[-1] + width) / 2 + has_hand


def _crookedness(figure: _Figure, chain: list[str], *joints: int) -> float:
    """0 if the chain runs straight from each joint to the next, as twist bones do."""
    along, points = figure.distances(chain)[list(joints)], figure.points(chain)[list(joints)]
    straight = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return float((np.diff(along) / (straight + 1e-6) - 1 + (straight < 0.01) * 9).sum())


def _leg(figure: _Figure, chain: list[str]) -> list[str]:
    """Thigh, shin, foot and toe."""
    heights = figure.points(chain)[:, 1]
    shares = (heights - heights.min()) / np.ptp(heights)

    def misfit(joints: tuple[int, ...]) -> float:
        proportions = abs(shares[list(joints)] - (1, 0.53, 0.08)).sum()
        return round(proportions + 3 * _crookedness(figure, chain, *joints), 3)

    hip, knee, ankle = min(combinations(range(len(chain)), 3), key=misfit)
    beyond = figure.distances(chain)[ankle:] - figure.distances(chain)[ankle]
    toes = [name for name, far in zip(chain[ankle:], beyond, strict=True) if far > 0.05]
    return [chain[hip], chain[knee], chain[ankle], toes[0] if toes else ""]


def _arm(figure: _Figure, chain: list[str]) -> list[str]:
    """Clavicle, upper arm, forearm and hand."""
    along = figure.distances(chain) + abs(figure.places[chain[0]][0])
    hands = [n for n, name in enumerate(chain) if n >= 2 and is_hand(figure.rig, name)]

    def misfit(joints: tuple[int, ...]) -> float:
        shoulder, elbow, wrist = along[list(joints)]
        proportions = abs(shoulder / wrist - 0.27) + abs(elbow / wrist - 0.64)
        too_long_a_hand = max(along[-1] / wrist - 1.45, 0)
        misses_the_fingers = bool(hands) and joints[2] != hands[0]
        crooked = 2 * _crookedness(figure, chain, *joints)
        return round(proportions + too_long_a_hand + misses_the_fingers + crooked, 3)

    shoulder, elbow, wrist = min(combinations(range(len(chain)), 3), key=misfit)
    parent = figure.rig.bones[chain[0]].parent or ""
    # A clavicle that starts on the middle line leads to one arm and nothing else.
    central = parent if parent and len(figure.children(parent)) == 1 else ""
    return [chain[0] if shoulder else central, chain[shoulder], chain[elbow], chain[wrist]]


def _trunk(
    figure: _Figure,
    legs: list[list[str]],
    arms: list[list[str]],
    thighs: np.ndarray,
    shoulders: np.ndarray,
) -> Roles:
    def above_all(names: list[str]) -> list[str]:
        """Nearest first."""
        lines = [list(figure.rig.ancestors(name)) for name in names]
        return [name for name in lines[0] if all(name in line for line in lines)]

    shoulder_joints = [arm[1] for arm in arms]
    roots = above_all(shoulder_joints + [leg[0] for leg in legs])
    if not roots:
        return {}
    hips = min(
        roots, key=lambda name: round(float(np.linalg.norm(figure.places[name] - thighs)), 2)
    )
    back = above_all(shoulder_joints)
    column = back[: back.index(hips) + 1][::-1]
    clavicles = {name for arm in shoulder_joints for name in figure.rig.ancestors(arm)}

    def top(name: str) -> float:
        return max([figure.places[name][1], *map(top, figure.children(name))])

    while above := [
        name
        for name in figure.children(column[-1])
        if figure.is_central(name) and name not in clavicles
    ]:
        column.append(max(above, key=top))
    skull = [name for name in column if name not in back and figure.places[name][1] >= shoulders[1]]
    if not skull:
        return {}
    usual = shoulders[1] + 0.3 * (shoulders[1] - thighs[1])
    with_a_face = (name for name in skull if len(figure.children(name)) >= 2)
    head = next(with_a_face, min(skull, key=lambda name: abs(figure.places[name][1] - usual)))
    between = column[1 : column.index(head)]
    neck = [name for name in between if name not in back or figure.places[name][1] > shoulders[1]]
    spine = [name for name in between if name not in neck]
    found = roles.share_out(roles.SPINE, spine) | roles.share_out(roles.NECK, neck)
    return found | {"Hips": hips, "Head": head}


def _faces_depth(figure: _Figure, legs: list[list[str]]) -> bool:
    """Toes point forwards. With none, so do the foot bones, and failing that Blender's -Y."""
    bones = figure.rig.bones
    if all(leg[3] for leg in legs):
        forwards = sum(bones[leg[3]].head - bones[leg[2]].head for leg in legs)
    else:
        forwards = sum(unit(bones[leg[2]].tail - bones[leg[2]].head) for leg in legs)
        forwards = forwards + np.array([0, -0.6, 0.6 * (abs(figure.axes[1, 1]) > 0.9)])
    return bool(figure.axes[2] @ forwards > 0)
