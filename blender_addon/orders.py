"""What the user has asked for, gathered from the panel and from an operator's arguments."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import msgspec
import numpy as np

from mdt_a2g import InputError, Motion, Pins, Speech, generate, idle
from mdt_a2g.rigs.controls import Controls
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.model_file import read_manifest

from . import armatures, compat, mixdown, strips
from .baking import PARTS, Baker
from .compat import Blender, Strip
from .settings import FORMAT, scene_settings
from .transcripts import transcript_of


@dataclass(frozen=True)
class Order:
    """It holds no Blender data, which an undo may free while the job runs."""

    rig: int  # the armature's session_uid, which outlives a renaming
    model: str | None
    style: str
    emotion: str
    seed: int
    body: str
    energy: float | None  # None follows the scene's setting and its keys
    transcript: tuple[str, str] | None  # source and name; None is each strip's own
    trigger_words: bool
    placement: str
    idle: bool
    stay_in_place: bool
    tolerance: float
    sampler: str

    @classmethod
    def from_settings(cls, armature: Blender, model: str | None, given: dict[str, Any]) -> "Order":
        scene, character = scene_settings(), armature.a2g
        if character.format > FORMAT:
            raise InputError(f"{armature.name!r} has takes from a newer version; update the add-on")
        manifest = read_manifest(model)
        # A choice that this model lacks gives way to its default, as the panel's menus show.
        styles = [style.name for style in manifest.styles]
        settings = {
            "style": character.style_name * (character.style_name in styles),
            "emotion": character.emotion_name * (character.emotion_name in manifest.emotions),
            "seed": character.seed,
            "body": character.body,
            "energy": None if manifest.has_cues else 1.0,
            "transcript": None,
            "tolerance": scene.tolerance * scene.reduce_keys,
        }
        shared = ("trigger_words", "placement", "idle", "stay_in_place", "sampler")
        settings |= {name: getattr(scene, name) for name in shared}
        return cls(armature.session_uid, model, **settings | given)

    def armature(self) -> Blender:
        found = [thing for thing in bpy.context.scene.objects if thing.session_uid == self.rig]
        if not found:
            raise InputError("The character is no longer in this scene")
        if found[0].mode == "EDIT":
            found[0].update_from_editmode()
        return found[0]

    def baker(self) -> Baker:
        armature = self.armature()
        controls = Controls(armatures.read_anatomy(armature), PARTS[self.body])
        if not controls.keyed:
            raise InputError(f"{armature.name!r} has no bones for its {self.body.lower()}")
        return Baker(armature, controls, self.tolerance)

    def speaking(
        self, scene: bpy.types.Scene, strip: Strip, poses: dict[int, Motion]
    ) -> partial[Motion]:
        """The worker's call for one strip. `poses` are to be met, by the scene's frame."""
        speech = mixdown.speech_of(scene, strip)
        start, rate = strips.heard_span(strip)[0], strips.frame_rate(scene)
        entry = scene_settings().transcripts.get(strip.name)
        own = (
            (entry.source, entry.file if entry.source == "FILE" else entry.text)
            if entry
            else ("TEXT", "")
        )
        transcript = transcript_of(scene, strip, *(self.transcript or own))
        frames = start + np.arange(speech.frames) * rate / FPS
        pinned = {round((frame - start) / rate * FPS): poses[frame] for frame in sorted(poses)}
        pinned = {frame: pose for frame, pose in pinned.items() if frame < speech.frames + FPS}
        return partial(
            generate,
            speech,
            transcript,
            energy=_energy_track(frames) if self.energy is None else self.energy,
            trigger_words=self.trigger_words,
            pins=Pins(np.array(list(pinned)), Motion.join(list(pinned.values())))
            if pinned
            else None,
            **self._common(),
        )

    def idling(self, seconds: float, heard: Speech | None, cuts: list[float]) -> partial[Motion]:
        return partial(idle, seconds, heard, cuts=cuts, **self._common())

    def _common(self) -> dict[str, Any]:
        sampler = read_manifest(self.model).sampler
        if self.sampler != "default":
            sampler = msgspec.structs.replace(sampler, method=self.sampler)
        names = ("style", "emotion", "seed", "stay_in_place")
        return {name: getattr(self, name) for name in names} | {"sampler": sampler}


def _energy_track(frames: np.ndarray) -> float | np.ndarray:
    scene = bpy.context.scene
    action = scene.animation_data and scene.animation_data.action
    for curve in compat.curves_of(action) if action else ():
        if curve.data_path == "a2g.energy" and not curve.mute:
            return np.clip([curve.evaluate(frame) for frame in frames], 0, 2)
    return scene_settings().energy
