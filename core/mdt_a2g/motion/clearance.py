"""Keeps hands and forearms out of the trunk, the head and each other."""

from typing import NamedTuple, Self

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion.figure import OTHER_HAND, Posed, cylindrical, spherical
from mdt_a2g.motion.goals import Goals
from mdt_a2g.motion.limbs import reach, within_reach
from mdt_a2g.motion.rotations import cross, dot, norm, rotate, time_fastest, unit
from mdt_a2g.signals import blur, dilate

_ROUNDS = 5  # a short arm falls short of each push, and needs another
_EASE = 4, 2.5  # frames by which a push begins early, and over which it is smoothed
_SETTLE = 1.2  # frames
_INFLUENCE = 14  # frames that those two reach
_NEGLIGIBLE = 0.02  # of a hand's length
_HAND_GAP = 0.22  # of a hand's length, between the bones of two hands that do not mean to touch
_TOUCH = 1.1  # of its thickness, between those of two that do
# The joints that outline a hand, curled or not. The index finger's tip comes first.
FINGER_POINTS = "Index4", "Middle4", "Thumb4", "Pinky4", "Index2", "Ring2", "Pinky2", "Thumb2"
_FIRM = 7  # the palm's points and three tips; the rest may sink into clothes, or no palm would land


class Limbs(NamedTuple):
    """World places over T frames, right then left."""

    shoulder: np.ndarray  # (T, 2, 3)
    elbow: np.ndarray
    wrist: np.ndarray
    hand: np.ndarray  # (T, 2, P, 3) points of the hand, from its wrist

    def at(self, frames: np.ndarray) -> Self:
        return type(self)(*(time_fastest(part[frames]) for part in self))


def hand_points(palms: np.ndarray, length: float, fingers: np.ndarray) -> np.ndarray:
    """`palms` (T, 2, 3, 3) are turned as the skeleton's hands; `fingers` are from the wrists."""
    left = floats([[0, 0, 0], [0.27, 0, 0], [0.48, 0, 0.12], [0.44, 0, -0.17]]) * length
    local = np.stack([left * floats([-1, 1, 1]), left])
    return np.concatenate([rotate(palms[:, :, None], local), fingers], 2)


def clear_arms(
    body: Posed, limbs: Limbs, goals: Goals, shift: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """World rotations (T, 2, 3, 3) to add to the upper arms and forearms; hands keep theirs.

    The wrists are first moved by `shift` (T, 2, 3).
    """
    none = np.zeros(limbs.wrist.shape[:2], np.float32)
    on_body = sum((w for spot, w in goals.touches.items() if spot != OTHER_HAND), none).clip(0, 1)
    together = goals.touches.get(OTHER_HAND, none).max(1)
    upper, lower = np.tile(np.eye(3, dtype=np.float32), (2, *none.shape, 1, 1))
    moved = limbs._replace(elbow=limbs.elbow.copy(), wrist=limbs.wrist.copy())

    def move(frames: np.ndarray, target: np.ndarray) -> None:
        (shoulder, elbow, wrist, _), target = limbs.at(frames), time_fastest(target)
        hinge = unit(cross(elbow - shoulder, body.trunk.axes[frames, None, :, 2]))
        upper[frames], lower[frames] = reach(shoulder, elbow, wrist, target, hinge)
        moved.elbow[frames] = shoulder + rotate(upper[frames], elbow - shoulder)
        moved.wrist[frames] = moved.elbow[frames] + rotate(lower[frames], wrist - elbow)

    if shift is not None and len(frames := np.flatnonzero(shift.any((1, 2)))):
        move(frames, within_reach(*limbs.at(frames)[:3], limbs.wrist[frames] + shift[frames]))
    frames, unpushed = np.arange(len(none)), moved.wrist.copy()
    for _ in range(_ROUNDS):
        # Stretches are cut out with room at both ends, so that smoothing does not join them up.
        push = _push(body.at(frames), moved.at(frames), on_body[frames], together[frames])
        is_pushed = np.abs(push).max((1, 2)) > 0
        if not is_pushed.any():
            break
        move(frames[is_pushed], _yielding(moved.at(frames[is_pushed]), push[is_pushed]))
        frames = frames[dilate(is_pushed, _INFLUENCE)]
    # Rounds that disagree on the way out leave kinks.
    pushed = blur(moved.wrist - unpushed, _SETTLE)
    if len(frames := np.flatnonzero(pushed.any((1, 2)))):
        move(frames, unpushed[frames] + pushed[frames])
    return upper, lower


def _yielding(limbs: Limbs, push: np.ndarray) -> np.ndarray:
    """Where the wrists go. A straight arm swings aside, as its elbow has no play to give."""
    arm = limbs.wrist - limbs.shoulder
    span, along = norm(arm), unit(arm)
    straightness = dot(unit(limbs.elbow - limbs.shoulder), unit(limbs.wrist - limbs.elbow))
    play = (1.5 * (1 - straightness)).clip(0, 1)
    radial = dot(push, along)
    aside = push - radial * along
    aside *= 1 + (1 - play) * np.minimum(radial**2 / (dot(aside, aside) + 1e-6 * span**2), 2)
    target = limbs.shoulder + unit(arm + aside) * (span + play * radial)
    return within_reach(limbs.shoulder, limbs.elbow, limbs.wrist, target)


def _push(body: Posed, limbs: Limbs, on_body: np.ndarray, together: np.ndarray) -> np.ndarray:
    """(T, 2, 3): a smooth move for each wrist that takes its deepest point outside."""
    figure = body.figure
    hands = limbs.wrist[:, :, None] + limbs.hand
    forearm = 0.3 * limbs.elbow + 0.7 * limbs.wrist
    points = np.concatenate([forearm[:, :, None], hands], 2)
    margin = figure.hand_thickness * (1.3 - 0.9 * on_body)
    total = np.zeros_like(limbs.wrist)
    for depth, outwards in (
        _in_trunk(body, limbs.shoulder, points[:, :, : 1 + _FIRM], margin),
        _in_head(body, points, margin),
        _in_each_other(hands, _HAND_GAP * figure.hand_length, figure.hand_thickness, together),
    ):
        depth = np.maximum(depth - _NEGLIGIBLE * figure.hand_length, 0)
        if depth.any():
            eased = blur(dilate(depth, _EASE[0]), _EASE[1])
            total += blur(unit(blur(outwards, 2)), 3) * 1.15 * eased[..., None]
    return total


def _in_trunk(
    body: Posed, shoulders: np.ndarray, points: np.ndarray, margin: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    local = body.trunk.local(points)
    height, bearing, radius = cylindrical(local, body.trunk.length[:, None])
    surface = body.figure.trunk.radius(height, bearing)
    depth = np.where(height < 1.05, surface - radius, -np.inf).max(-1) + margin
    # A hand that is deep inside leaves by the front, unless it is out beside its shoulder.
    width = np.linalg.norm(shoulders - shoulders[:, ::-1], axis=-1, keepdims=True) / 2 + 1e-9
    outwards = local.mean(2) * floats([1, 0, 1]) / width
    outwards[..., 2] += 0.5 * (1 - abs(outwards[..., 0])).clip(0, 1)
    return depth, rotate(body.trunk.axes[:, None], outwards)


def _in_head(body: Posed, points: np.ndarray, margin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    away = points - body.head.origin[:, None, None]
    is_near = dot(away, away).min((1, 2, 3)) < (body.figure.head.radii.max() + margin.max()) ** 2
    depth = np.zeros_like(margin)
    elevation, bearing, radius = spherical(body.head.at(is_near).local(points[is_near]))
    depth[is_near] = (body.figure.head.radius(elevation, bearing) - radius).max(-1) + margin[
        is_near
    ]
    # A hand that is deep inside leaves by the front, on its own side.
    leaning = rotate(body.trunk.axes[:, None], floats([[-0.5, 0, 0.7], [0.5, 0, 0.7]]))
    return depth, away[:, :, 1:].mean(2) + leaning * 1.5 * depth.clip(0)[..., None]


def _in_each_other(
    hands: np.ndarray, gap: float, thickness: float, together: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    centres = hands.mean(2)
    apart = centres - centres[:, ::-1]
    is_near = dot(apart, apart)[:, 0, 0] < (6 * gap + 2 * thickness) ** 2
    near = time_fastest(hands[is_near])
    between = near[:, 0, :, None] - near[:, 1, None]
    depth = np.zeros(len(hands), np.float32)
    least = np.interp(together[is_near], [0, 1], [max(gap, 2 * thickness), _TOUCH * thickness])
    depth[is_near] = least - np.sqrt(dot(between, between).min((1, 2, 3)))
    return np.outer(depth, floats([0.6, 0.6])), apart
