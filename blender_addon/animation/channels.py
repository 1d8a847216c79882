"""A channel is one number of a bone's rotation or location, which one curve can animate."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, cast

import bpy
from bpy.types import Action, Object, PoseBone

from mdt_a2g.arrays import floats
from mdt_a2g.rigs.curves import rotation_of, rotation_path
from mdt_a2g.rigs.rig import BonePose

from .. import compat

Channel = tuple[str, int]  # a curve's data path and index
Values = Mapping[Channel, float]

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)')


def data_path(bone: str, path: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{path}'


def bone_and_property(path: str) -> tuple[str, str]:
    """Both are empty for a path that is not a bone's."""
    match = _BONE_PATH.match(path)
    return (bpy.utils.unescape_identifier(match[1]), match[2]) if match else ("", "")


def posing_properties(bone: PoseBone) -> tuple[str, str]:
    return rotation_path(bone.rotation_mode), "location"


def posing_paths(armature: Object, bones: Iterable[str]) -> set[str]:
    """Those that a take of these bones may key."""
    posed = armature.pose.bones
    return {data_path(name, path) for name in bones for path in posing_properties(posed[name])}


def at_rest(bone: PoseBone, path: str) -> list[float]:
    """What Blender gives a property that the NLA animates at other times."""
    return list(cast(Any, bone.bl_rna.properties[path]).default_array)


def values_at(action: Action, frame: float, slot: compat.Slot | None = None) -> Values:
    curves = compat.curves_of(action, slot)
    return {(c.data_path, c.array_index): c.evaluate(frame) for c in curves if not c.mute}


def as_poses(armature: Object, bones: Iterable[str], values: Values) -> dict[str, BonePose]:
    """One frame. A channel that `values` lacks is at rest."""

    def read(bone: PoseBone, path: str) -> list[list[float]]:
        own = data_path(bone.name, path)
        return [[values.get((own, n), rest) for n, rest in enumerate(at_rest(bone, path))]]

    poses = {}
    for bone in (armature.pose.bones[name] for name in bones):
        turn, location = (floats(read(bone, path)) for path in posing_properties(bone))
        poses[bone.name] = BonePose(rotation_of(turn, bone.rotation_mode), location)
    return poses


def reset(armature: Object, paths: Iterable[str]) -> None:
    """A property that is no longer animated would keep whatever value it had last."""
    bones = armature.pose.bones
    for name, path in map(bone_and_property, paths):
        if name in bones and path in posing_properties(bones[name]):
            setattr(bones[name], path, at_rest(bones[name], path))
