"""What is saved in a .blend file: with the scene, and with each character."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    BoolVectorProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import PropertyGroup

from . import compat, strips
from .compat import Blender

FORMAT = 1  # of everything in this module; written with a character's first take

BODY_PARTS = (
    ("WHOLE", "Whole Body", "Everything, standing on planted feet"),
    ("UPPER", "Upper Body", "Spine, head, arms and fingers, to layer over a walk or a seated pose"),
    ("ARMS", "Arms", "Arms and fingers"),
    ("HEAD", "Head", "Neck and head"),
    ("FINGERS", "Fingers", "Fingers only"),
)
PLACEMENTS = (
    ("ACTION", "Action", "Make the newest line the active action, with its keys in the timeline"),
    ("NLA", "NLA Strip", "Put each line in an NLA strip under its sound, blending in and out"),
)
SAMPLERS = (
    ("default", "Model's Default", "The fastest sampler that keeps the model's quality"),
    ("scaling-aware", "Scaling-Aware 1:20", "The paper's accelerated sampler; 49 network calls"),
    ("ddpm", "Full DDPM", "The paper's full sampler; 1000 network calls"),
)
SOURCES = (
    ("TEXT", "Text", "A text block in this file"),
    ("FILE", "File", "Plain text, TextGrid, SRT, WebVTT or Whisper JSON"),
    ("STRIPS", "Strips", "The sequencer's text strips that overlap the sound"),
)
# Without it, what is set on a linked character's override is gone after a reload.
_OVERRIDABLE: Blender = {"override": {"LIBRARY_OVERRIDABLE"}}
_GROWABLE: Blender = {"override": {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}}
_FIXED: Blender = {"options": set()}  # cannot be keyframed


def _menu_by_name(stored: str, items: Callable[[Any, Any], list], **labels: Any) -> Any:
    """A menu whose choice is saved by name, so that it survives a change in what is on offer."""

    def get(self: Blender) -> int:
        names = [item[0] for item in items(self, bpy.context)]
        return names.index(getattr(self, stored)) if getattr(self, stored) in names else 0

    def set_(self: Blender, place: int) -> None:
        setattr(self, stored, items(self, bpy.context)[place][0])

    return EnumProperty(items=items, get=get, set=set_, **labels, **_FIXED, **_OVERRIDABLE)


def _styles(self: Blender, context: bpy.types.Context) -> list:
    from . import catalogue

    return catalogue.current().styles


def _emotions(self: Blender, context: bpy.types.Context) -> list:
    from . import catalogue

    return catalogue.current().emotions


_sound_items: dict[str, tuple[str, str, str]] = {}  # Blender needs these strings kept alive


def _sounds(self: Blender, context: bpy.types.Context) -> list:
    names = [strip.name for strip in strips.sound_strips(strips.scene_with_sound(bpy.context))]
    return [_sound_items.setdefault(name, (name, name, "Gesture to this strip")) for name in names]


class StripTranscript(PropertyGroup):
    """Named after its sound strip."""

    source: EnumProperty(items=SOURCES)
    text: StringProperty()
    file: StringProperty(subtype="FILE_PATH")


def _of_the_strip(field: str) -> dict[str, Callable]:
    """Accessors that show a field of the chosen strip's transcript as if it were the scene's."""
    sources = [item[0] for item in SOURCES]

    def get(self: Blender) -> str | int:
        entry = self.transcripts.get(self.chosen_strip())
        if field == "source":
            return sources.index(entry.source) if entry else 0
        return getattr(entry, field) if entry else ""

    def set_(self: Blender, value: Any) -> None:
        setattr(
            self.transcript_for(self.chosen_strip()),
            field,
            sources[value] if field == "source" else value,
        )

    return {"get": get, "set": set_, **_FIXED}


class SceneSettings(PropertyGroup):
    strip_name: StringProperty()
    strip: _menu_by_name(
        "strip_name", _sounds, name="Sound", description="The speech to gesture to"
    )
    transcripts: CollectionProperty(type=StripTranscript)
    source: EnumProperty(
        name="Transcript",
        description="Where the words are",
        items=SOURCES,
        **_of_the_strip("source"),
    )
    text: StringProperty(
        name="Text",
        description="What is said (optional). *word* stresses it; [wave] or [angry] directs it",
        **_of_the_strip("text"),
    )
    file: StringProperty(
        name="File",
        description="What is said (optional): plain text, TextGrid, SRT, WebVTT or Whisper JSON",
        subtype="FILE_PATH",
        **_of_the_strip("file"),
    )
    energy: FloatProperty(
        name="Energy",
        description="From restrained (0) to theatrical (2). Keyframe it to change within a line",
        default=1,
        min=0,
        max=2,
    )
    trigger_words: BoolProperty(
        name="Gestures from Words",
        description='Wave on "hello", shake the head on "no", shrug on "no idea", and the like',
        default=True,
        **_FIXED,
    )
    placement: EnumProperty(
        name="Place As", description="Where a line goes", items=PLACEMENTS, **_FIXED
    )
    idle: BoolProperty(
        name="Idle Between Lines",
        description="Stand at ease and listen wherever the character has no line and no animation",
        default=True,
        **_FIXED,
    )
    stay_in_place: BoolProperty(
        name="Stay in Place",
        description="Plant the feet, even if the model has learned to step about",
        default=True,
        **_FIXED,
    )
    reduce_keys: BoolProperty(
        name="Reduce Keys", description="Keep only the keys that are needed, for editing", **_FIXED
    )
    tolerance: FloatProperty(
        name="Tolerance",
        description="How many degrees a bone may stray when keys are reduced",
        default=0.5,
        min=0.01,
        max=10,
        **_FIXED,
    )
    sampler: EnumProperty(
        name="Sampler", description="How the network is run", items=SAMPLERS, **_FIXED
    )
    range_start: IntProperty(
        name="Start", description="The first frame to redo", default=1, **_FIXED
    )
    range_end: IntProperty(name="End", description="The last frame to redo", default=50, **_FIXED)

    def chosen_strip(self) -> str:
        """The same as `strip`, but quick in a long edit, and empty if there is no sound."""
        scene = strips.scene_with_sound(bpy.context)
        if not strips.has_sound(scene):
            return ""
        named = compat.all_strips(scene).get(self.strip_name)
        return (
            self.strip_name
            if named and named.type == "SOUND"
            else strips.sound_strips(scene)[0].name
        )

    def transcript_for(self, strip: str) -> StripTranscript:
        if strip not in self.transcripts:
            self.transcripts.add().name = strip
        return self.transcripts[strip]


class Take(PropertyGroup):
    line: StringProperty(**_OVERRIDABLE)  # its sound strip's name; empty for the idle
    action: PointerProperty(type=bpy.types.Action, **_OVERRIDABLE)
    seed: IntProperty(**_OVERRIDABLE)
    fingerprint: StringProperty(**_OVERRIDABLE)  # of the action as it was made
    made_for: StringProperty(**_OVERRIDABLE)  # the idle only: a checksum of what it depends on
    is_current: BoolProperty(**_OVERRIDABLE)
    blends: BoolVectorProperty(size=2, default=(True, True), **_OVERRIDABLE)  # in, out


class MarkedPose(PropertyGroup):
    frame: IntProperty(**_OVERRIDABLE)
    pose: StringProperty(**_OVERRIDABLE)  # JSON; see marks.py


class CharacterSettings(PropertyGroup):
    format: IntProperty(**_OVERRIDABLE)
    style_name: StringProperty(**_OVERRIDABLE)
    style: _menu_by_name(
        "style_name", _styles, name="Style", description="How the character gestures"
    )
    emotion_name: StringProperty(**_OVERRIDABLE)
    emotion: _menu_by_name(
        "emotion_name",
        _emotions,
        name="Emotion",
        description="How the character feels at the start",
    )
    seed: IntProperty(
        name="Seed",
        description="The same seed gives the same take",
        min=0,
        **_FIXED,
        **_OVERRIDABLE,
    )
    body: EnumProperty(
        name="Body", description="Which parts get keys", items=BODY_PARTS, **_FIXED, **_OVERRIDABLE
    )
    channel: IntProperty(
        name="Channel",
        description="Of the selected strips, this character takes those on this channel; 0 is all",
        min=0,
        max=128,
        **_FIXED,
        **_OVERRIDABLE,
    )
    bone_map: StringProperty(**_OVERRIDABLE)  # JSON once it is edited; until then it is found
    shown_part: EnumProperty(
        name="Part",
        description="Which part of the bone map to show",
        items=[
            (p, p.title(), f"Show the {p}") for p in ("trunk", "head", "arms", "fingers", "legs")
        ],
        **_FIXED,
        **_OVERRIDABLE,
    )
    takes: CollectionProperty(type=Take, **_GROWABLE)
    marks: CollectionProperty(type=MarkedPose, **_GROWABLE)


def scene_settings() -> Blender:
    scene: Blender = bpy.context.scene
    return scene.a2g


def active_rig(context: bpy.types.Context) -> Blender:
    """The active armature, or the one that deforms the active mesh."""
    active = context.view_layer.objects.active
    if active is None or active.type == "ARMATURE":
        return active
    return active.find_armature()


@bpy.app.handlers.persistent
def _before_saving(*_: object) -> None:
    """Blender 5 drops an override's settings unless the linked original has a group of them too.

    Reading the group creates it.
    """
    for thing in bpy.data.objects:
        if thing.type == "ARMATURE" and (override := thing.override_library):
            original: Blender = override.reference
            len(original.a2g.takes)


_TYPES: Blender = bpy.types
CLASSES = (StripTranscript, SceneSettings, Take, MarkedPose, CharacterSettings)


def register() -> None:
    _TYPES.Scene.a2g = PointerProperty(type=SceneSettings)
    _TYPES.Object.a2g = PointerProperty(type=CharacterSettings, **_OVERRIDABLE)
    bpy.app.handlers.save_pre.append(_before_saving)


def unregister() -> None:
    bpy.app.handlers.save_pre.remove(_before_saving)
    del _TYPES.Scene.a2g, _TYPES.Object.a2g
