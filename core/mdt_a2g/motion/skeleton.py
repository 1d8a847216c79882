"""BEAT's 75 joints, with the proportions of a symmetric 1.7 m adult.

Metres, Y up, facing +Z, the figure's left at +X. The rest pose is a T-pose with the palms down,
and in it every joint's frame is the world's.
"""

import numpy as np

FPS = 30
SIDES = ("Right", "Left")
FINGER_NAMES = ("Middle", "Ring", "Pinky", "Index", "Thumb")

_Offset = tuple[float, float, float]

# Chains of (name, offset from the joint before in cm); those with a side are given for the left.
_TRUNK: dict[str, _Offset] = {
    "Spine": (0, 9.5, -2.8),
    "Spine1": (0, 11.2, -2.0),
    "Spine2": (0, 11.3, -1.0),
    "Spine3": (0, 11.4, 0),
    "Neck": (0, 14.6, 1.5),
    "Neck1": (0, 5.0, 0.4),
    "Head": (0, 4.9, 0.9),
    "HeadEnd": (0, 9.7, 0),
}
_ARM: dict[str, _Offset] = {
    "Shoulder": (0, 10.5, 6.2),
    "Arm": (18.1, 0, 0),
    "ForeArm": (28.6, 0, 0),
    "Hand": (21.4, 0, 0),
}
_LEG: dict[str, _Offset] = {
    "UpLeg": (10.7, 0, 0),
    "Leg": (0, -40.0, 0),
    "Foot": (0, -40.3, 0),
    "ForeFoot": (0, -4.2, 0),
    "ToeBase": (0, 0, 16.6),
    "ToeBaseEnd": (0, 0, 7.0),
}
# A finger is straight: its root near the wrist, its direction, and the lengths of its bones.
_FINGERS: dict[str, tuple[_Offset | None, _Offset, tuple[float, ...]]] = {
    "Middle": (None, (1, 0, 0), (10.0, 5.2, 3.3, 2.0)),
    "Ring": ((0.25, -0.25, -1.0), (1, 0, -0.09), (8.8, 4.8, 3.2, 2.0)),
    "Pinky": ((0.15, -0.25, -1.0), (1, 0, -0.22), (7.3, 3.8, 2.4, 1.8)),
    "Index": ((0.25, -0.25, 1.0), (1, 0, 0.09), (9.5, 5.0, 3.0, 1.8)),
    "Thumb": ((0.15, -0.75, 1.0), (1, 0.15, 0.41), (5.7, 3.7, 2.3)),
}
_GROWS_FROM = {"Pinky": "Ring", "Thumb": "Index"}


def _finger(name: str) -> dict[str, _Offset]:
    root, (x, y, z), lengths = _FINGERS[name]
    offsets = ([root] if root else []) + [(x * bone, y * bone, z * bone) for bone in lengths]
    suffixes = ("", "1", "2", "3", "4")[-len(offsets) :]
    return {f"Hand{name}{suffix}": at for suffix, at in zip(suffixes, offsets, strict=True)}


def _joints() -> dict[str, tuple[str | None, _Offset]]:
    joints: dict[str, tuple[str | None, _Offset]] = {"Hips": (None, (0, 0, 0))}

    def attach(parent: str, chain: dict[str, _Offset], side: str = "") -> None:
        for name, (x, y, z) in chain.items():
            joints[side + name] = parent, (-x if side == "Right" else x, y, z)
            parent = side + name

    attach("Hips", _TRUNK)
    for side in SIDES:
        attach("Spine3", _ARM, side)
        for finger in FINGER_NAMES:
            attach(f"{side}Hand{_GROWS_FROM.get(finger, '')}", _finger(finger), side)
    for side in SIDES:
        attach("Hips", _LEG, side)
    return joints


def _opposite(name: str) -> str:
    return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")


_JOINTS = _joints()
NAMES = tuple(_JOINTS)
INDEX = {name: joint for joint, name in enumerate(NAMES)}
PARENTS = tuple(INDEX[parent] if parent else -1 for parent, _ in _JOINTS.values())
OFFSETS = np.array([offset for _, offset in _JOINTS.values()], np.float32) / 100
OPPOSITE = [INDEX[_opposite(name)] for name in NAMES]

# The height of the hips when the legs are straight and the soles are on the floor.
HIP_HEIGHT = -sum(y for _, y, _ in _LEG.values()) / 100


def both(*names: str) -> list[int]:
    """The joints of these names on the right, then on the left."""
    return [INDEX[side + name] for side in SIDES for name in names]


SPINE = [INDEX[name] for name in ("Spine", "Spine1", "Spine2", "Spine3")]
HEAD = [INDEX[name] for name in ("Neck", "Neck1", "Head", "HeadEnd")]
ARMS = both(*_ARM)
FINGERS = both(*(name for finger in FINGER_NAMES for name in _finger(finger)))
LEGS = both(*_LEG)
UPPER_BODY = sorted(SPINE + HEAD + ARMS + FINGERS)
