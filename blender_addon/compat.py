"""Everything that differs between Blender 4.2 and 5.2.

The type stubs describe one version only, so what is touched here is typed as Any.
"""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.types import Action, AnimData, Context, FCurve, NlaStrip, Object, Scene

ADDON = __package__

_HAS_SLOTS = bpy.app.version >= (4, 4)
_HAS_HANDLES = bpy.app.version >= (5, 2)

if TYPE_CHECKING:
    from bpy.types import ActionSlot as Slot
    from bpy.types import SoundStrip, Strip
elif _HAS_SLOTS:
    Slot, SoundStrip, Strip = bpy.types.ActionSlot, bpy.types.SoundStrip, bpy.types.Strip
else:
    Slot, SoundStrip, Strip = object, bpy.types.SoundSequence, bpy.types.Sequence

EEVEE = "BLENDER_EEVEE" if bpy.app.version >= (5, 0) else "BLENDER_EEVEE_NEXT"
# The options of a property that may hold a path beginning with //.
RELATIVE_PATH: Any = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def top_strips(holder: Any) -> Any:
    """The strips of a sequence editor or of a meta strip."""
    return holder.strips if hasattr(holder, "strips") else holder.sequences


def all_strips(scene: Scene) -> Any:
    editor: Any = scene.sequence_editor
    if editor is None:
        return []
    return editor.strips_all if hasattr(editor, "strips_all") else editor.sequences_all


def strip_span(strip: Any) -> tuple[int, int]:
    """Its first frame, and the one after its last."""
    if _HAS_HANDLES:
        return strip.left_handle, strip.right_handle
    return strip.frame_final_start, strip.frame_final_end


def trimmed_frames(strip: Any) -> tuple[float, float]:
    """How much of its source is cut off before it, and after it."""
    if _HAS_HANDLES:
        before = strip.left_handle_offset + strip.content_trim_start
        return before, strip.right_handle_offset + strip.content_trim_end
    before = strip.frame_offset_start + strip.animation_offset_start
    return before, strip.frame_offset_end + strip.animation_offset_end


def shift_strip(strip: Strip, frames: int) -> None:
    name = "content_start" if _HAS_HANDLES else "frame_start"
    setattr(strip, name, getattr(strip, name) + frames)


def has_retiming_keys(strip: Any) -> bool | None:
    """None in the early versions, which hide them."""
    return len(strip.retiming_keys) > 0 if hasattr(strip, "retiming_keys") else None


def sound_offset(strip: Strip) -> float:
    """In seconds."""
    return getattr(strip, "sound_offset", 0)


def unmute(scene: Any) -> None:
    """In early versions the same switch is called "Audio Muted", and works the other way round."""
    scene.use_audio = scene.bl_rna.properties["use_audio"].name != "Audio Muted"


def mix_down(path: str, rate: int) -> None:
    """Mono floats. Where the operator has a rate and channels, they override the scene's."""
    mixdown: Any = bpy.ops.sound.mixdown
    wanted = {"container": "WAV", "codec": "PCM", "format": "F32"}
    known = mixdown.get_rna_type().properties
    overrides = {"mixrate": rate, "channels": "MONO"}
    given = {name: value for name, value in overrides.items() if name in known}
    mixdown(filepath=path, relative_path=False, **wanted, **given)


def sequencer_scene(context: Context) -> Scene | None:
    return getattr(context.workspace, "sequencer_scene", None)


def show_in_sequencer(context: Context, scene: Scene) -> None:
    if hasattr(context.workspace, "sequencer_scene") and sequencer_scene(context) is None:
        context.workspace.sequencer_scene = scene


def drop_versioned_copy(thing: Any, name: str) -> None:
    """Blender 5 leaves a 4.x file's settings behind as a custom property, which uses their data."""
    if bpy.app.version >= (5, 0) and name in thing:
        del thing[name]


def new_action(name: str, owner: Object) -> Action:
    action = bpy.data.actions.new(name)
    if _HAS_SLOTS:
        strip: Any = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(action.slots.new("OBJECT", owner.name))
    return action


def _curve_holder(action: Any, slot: Slot | None) -> Any:
    if not _HAS_SLOTS:
        return action
    if not (action.slots and action.layers and action.layers[0].strips):
        return None
    return action.layers[0].strips[0].channelbag(slot or action.slots[0])


def curves_of(action: Action, slot: Slot | None = None) -> list[FCurve]:
    """Those of one slot; by default, of the first."""
    holder = _curve_holder(action, slot)
    return list(holder.fcurves) if holder else []


def new_curve(
    action: Action, path: str, index: int, group: str, slot: Slot | None = None
) -> FCurve:
    holder = _curve_holder(action, slot)
    curve = holder.fcurves.new(path, index=index)
    curve.group = holder.groups.get(group) or holder.groups.new(group)
    return curve


def remove_curve(action: Action, curve: FCurve) -> None:
    _curve_holder(action, None).fcurves.remove(curve)


def slot_of(user: AnimData | NlaStrip) -> Slot | None:
    return user.action_slot if _HAS_SLOTS else None


def assign(user: AnimData | NlaStrip, action: Action, slot: Slot | None = None) -> None:
    user.action = action
    if _HAS_SLOTS and action.slots:
        user.action_slot = slot or action.slots[0]


def render_to_movie(scene: Scene) -> None:
    settings = scene.render.image_settings
    if hasattr(settings, "media_type"):
        settings.media_type = "VIDEO"
    settings.file_format = "FFMPEG"
