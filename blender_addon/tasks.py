"""The kinds of work in a job. Each reads the scene, has the worker make a Motion, and keys it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import bpy
import numpy as np

from mdt_a2g import InputError, Motion, Speech
from mdt_a2g.motion.rigs.retarget import capture
from mdt_a2g.motion.rigs.rig import BonePose
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import dilate, erode, runs
from mdt_a2g.speech.audio import SILENCE, check_length

from . import armatures, keys, marks, mixdown, strips, takes, timeline
from .baking import Baker
from .compat import Blender, Strip
from .orders import Order


class Task(Protocol):
    order: Order
    call: partial[Motion]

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
        low, high = map(round, self._take(baker.armature).action.frame_range)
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


class Idle:
    """Standing and listening wherever a character has neither a line nor animation of its own."""

    def __init__(self, order: Order, scene: bpy.types.Scene, lines: Sequence[Line]) -> None:
        self.order, self.rate = replace(order, seed=0), strips.frame_rate(scene)
        baker, shown = order.baker(), bpy.context.scene
        spoken = {
            name: take.action.frame_range[:] for name, take in takes.playing(baker.armature).items()
        }
        spoken |= {line.name: (line.start, line.stop - 1) for line in lines}
        own = timeline.own_motion_spans(baker.armature, baker.controls.keyed)
        ends = [
            shown.frame_start,
            shown.frame_end,
            *(int(f) for span in spoken.values() for f in span),
        ]
        blend = timeline.blend_frames()
        scene_frames = np.arange(min(ends) - blend, max(ends) + blend + 1)
        check_length(len(scene_frames) / self.rate, "The scene")
        busy = np.zeros(len(scene_frames), bool)
        for first, last in (*spoken.values(), *own):
            busy |= (first <= scene_frames) & (scene_frames <= last)
        # It reaches under both ends of each line, for the line to blend from.
        wanted = erode(dilate(dilate(~busy, 2 * blend), 2), 2)
        for first, last in spoken.values():
            wanted |= (abs(scene_frames - first) <= blend) | (abs(scene_frames - last) <= blend)
        if own:
            wanted &= ~erode(
                np.any([(a <= scene_frames) & (scene_frames <= b) for a, b in own], 0), blend
            )
        self.frames, self.holds = scene_frames[wanted], not own
        self.spans = [(int(a), int(b)) for a, b in scene_frames[runs(wanted) - (0, 1)] if b > a]
        others = [
            s for s in strips.sound_strips(scene) if s.sound and not s.mute and s.name not in spoken
        ]
        meetings = np.searchsorted(self.frames, [f for span in spoken.values() for f in span])
        seconds, cuts = (len(self.frames) + 1) / self.rate, (meetings / self.rate).tolist()
        self.call = self.order.idling(seconds, self._heard(scene, others), cuts)

    def _heard(self, scene: bpy.types.Scene, others: list[Strip]) -> Speech | None:
        """The other sounds during the idle's frames, joined end to end like them."""
        if not others or len(self.frames) < self.rate:
            return None
        start = self.spans[0][0]
        samples, rate = mixdown.mix(scene, others, start, self.spans[-1][1] + 1)
        cuts = ((np.add(self.spans, (0, 1)) - start) / self.rate * rate).astype(int)
        heard = np.concatenate([samples[first:stop] for first, stop in cuts])
        return Speech.from_samples(heard, rate) if np.abs(heard).max() > SILENCE else None

    def action(self, baker: Baker, motion: Motion) -> bpy.types.Action:
        if not self.spans:
            return keys.new_action(baker.armature, [])
        poses = baker.poses(motion.at(np.arange(len(self.frames)) / self.rate), self.frames, {})
        ends = [frame for span in self.spans for frame in span]
        return keys.new_action(baker.armature, list(baker.curves(poses, self.frames, ends)))

    def place(self, armature: Blender, action: bpy.types.Action) -> None:
        takes.add(armature, timeline.IDLE, action, 0, is_rebake=True)
        timeline.play_idle(armature, action, self.spans, self.holds)


def for_strips(order: Order, scene: bpy.types.Scene, sounds: Sequence[Strip]) -> list[Task]:
    """One character's lines, each with the next seed, and its idle if it needs one."""
    armature = order.baker().armature  # a rig that cannot be used is refused before any work
    if len(sounds) > 1:
        order = replace(order, placement="NLA")
    lines = [
        Line(replace(order, seed=(order.seed + number) % 2**31), scene, strip)
        for number, strip in enumerate(sounds)
    ]
    is_alone = takes.playing(armature).keys() <= {lines[0].name} and not takes.of_line(
        armature, timeline.IDLE
    )
    uses_nla = order.placement == "NLA" or not is_alone or timeline.has_own_animation(armature)
    return [*lines, Idle(order, scene, lines)] if order.idle and uses_nla else [*lines]
