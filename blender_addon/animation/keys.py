"""Reads and writes the keys of actions in bulk.

The add-on's keys have Blender's type Generated, which tells them from those that a person set.
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Action, FCurve, Object

from mdt_a2g.rigs.curves import Curves

from .. import compat
from .channels import Channel, data_path

# Enumerations, as foreach_get gives them.
_FREE, _AUTO, _ALIGNED, _AUTO_CLAMPED = 0, 1, 3, 4
_BEZIER = 2
_GENERATED = 5

_POINTS = ("co", "handle_left", "handle_right")  # far slower to read than the rest
_HANDLE_TYPES = ("handle_left_type", "handle_right_type")
_CODES = ("type", "interpolation", "easing", *_HANDLE_TYPES)
_NUMBERS = ("back", "amplitude", "period")

Keys = dict[str, np.ndarray]  # by attribute, each (K, width)


def _read(curve: FCurve, attribute: str) -> np.ndarray:
    shape = len(curve.keyframe_points), 2 if attribute in _POINTS else 1
    values: Any = np.empty(shape, np.uint8 if attribute in _CODES else np.float32)
    curve.keyframe_points.foreach_get(attribute, values.ravel())
    return values


def _set(curve: FCurve, attribute: str, values: Any) -> None:
    curve.keyframe_points.foreach_set(attribute, values.ravel())


def _rewrite(curve: FCurve, keys: Keys) -> None:
    """The keys must be in order, as Blender's sort is quadratic."""
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys["co"]))
    for attribute, values in keys.items():
        _set(curve, attribute, values)
    curve.update()


def _generated(frames: np.ndarray, values: np.ndarray) -> Keys:
    return {
        "co": np.stack([frames, values], 1, dtype=np.float32),
        "type": np.full((len(frames), 1), _GENERATED, np.uint8),
    }


def _channels(curves: Curves) -> Iterator[tuple[Channel, Keys]]:
    handles = curves.handles() if curves.slopes is not None else ()
    for index, values in enumerate(curves.values.T):
        keys = _generated(curves.frames, values)
        for side, handle in zip(("left", "right"), handles, strict=False):
            keys[f"handle_{side}_type"] = np.full((len(values), 1), _ALIGNED, np.uint8)
            keys[f"handle_{side}"] = handle[:, index].astype(np.float32)
        yield (data_path(curves.bone, curves.path), index), keys


def new_action(armature: Object, all_curves: Iterable[Curves]) -> Action:
    action = compat.new_action("Gestures", armature)
    for curves in all_curves:
        for channel, keys in _channels(curves):
            _rewrite(compat.new_curve(action, *channel, curves.bone), keys)
    return action


def frames_of(curve: FCurve) -> np.ndarray:
    return _read(curve, "co")[:, 0]


def is_generated(curve: FCurve) -> np.ndarray:
    """(K,) bool"""
    return _read(curve, "type")[:, 0] == _GENERATED


def mark_as_generated(curve: FCurve, chosen: np.ndarray) -> None:
    _set(curve, "type", np.where(chosen, _GENERATED, _read(curve, "type")[:, 0]))


def varies(curve: FCurve) -> bool:
    return bool(curve.modifiers) or np.ptp(_read(curve, "co")[:, 1]) > 1e-3


def keep(curve: FCurve, chosen: np.ndarray) -> None:
    """Drop the other keys. Those beside a gap keep their handles, and so their shape."""
    keys = {attribute: _read(curve, attribute) for attribute in _POINTS + _CODES + _NUMBERS}
    beside_a_gap = np.convolve(~chosen, [1, 1, 1])[1:-1] > 0
    for attribute in _HANDLE_TYPES:
        keys[attribute][beside_a_gap & is_generated(curve)] = _FREE
    _rewrite(curve, {attribute: values[chosen] for attribute, values in keys.items()})


def shift(action: Action, frames: int) -> None:
    for curve in compat.curves_of(action):
        for attribute in _POINTS:
            _set(curve, attribute, _read(curve, attribute) + np.array([frames, 0], np.float32))
        curve.update()


def fingerprint(action: Action) -> str:
    """Changes when the action is renamed, or any of its curves is edited."""
    crc = zlib.crc32(action.name.encode())
    for curve in compat.curves_of(action):
        settings = curve.data_path, curve.array_index, curve.mute, curve.extrapolation
        crc = zlib.crc32(repr((settings, len(curve.modifiers))).encode(), crc)
        for attribute in _POINTS:
            crc = zlib.crc32(_read(curve, attribute).tobytes(), crc)
        crc = zlib.crc32(_read(curve, "interpolation").astype(np.int32).tobytes(), crc)
    return f"{crc:08x}"


def replace_range(
    action: Action, all_curves: Iterable[Curves], first: int, last: int, extent: tuple[int, int]
) -> None:
    """No other whole frame of `extent` changes."""
    existing = {(curve.data_path, curve.array_index): curve for curve in compat.curves_of(action)}
    for curves in all_curves:
        path = data_path(curves.bone, curves.path)
        old = [existing.get((path, index)) for index in range(curves.values.shape[1])]
        if not all(curve and curve.keyframe_points for curve in old):
            continue  # a new curve would hold its ends outside the range
        if len(curves.frames) == 1 and last > first:
            curves = replace(curves, frames=np.array([first, last]), values=curves.values[[0, 0]])
        joined = curves.continuing(np.array([curve.evaluate(first - 1) for curve in old]))
        for curve, (_, keys) in zip(old, _channels(joined), strict=True):
            _splice(curve, keys, first, last, extent)


def _splice(curve: FCurve, new: Keys, first: int, last: int, extent: tuple[int, int]) -> None:
    old = {attribute: _read(curve, attribute) for attribute in ("co", *_CODES, *_NUMBERS)}
    frames = old["co"][:, 0]
    before, after = np.searchsorted(frames, first), np.searchsorted(frames, last, "right")
    # The segments that cross the ends of the range lose a key, so they are keyed frame by frame.
    low = int(np.floor(frames[before - 1])) + 1 if before else max(first - 1, extent[0])
    high = int(np.ceil(frames[after])) if after < len(frames) else min(last + 1, extent[1]) + 1
    if len(frames) == 1:
        low, high = max(low, first - 1), min(high, last + 2)
    lead_in, lead_out = (
        _generated(np.array(bridge), np.array([curve.evaluate(frame) for frame in bridge]))
        for bridge in (range(low, first), range(last + 1, high))
    )
    # Automatic handles need not be copied, nor fixed where there is a key on every frame.
    is_automatic = all(np.isin(old[name], (_AUTO, _AUTO_CLAMPED)).all() for name in _HANDLE_TYPES)
    if not is_automatic or "handle_left" in new or (np.diff(frames) > 1).any():
        old |= {attribute: _read(curve, attribute) for attribute in _POINTS[1:]}
        for attribute in _HANDLE_TYPES:
            old[attribute][max(before - 2, 0) : after + 2] = _FREE
    spliced = {}
    for attribute, values in old.items():
        middle = [_or_default(part, attribute, values) for part in (lead_in, new, lead_out)]
        spliced[attribute] = np.concatenate([values[:before], *middle, values[after:]])
    _rewrite(curve, spliced)


def _or_default(keys: Keys, attribute: str, like: np.ndarray) -> np.ndarray:
    usual = {"interpolation": _BEZIER} | dict.fromkeys(_HANDLE_TYPES, _AUTO_CLAMPED)
    shape = len(keys["co"]), like.shape[1]
    return keys.get(attribute, np.full(shape, usual.get(attribute, 0), like.dtype))
