"""Hears strips through Blender's own mixer, which honours trims, retiming and packed sound."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene, SequenceEditor

from mdt_a2g import InputError, Speech
from mdt_a2g.speech.audio import check_length

from .. import compat
from ..compat import SoundStrip
from . import strips

_SPARE_BYTES = 5_000_000
_USUAL_RATE = 48_000


def find_sound(scene: Scene, name: str) -> SoundStrip:
    """The sound strip of this name, or the one that goes with the movie strip of this name."""
    strip = next((strip for strip in compat.all_strips(scene) if strip.name == name), None)
    if strip is None:
        raise InputError(f"There is no strip named {name!r}")
    if strip.type == "SOUND":
        return strip
    if strip.type == "MOVIE":
        sounds = [other for other in strips.sound_strips(scene) if other.sound]
        same = [other for other in sounds if strips.source_path(other) == strips.source_path(strip)]
        if same:
            start = compat.strip_span(strip)[0]
            return min(same, key=lambda other: abs(compat.strip_span(other)[0] - start))
    raise InputError(f"The strip {name!r} has no audio track")


def speech_of(scene: Scene, strip: SoundStrip) -> Speech:
    name = f"The strip {strip.name!r}"
    if strip.sound is None:
        raise InputError(f"{name} has no sound")
    path = strips.source_path(strip)
    # The mixer plays a missing file as silence, and says nothing.
    if not strip.sound.packed_file and not path.is_file():
        raise InputError(f"The sound file of {strip.name!r} is missing: {path}")
    start, stop = strips.heard_span(strip)
    check_length((stop - start) / strips.frame_rate(scene), name)
    samples, rate = _mix(scene, strip, start, stop)
    if not samples.any() and not strip.sound.packed_file:
        strips.remove_strip(scene, strips.add_strip(scene, path, start))  # names any damage
    return Speech.from_samples(samples, rate, name)


def _mix(scene: Scene, sound: SoundStrip, start: int, stop: int) -> tuple[np.ndarray, int]:
    """Mono samples and their rate: the source's own, since the mixer is slow to resample."""
    rate = sound.sound.samplerate or _USUAL_RATE
    rate = min(max(rate, 8000), 192_000)
    with solo(scene, sound) as copy:
        _empty(copy)
        for strip in compat.top_strips(copy.sequence_editor):  # sound before frame 0 is cut
            compat.shift_strip(strip, -start)
        copy.frame_start, copy.frame_end = 0, stop - start - 1
        samples = _render(copy, rate)
    return samples[: round((stop - start) / strips.frame_rate(scene) * rate)], rate


@contextmanager
def solo(scene: Scene, sound: SoundStrip) -> Iterator[Scene]:
    """A passing copy of the scene, whose sequencer holds only this strip."""
    copy = scene.copy()
    action = copy.animation_data and copy.animation_data.action
    try:
        copy.animation_data_clear()
        copy.audio_volume = 1
        compat.unmute(copy)
        _keep_only(copy.sequence_editor, sound.name)
        yield copy
    finally:
        bpy.data.scenes.remove(copy)
        if action and not action.users:  # the copy of the scene got a copy of it
            bpy.data.actions.remove(action)


def _empty(scene: Scene) -> None:
    """Objects would be evaluated for nothing, and speakers would be heard."""
    members: Any
    for members in (scene.collection.children, scene.collection.objects):
        for member in list(members):
            members.unlink(member)
    scene.background_set = scene.camera = None


def _keep_only(holder: "SequenceEditor | bpy.types.MetaStrip", kept: str) -> None:
    """Gestures follow the voice, not its place in the mix, so levels and mutes are reset."""
    held = compat.top_strips(holder)
    for channel in holder.channels:
        channel.mute = False
    for name in held.keys():  # noqa: SIM118 (a copy; removing a strip also removes its effects)
        if (strip := held.get(name)) is None:
            continue
        if strip.type == "META":
            _keep_only(strip, kept)
        elif name == kept:
            strip.volume, strip.pan = 1, 0
        else:
            held.remove(strip)
            continue
        strip.mute = False


def _render(scene: Scene, rate: int) -> np.ndarray:
    scene.render.ffmpeg.audio_mixrate, scene.render.ffmpeg.audio_channels = rate, "MONO"
    with TemporaryDirectory() as folder:
        # Blender aborts if the disk fills up while it mixes.
        needed = 4 * rate * (scene.frame_end + 1) / strips.frame_rate(scene) + _SPARE_BYTES
        if shutil.disk_usage(folder).free < needed:
            raise InputError(
                f"The disk of {Path(folder).parent} is full; {needed / 1e6:.0f} MB are needed"
            )
        path = Path(folder, "speech.wav")
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            compat.mix_down(str(path), rate)
        content = path.read_bytes() if path.exists() else b""
    start = content.find(b"data") + 8
    declared = int.from_bytes(content[start - 4 : start], "little")
    if start < 8 or not 0 < declared <= len(content) - start:
        raise InputError("Blender could not mix the sound: this build has no audio support")
    return np.frombuffer(content, "<f4", declared // 4, start)
