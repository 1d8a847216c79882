"""Everything that differs between Blender 4.2 and 5.2."""

from typing import Any

import bpy

Strip = Any  # Sequence until 4.4
Blender = Any  # for what the type stubs of one version cannot describe

_HAS_SLOTS = bpy.app.version >= (4, 4)
_HAS_HANDLES = bpy.app.version >= (5, 2)


def top_strips(holder: Blender) -> Blender:
    """The strips of a sequence editor or of a meta strip."""
    return holder.strips if hasattr(holder, "strips") else holder.sequences


def all_strips(scene: bpy.types.Scene) -> Blender:
    editor: Blender = scene.sequence_editor
    if editor is None:
        return []
    return editor.strips_all if hasattr(editor, "strips_all") else editor.sequences_all


def strip_span(strip: Strip) -> tuple[int, int]:
    """Its first frame, and the one after its last."""
    if _HAS_HANDLES:
        return strip.left_handle, strip.right_handle
    return strip.frame_final_start, strip.frame_final_end


def trimmed_frames(strip: Strip) -> tuple[float, float]:
    """How much of its source is cut off before it, and after it."""
    if _HAS_HANDLES:
        before = strip.left_handle_offset + strip.content_trim_start
        return before, strip.right_handle_offset + strip.content_trim_end
    before = strip.frame_offset_start + strip.animation_offset_start
    return before, strip.frame_offset_end + strip.animation_offset_end


def shift_strip(strip: Strip, frames: int) -> None:
    name = "content_start" if _HAS_HANDLES else "frame_start"
    setattr(strip, name, getattr(strip, name) + frames)


def unmute(scene: Blender) -> None:
    """In early versions the same switch is called "Audio Muted", and works the other way round."""
    scene.use_audio = scene.bl_rna.properties["use_audio"].name != "Audio Muted"


def sequencer_scene(context: bpy.types.Context) -> bpy.types.Scene | None:
    return getattr(context.workspace, "sequencer_scene", None)


def show_in_sequencer(context: bpy.types.Context, scene: bpy.types.Scene) -> None:
    if hasattr(context.workspace, "sequencer_scene") and sequencer_scene(context) is None:
        context.workspace.sequencer_scene = scene


def new_action(name: str, owner: bpy.types.Object) -> bpy.types.Action:
    action = bpy.data.actions.new(name)
    if _HAS_SLOTS:
        strip: Blender = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(action.slots.new("OBJECT", owner.name))
    return action


def _curve_holders(action: Blender) -> list[Blender]:
    if not _HAS_SLOTS:
        return [action]
    return [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]


def curves_of(action: bpy.types.Action) -> list[bpy.types.FCurve]:
    return [curve for holder in _curve_holders(action) for curve in holder.fcurves]


def new_curve(action: bpy.types.Action, path: str, index: int, group: str) -> bpy.types.FCurve:
    holder = _curve_holders(action)[0]
    curve = holder.fcurves.new(path, index=index)
    curve.group = holder.groups.get(group) or holder.groups.new(group)
    return curve


def slot_of(user: Blender) -> Blender:
    """The slot that animation data or an NLA strip plays."""
    return user.action_slot if _HAS_SLOTS else None


def assign(user: Blender, action: bpy.types.Action, slot: Blender = None) -> None:
    user.action = action
    if _HAS_SLOTS and action.slots:
        user.action_slot = slot or action.slots[0]


def render_to_movie(scene: bpy.types.Scene) -> None:
    settings = scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO"
    settings.file_format = "FFMPEG"
