"""The task behind Regenerate Range: a take that is the playing one, but for some frames."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bpy.types import Object

from mdt_a2g import InputError, Motion, Plan
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.rigs.capture import capture
from mdt_a2g.rigs.rig import BonePose
from mdt_a2g.service import Part, Performance

from ..animation import channels, keys, layers, placement, takes
from ..animation.baking import Baker
from ..animation.layers import Span
from ..scene import armatures, marks, strips
from ..scene.character import Take
from ..scene.lines import Line
from .choices import Choices
from .speaking import Speaking, find_character

_SEAM = 2  # kept frames each side, which carry over the old speed as well as the old pose


class Patch:
    def __init__(self, armature: Object, given: dict[str, Any], line: Line, wanted: Span) -> None:
        """It is made as the take was, but for what is `given`."""
        take = _playing(armature, line.identity, line.strip.name)
        choices, rate = Choices.from_take(armature, take, given), strips.frame_rate(line.scene)
        if not isinstance(energy := choices.options.energy, float):  # the line may be trimmed
            skipped = round((line.span[0] - take.start) / rate * FPS)
            track = choices.options.energy_at(np.arange(max(len(energy) - skipped, 1)) + skipped)
            choices = choices.changed({"energy": track})
        baker = Baker.of(armature, choices.body, choices.tolerance)
        layers.check_visible(armature)
        low, high = takes.span_of(take)
        low, high = max(low, line.span[0]), min(high, line.span[1] + 3 * round(rate))
        first, last = self._span = max(wanted[0], low), min(wanted[1], high)
        if first > last:
            raise InputError(
                f"Frames {wanted[0]} to {wanted[1]} are outside this line, {low} to {high}"
            )
        lead = np.arange(1, round(rate / 2), 2)
        around = [int(frame) for frame in (*(first - lead), *(last + lead)) if low <= frame <= high]
        marked = marks.marks_between(armature, first, last)
        self._line = Speaking.read(armature, line, choices, marked, _poses_at(baker, around))
        self._character, self.model = armature.session_uid, choices.model
        self.parts: list[Part] = [self._line.part]

    def bake(self, performances: Sequence[Performance]) -> Callable[[], None]:
        armature, line, (first, last) = find_character(self._character), self._line, self._span
        layers.check_visible(armature)
        baker = Baker.of(armature, line.choices.body, line.choices.tolerance)
        old = _playing(armature, line.identity, line.name)
        if old.origin != line.origin:
            raise InputError(f"{line.name!r} was moved meanwhile; regenerate the range again")
        low, high = takes.span_of(old)
        frames = np.arange(max(first - _SEAM, low), min(last + _SEAM, high) + 1)
        inside = (first <= frames) & (frames <= last)
        seams = {
            frame: channels.as_poses(
                armature, baker.controls.keyed, channels.values_at(old.action, frame)
            )
            for frame in frames[~inside].tolist()
        }
        poses = line.poses(baker, performances[0].motion, frames, seams)
        poses = {name: BonePose(*(part[inside] for part in pose)) for name, pose in poses.items()}
        return lambda: self._place(baker, frames[inside], poses, performances[0].plan)

    def _place(
        self, baker: Baker, frames: np.ndarray, poses: dict[str, BonePose], plan: Plan
    ) -> None:
        armature, line, (first, last) = baker.armature, self._line, self._span
        old = _playing(armature, line.identity, line.name)
        was_active = takes.is_active(armature, old)
        placement.prepare(baker.body, baker.controls.keyed)
        extent, strip = takes.span_of(old), takes.place_of(armature, old)[1]
        fitting = placement.Fitting.of(strip) if strip else None
        room = placement.make_room(armature, line.identity, extent, baker.paths)
        if old.is_eased:
            ends = [end for end, blend in zip(extent, old.blends, strict=True) if blend]
            poses = baker.eased(poses, frames, room, [end for end in ends if first <= end <= last])
        action = old.action.copy()
        action.use_fake_user = False
        keys.replace_range(
            action, baker.curves(poses, frames, list(line.marks)), first, last, extent
        )
        if old.plan and old.start == line.span[0]:
            start, end = ((frame - old.start) / line.rate for frame in self._span)
            plan = Plan.from_json(old.plan).patched(plan, start, end)
        kept = old.blends[:], old.crop[:], old.is_eased
        take = line.record(armature, action, plan)  # not sealed: it may hold the user's edits
        take.blends, take.crop, take.is_eased = kept
        as_active = was_active and placement.can_be_active(armature, room)
        placement.play(armature, take, room, as_active=as_active, holding=room.was_holding)
        if fitting and (strip := takes.place_of(armature, take)[1]):
            fitting.apply(strip)
        armature.update_tag(refresh={"TIME"})


def _playing(armature: Object, identity: str, name: str) -> Take:
    if take := takes.current(armature, identity):
        return take
    raise InputError(f"{armature.name!r} has no take of {name!r} yet")


def _poses_at(baker: Baker, frames: list[int]) -> dict[int, Motion]:
    if not frames:
        return {}
    anatomy = baker.controls.anatomy
    shown = capture(anatomy, armatures.moves_at(baker.armature, [*anatomy.bones.values()], frames))
    return {frame: shown[[place]] for place, frame in enumerate(frames)}
