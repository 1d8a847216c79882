"""One line for one character to speak, as it stood when the job began."""

from dataclasses import dataclass
from typing import Self

import bpy
import numpy as np
from bpy.types import Action, Object

from mdt_a2g import InputError, Motion, Pins, Plan
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.rigs.rig import BonePose
from mdt_a2g.service import Speak

from ..animation import takes
from ..animation.baking import Baker, FixedPoses
from ..animation.layers import Span
from ..scene import mixdown, strips, targets
from ..scene.character import Take
from ..scene.lines import Line
from ..scene.marks import Mark
from ..scene.transcripts import transcript_of
from .choices import Choices


@dataclass(frozen=True)
class Speaking:
    identity: str
    name: str
    span: Span
    origin: int
    rate: float
    choices: Choices
    marks: dict[int, Mark]
    part: Speak

    @classmethod
    def read(
        cls,
        armature: Object,
        line: Line,
        choices: Choices,
        marks: dict[int, Mark],
        context: dict[int, Motion],
    ) -> Self:
        """`context` has more poses for the motion to pass through, by the scene's frame."""
        speech = mixdown.speech_of(line.scene, line.strip)
        transcript = transcript_of(line, *(choices.transcript or line.settings.transcript))
        start, rate = line.span[0], strips.frame_rate(line.scene)
        choices = choices.with_energy_keys(start + np.arange(speech.frames) * rate / FPS)
        poses = {frame: mark.motion() for frame, mark in marks.items()} | context
        pinned = {round((frame - start) / rate * FPS): poses[frame] for frame in sorted(poses)}
        pinned = {
            frame: pose for frame, pose in pinned.items() if -FPS < frame < speech.frames + FPS
        }
        pins = Pins(np.array([*pinned]), Motion.join([*pinned.values()])) if pinned else None
        seen = targets.sightings(armature, transcript, line.span)
        part = Speak(choices.options, speech, transcript, pins, seen, choices.gestures)
        return cls(
            line.identify(), line.strip.name, line.span, line.origin, rate, choices, marks, part
        )

    def frames_of(self, motion: Motion) -> np.ndarray:
        """A late gesture may outlast the sound."""
        first, last = self.span
        played = first + int((len(motion) - 1) / FPS * self.rate) - 1
        return np.arange(first, max(last, played, *self.marks) + 1)

    def poses(
        self, baker: Baker, motion: Motion, frames: np.ndarray, fixed: FixedPoses | None = None
    ) -> dict[str, BonePose]:
        marked = {
            f: {bone: mark.pose(bone) for bone in mark.bones} for f, mark in self.marks.items()
        }
        in_step = motion.at((frames - self.span[0]) / self.rate)
        return baker.poses(in_step, frames, {**(fixed or {}), **marked})

    def record(self, armature: Object, action: Action, plan: Plan) -> Take:
        name = f"{armature.name} {self.name} {self.choices.options.seed}"
        take = takes.add(armature, action, name, "SPEAKING", self.identity, self.origin)
        take.line, take.start, take.plan = self.name, self.span[0], plan.to_json()
        self.choices.store(take)
        return take


def find_character(session_uid: int) -> Object:
    """By the number that outlives a renaming and an undo."""
    found = [thing for thing in bpy.context.scene.objects if thing.session_uid == session_uid]
    if not found:
        raise InputError("The character is no longer in this scene")
    if found[0].mode == "EDIT":
        found[0].update_from_editmode()
    return found[0]
