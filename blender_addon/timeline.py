"""Where actions play: the active action and the NLA tracks. The user's own always keep playing."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import bpy

from . import compat, keys, strips
from .compat import Blender
from .settings import scene_settings

IDLE = ""  # the idle's name among the lines
_OUR_TRACKS = "Gestures: "
_IDLE_TRACK = f"{_OUR_TRACKS}Idle"
_BLEND_SECONDS = 0.25

Span = tuple[int, int]  # first and last frame


def blend_frames() -> int:
    return max(2, round(_BLEND_SECONDS * strips.frame_rate(bpy.context.scene)))


def _playing(armature: Blender) -> Iterator[tuple[Blender, Span]]:
    """Each action that can be seen, and when."""
    if (data := armature.animation_data) is None:
        return
    for strip in (s for track in data.nla_tracks if not track.mute for s in track.strips):
        if strip.action and not strip.mute:
            yield strip.action, (int(strip.frame_start), int(strip.frame_end))
    if data.action:
        yield data.action, _played_span(data.action)


def _played_span(action: Blender) -> Span:
    """Curves that repeat go on beyond their keys."""
    first, last = action.frame_range
    if any(
        curve.modifiers or curve.extrapolation == "LINEAR" for curve in compat.curves_of(action)
    ):
        scene = bpy.context.scene
        ends = [compat.strip_span(strip)[1] for strip in strips.sound_strips(scene)]
        return int(min(first, scene.frame_start)), int(max(last, scene.frame_end, *ends))
    return int(first // 1), int(-(-last // 1))


def _is_ours(armature: Blender, action: Blender) -> bool:
    return any(take.action == action for take in armature.a2g.takes)


def keyed_span(action: Blender) -> Span:
    first, last = action.frame_range
    return round(first), round(last)


def is_playing(armature: Blender, action: Blender) -> bool:
    return any(playing == action for playing, _ in _playing(armature))


def plays_other_than(armature: Blender, actions: Sequence[Blender]) -> bool:
    return any(playing not in actions for playing, _ in _playing(armature))


def own_motion_spans(armature: Blender, bones: Sequence[str]) -> list[Span]:
    """When the user's own animation moves any of these bones."""
    return [
        span
        for action, span in _playing(armature)
        if not _is_ours(armature, action) and keys.moves_any(action, bones)
    ]


def is_animated(armature: Blender, bones: Sequence[str]) -> bool:
    return any(keys.moves_any(action, bones) for action, _ in _playing(armature))


@contextmanager
def set_aside(armature: Blender) -> Iterator[None]:
    """Play none of the armature's animation for a while; then restore it, and its pose."""
    data = armature.animation_data_create()
    action, slot, use_nla = data.action, compat.slot_of(data), data.use_nla
    pose = [bone.matrix_basis.copy() for bone in armature.pose.bones]
    data.use_tweak_mode, data.action, data.use_nla = False, None, False
    try:
        yield
    finally:
        data.action, data.use_nla = None, use_nla
        if action:
            compat.assign(data, action, slot)
        for bone, basis in zip(armature.pose.bones, pose, strict=True):
            bone.matrix_basis = basis


def withdraw(armature: Blender, actions: Iterable[Blender]) -> None:
    """Stop playing these actions, except on the user's own tracks.

    The idle's track stays even if empty, as no track can be added beneath another.
    """
    data, actions = armature.animation_data_create(), set(actions)
    data.use_tweak_mode = False
    if data.action in actions:
        data.action = None
    for track in [track for track in data.nla_tracks if track.name.startswith(_OUR_TRACKS)]:
        ours = [strip for strip in track.strips if strip.action in actions]
        for strip in ours:
            track.strips.remove(strip)
        if ours and not track.strips and track.name != _IDLE_TRACK:
            data.nla_tracks.remove(track)


def play(armature: Blender, take: Blender, as_strip: bool) -> None:
    data = armature.animation_data
    if data.action:
        _push_down(armature)
    is_alone = not plays_other_than(armature, [])
    if as_strip or not is_alone:
        # The active action cannot blend, so its strip does that just before and after it.
        _add_line_strip(armature, take, margin=0 if as_strip else blend_frames())
    if not as_strip:
        compat.assign(data, take.action)
        data.action_extrapolation = "HOLD" if is_alone else "NOTHING"
        data.action_blend_type, data.action_influence = "REPLACE", 1


def play_idle(armature: Blender, action: Blender, spans: Sequence[Span], holds: bool) -> None:
    """If it `holds`, it also covers a line's place should the user move that line away."""
    track = _idle_track(armature.animation_data)
    for first, last in spans:
        strip = _add_strip(track, action, first, last)
        if holds:
            strip.extrapolation = "HOLD" if first == spans[0][0] else "HOLD_FORWARD"
        else:
            strip.blend_in = strip.blend_out = blend_frames()


def _idle_track(data: Blender) -> Blender:
    if _IDLE_TRACK not in data.nla_tracks:
        data.nla_tracks.new().name = _IDLE_TRACK
    return data.nla_tracks[_IDLE_TRACK]


def _add_strip(
    track: Blender, action: Blender, first: int, last: int, slot: Blender = None
) -> Blender:
    """Plays those frames of the action at those frames of the scene."""
    # A new strip is as long as its action, so it is made beyond the others and then moved.
    beyond = max([first, *(int(strip.frame_end) + 1 for strip in track.strips)])
    strip = track.strips.new(action.name, beyond, action)
    compat.assign(strip, action, slot)
    strip.name, strip.use_sync_length, strip.extrapolation = action.name, False, "NOTHING"
    strip.action_frame_start = min(first, strip.action_frame_start)
    strip.action_frame_end, strip.action_frame_start = last, first
    strip.frame_start_ui = first
    return strip


def _add_line_strip(armature: Blender, take: Blender, margin: int) -> None:
    data = armature.animation_data
    is_lowest = not plays_other_than(armature, [take.action])
    _idle_track(data)
    track = data.nla_tracks.new()
    track.name = f"{_OUR_TRACKS}{take.line}"
    first, last = keyed_span(take.action)
    strip = _add_strip(track, take.action, first - margin, last + margin)
    if is_lowest and not scene_settings().idle:
        strip.extrapolation = "HOLD"  # with nothing beneath, a blend would lead to the rest pose
    else:
        blend = margin or min(blend_frames(), (last - first) // 3)
        strip.blend_in, strip.blend_out = (
            blend * (bool(margin) or wanted) for wanted in take.blends
        )


def _push_down(armature: Blender) -> None:
    """Move the active action into the NLA, where it goes on playing as it did."""
    data = armature.animation_data
    action, slot = data.action, compat.slot_of(data)
    if take := next((take for take in armature.a2g.takes if take.action == action), None):
        withdraw(armature, [action])
        _add_line_strip(armature, take, margin=0)
        return
    action.use_fake_user = action.use_fake_user or not action.library
    track = data.nla_tracks.new()
    track.name = action.name
    strip = _add_strip(track, action, *_played_span(action), slot)
    strip.extrapolation, strip.blend_type = data.action_extrapolation, data.action_blend_type
    if data.action_influence < 1:
        strip.use_animated_influence, strip.influence = True, data.action_influence
        strip.keyframe_insert("influence", frame=strip.frame_start)
    data.action = None
