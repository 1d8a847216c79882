"""While a take is the active action, whatever the user keys lands in it. This gives it back.

Keys on the take's own bones and frames are edits of the take, and stay. All others are the
user's own animation, which must outlive the take.
"""

from dataclasses import dataclass

import numpy as np
from bpy.types import Action, FCurve, Object

from .. import compat
from ..scene.character import Take
from . import keys, takes
from .channels import bone_and_property


@dataclass(frozen=True)
class OwnKeys:
    action: Action
    shares_curves: bool  # some are on curves that the take has too


def has_any(take: Take) -> bool:
    return bool(_outside_keys(take.action))


def split_off(armature: Object, take: Take, with_lead_in: bool) -> OwnKeys | None:
    """With a lead-in, a shared curve keeps the take's first and last key, and so its shape."""
    outside = _outside_keys(take.action)
    if not outside:
        return None
    takes.unshare(armature, take)
    own, shares_curves = take.action.copy(), False
    own.name, own.use_fake_user = f"{armature.name} Keys", False
    own.pop(takes.KEYS_ORIGIN, None)
    pairs = zip(compat.curves_of(take.action), compat.curves_of(own), strict=True)
    for place, (curve, copy) in enumerate(pairs):
        generated = keys.is_generated(curve)
        if place not in outside:
            compat.remove_curve(own, copy)
        elif not generated.any():
            compat.remove_curve(take.action, curve)
        else:
            kept, inner = outside[place].copy(), np.flatnonzero(~outside[place])
            kept[inner[[0, -1]]] = with_lead_in
            keys.keep(copy, kept)
            keys.keep(curve, ~outside[place])
            shares_curves = True
    return OwnKeys(own, shares_curves)


def _outside_keys(action: Action) -> dict[int, np.ndarray]:
    """By a curve's place in the action: which of its keys are not the take's."""
    curves = compat.curves_of(action)
    generated = [keys.is_generated(curve) for curve in curves]
    ours = [(curve, flags) for curve, flags in zip(curves, generated, strict=True) if flags.any()]
    if not ours or all(len(flags) and flags.all() for flags in generated):
        return {}
    ends = [_frame(curve, key) for curve, flags in ours for key in np.flatnonzero(flags)[[0, -1]]]
    first, last = min(ends), max(ends)
    bones = {bone_and_property(curve.data_path)[0] for curve, _ in ours}
    found = {}
    for place, (curve, flags) in enumerate(zip(curves, generated, strict=True)):
        if bone_and_property(curve.data_path)[0] not in bones:
            found[place] = ~flags
        elif not flags.all():
            frames = keys.frames_of(curve)
            if (beyond := (frames < first) | (frames > last)).any():
                found[place] = beyond
    return found


def _frame(curve: FCurve, key: int) -> float:
    return curve.keyframe_points[int(key)].co.x
