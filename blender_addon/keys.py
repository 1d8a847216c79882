"""Writes curves into actions in bulk."""

import zlib
from collections.abc import Iterable
from dataclasses import replace

import bpy
import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.rigs.curves import Curves, rotation_of, rotation_path
from mdt_a2g.rigs.rig import BonePose

from . import compat
from .compat import Blender

_ALIGNED = 3  # the handle type, as foreach_set takes it


def data_path(bone: str, path: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"].{path}'


def _read(points: Blender, attribute: str, width: int = 2, dtype: type = np.float32) -> np.ndarray:
    values: np.ndarray = np.empty(len(points) * width, dtype)
    points.foreach_get(attribute, values)
    return values.reshape(-1, width)


def _write_last(points: Blender, attribute: str, values: np.ndarray) -> None:
    """Set an attribute of the last len(values) keys."""
    if len(values) < len(points):
        earlier = _read(points, attribute, values.shape[1], values.dtype.type)[: -len(values)]
        values = np.concatenate([earlier, values])
    points.foreach_set(attribute, values.ravel())


def _append(points: Blender, frames: np.ndarray, values: np.ndarray) -> None:
    points.add(len(frames))
    _write_last(points, "co", np.stack([frames, values], 1, dtype=np.float32))


def new_action(armature: Blender, all_curves: Iterable[Curves]) -> bpy.types.Action:
    action = compat.new_action("Gestures", armature)
    _write(action, all_curves)
    return action


def _write(action: bpy.types.Action, all_curves: Iterable[Curves]) -> None:
    """Add keys to an action; they must not fall among those that it has."""
    existing = {(curve.data_path, curve.array_index): curve for curve in compat.curves_of(action)}
    for curves in all_curves:
        path = data_path(curves.bone, curves.path)
        handles = curves.handles() if curves.slopes is not None else ()
        for index, values in enumerate(curves.values.T):
            curve = existing.get((path, index)) or compat.new_curve(
                action, path, index, curves.bone
            )
            points = curve.keyframe_points
            _append(points, curves.frames, values)
            for side, handle in zip(("left", "right"), handles, strict=False):
                _write_last(
                    points, f"handle_{side}_type", np.full((len(values), 1), _ALIGNED, np.int32)
                )
                _write_last(points, f"handle_{side}", handle[:, index].astype(np.float32))
            curve.update()


def _clear_range(curve: Blender, first: int, last: int, extent: tuple[int, int]) -> None:
    """Remove the keys from `first` to `last`, and change no other whole frame of `extent`."""
    points = curve.keyframe_points
    frames = _read(points, "co")[:, 0]
    before, after = np.flatnonzero(frames < first), np.flatnonzero(frames > last)
    # The segments that cross the ends of the range lose a key, so they are keyed frame by frame.
    low = int(np.floor(frames[before[-1]])) + 1 if len(before) else max(first - 1, extent[0])
    high = int(np.ceil(frames[after[0]])) if len(after) else min(last + 1, extent[1]) + 1
    if len(points) == 1:
        low, high = max(low, first - 1), min(high, last + 2)
    kept = np.array([*range(low, first), *range(last + 1, high)])
    values = np.array([curve.evaluate(frame) for frame in kept])
    for neighbour in (*before[-2:], *after[:2]):
        points[neighbour].handle_left_type = points[neighbour].handle_right_type = "FREE"
    for inside in np.flatnonzero((first <= frames) & (frames <= last))[::-1]:
        points.remove(points[inside], fast=True)
    if len(kept):
        _append(points, kept, values)


def checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()):08x}"


def fingerprint(action: bpy.types.Action) -> str:
    """Changes when the action is renamed, or any of its curves is edited."""
    crc = zlib.crc32(action.name.encode())
    for curve in compat.curves_of(action):
        points = curve.keyframe_points
        settings = curve.data_path, curve.array_index, curve.mute, curve.extrapolation
        crc = zlib.crc32(repr((settings, len(curve.modifiers))).encode(), crc)
        for attribute in ("co", "handle_left", "handle_right"):
            crc = zlib.crc32(_read(points, attribute).tobytes(), crc)
        crc = zlib.crc32(_read(points, "interpolation", 1, np.int32).tobytes(), crc)
    return f"{crc:08x}"


def moves_any(action: bpy.types.Action, bones: Iterable[str]) -> bool:
    """Whether the action animates one of the bones, rather than holding it in a pose."""
    prefixes = tuple(data_path(bone, "") for bone in bones)
    return any(
        np.ptp(_read(curve.keyframe_points, "co")[:, 1]) > 1e-3
        for curve in compat.curves_of(action)
        if curve.data_path.startswith(prefixes) and len(curve.keyframe_points)
    )


def replace_range(
    action: bpy.types.Action,
    all_curves: Iterable[Curves],
    first: int,
    last: int,
    extent: tuple[int, int],
) -> None:
    existing = {(curve.data_path, curve.array_index): curve for curve in compat.curves_of(action)}
    joined = []
    for curves in all_curves:
        path = data_path(curves.bone, curves.path)
        old = [
            existing[key] for n in range(curves.values.shape[1]) if (key := (path, n)) in existing
        ]
        if len(old) < curves.values.shape[1]:
            continue  # a new curve would hold its ends outside the range
        if len(curves.frames) == 1 and last > first:
            curves = replace(curves, frames=np.array([first, last]), values=curves.values[[0, 0]])
        joined.append(curves.continuing(np.array([curve.evaluate(first - 1) for curve in old])))
        for curve in old:
            _clear_range(curve, first, last, extent)
    _write(action, joined)


def poses_at(action: bpy.types.Action, bones: Iterable[Blender], frame: int) -> dict[str, BonePose]:
    """What the action alone does to these pose bones."""
    existing = {(curve.data_path, curve.array_index): curve for curve in compat.curves_of(action)}

    def values(bone: Blender, path: str) -> np.ndarray:
        curves = [
            existing.get((data_path(bone.name, path), n)) for n in range(len(getattr(bone, path)))
        ]
        own = zip(curves, getattr(bone, path), strict=True)
        return floats([[curve.evaluate(frame) if curve else value for curve, value in own]])

    return {
        bone.name: BonePose(
            rotation_of(values(bone, rotation_path(bone.rotation_mode)), bone.rotation_mode),
            values(bone, "location"),
        )
        for bone in bones
    }
