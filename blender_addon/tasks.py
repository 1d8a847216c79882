"""The kinds of work in a job. Each reads the scene, has the worker make a Motion, and keys it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import bpy
import numpy as np

from mdt_a2g import InputError, Motion
from mdt_a2g.rigs.retarget import capture
from mdt_a2g.rigs.rig import BonePose
from mdt_a2g.motion.skeleton import FPS

from . import armatures, keys, marks, strips, takes, timeline
from .baking import Baker
from .compat import Blender, Strip
from .idling import Idle
from .orders import Order


class Task(Protocol):
    order: Order

    @property
    def call(self) -> partial[Motion]:
        """What the worker is to run."""

    def action(self, baker: Baker, motion: Motion) -> bpy.types.Action:
        """A new action that nothing plays yet. This step may fail."""

    def place(self, armature: Blender, action: bpy.types.Action) -> None:
        """Make the action a take, and play it."""


def _on_the_rig(found: dict[int, marks.Mark]) -> dict[int, dict[str, BonePose]]:
    return {frame: {bone: mark.pose(bone) for bone in mark.bones} for frame, mark in found.items()}


class Line:
    """Gestures for one sound strip."""

    def __init__(
        self, order: Order, scene: bpy.types.Scene, strip: Strip, follows_marks: bool = True
    ) -> None:
        self.order, self.name, self.rate = order, strip.name, strips.frame_rate(scene)
        self.start, self.stop = strips.heard_span(strip)
        self.marks = (
            marks.marks_between(order.armature(), self.start, self.stop) if follows_marks else {}
        )
        poses = {frame: mark.motion() for frame, mark in self.marks.items()}
        self.call = order.speaking(scene, strip, poses)

    def action(self, baker: Baker, motion: Motion) -> bpy.types.Action:
        # A gesture in brackets may outlast the sound.
        played = int((len(motion) - 1) / FPS * self.rate)
        frames = np.arange(
            self.start, max(self.stop, self.start + played, *(f + 1 for f in self.marks))
        )
        in_step = motion.at((frames - self.start) / self.rate)
        poses = baker.poses(in_step, frames, _on_the_rig(self.marks))
        return keys.new_action(baker.armature, list(baker.curves(poses, frames, list(self.marks))))

    def place(self, armature: Blender, action: bpy.types.Action) -> None:
        take = takes.add(armature, self.name, action, self.order.seed, is_rebake=True)
        # A blend would pull a marked pose off its mark.
        blend = timeline.blend_frames()
        take.blends = [
            all(abs(f - end) > blend for f in self.marks) for end in action.frame_range[:]
        ]
        takes.play(armature, take, self.order.placement == "NLA")


class Patch:
    """New motion for some frames of a line, as a take that is otherwise the playing one."""

    def __init__(
        self, order: Order, scene: bpy.types.Scene, strip: Strip, first: int, last: int
    ) -> None:
        self.order, self.name, self.rate = order, strip.name, strips.frame_rate(scene)
        self.start, baker = strips.heard_span(strip)[0], order.baker()
        low, high = timeline.keyed_span(self._take(baker.armature).action)
        if low != self.start:
            raise InputError(f"The strip {self.name!r} has moved since its take; generate it again")
        self.first, self.last, self.extent = max(first, low), min(last, high), (low, high)
        if self.first > self.last:
            raise InputError(f"Frames {first} to {last} are outside this line, {low} to {high}")

        lead = np.arange(1, round(self.rate / 2), 2)
        context = [int(f) for f in (*(self.first - lead), *(self.last + lead)) if low <= f <= high]
        self.marks = marks.marks_between(baker.armature, self.first, self.last)
        poses = {frame: mark.motion() for frame, mark in self.marks.items()}
        if context:
            anatomy = baker.controls.anatomy
            kept = capture(
                anatomy, armatures.moves_at(baker.armature, [*anatomy.bones.values()], context)
            )
            poses |= {frame: kept[[place]] for place, frame in enumerate(context)}
        self.call = order.speaking(scene, strip, poses)

    def _take(self, armature: Blender) -> Blender:
        if take := takes.playing(armature).get(self.name):
            return take
        raise InputError(f"{armature.name!r} has no take of {self.name!r} yet")

    def action(self, baker: Baker, motion: Motion) -> bpy.types.Action:
        old = self._take(baker.armature).action
        low, high = self.extent
        # Two kept frames each side carry over the old speed as well as the old pose.
        frames = np.arange(max(self.first - 2, low), min(self.last + 2, high) + 1)
        inside = (self.first <= frames) & (frames <= self.last)
        posed = [baker.armature.pose.bones[name] for name in baker.controls.keyed]
        seams = {int(frame): keys.poses_at(old, posed, frame) for frame in frames[~inside]}
        fixed = seams | _on_the_rig(self.marks)
        poses = baker.poses(motion.at((frames - self.start) / self.rate), frames, fixed)
        poses = {
            name: BonePose(pose.rotation[inside], pose.location[inside])
            for name, pose in poses.items()
        }
        baked = list(baker.curves(poses, frames[inside], list(self.marks)))
        action = old.copy()
        action.use_fake_user = False
        keys.replace_range(action, baked, self.first, self.last, self.extent)
        return action

    def place(self, armature: Blender, action: bpy.types.Action) -> None:
        blends = self._take(armature).blends[:]
        take = takes.add(armature, self.name, action, self.order.seed, is_rebake=False)
        take.blends, take.fingerprint = blends, ""  # it may hold the user's edits
        takes.play(armature, take, self.order.placement == "NLA")


def for_strips(order: Order, scene: bpy.types.Scene, sounds: Sequence[Strip]) -> list[Task]:
    """One character's lines, each with the next seed, and its idle if it needs one."""
    baker = order.baker()  # a rig that cannot be used is refused before any work
    if len(sounds) > 1:
        order = replace(order, placement="NLA")
    lines = [
        Line(replace(order, seed=(order.seed + number) % 2**31), scene, strip)
        for number, strip in enumerate(sounds)
    ]
    replaced = [take.action for take in takes.of_line(baker.armature, lines[0].name)]
    if order.idle and (
        order.placement == "NLA" or timeline.plays_other_than(baker.armature, replaced)
    ):
        idle = Idle(order, baker, scene, {line.name: (line.start, line.stop - 1) for line in lines})
        if idle.is_needed(baker.armature):
            return [*lines, idle]
    return [*lines]
