"""The idle that goes with a character's new takes: its rest, and its listening to others."""

import zlib
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import bpy
import numpy as np
from bpy.types import Object

from mdt_a2g import InputError
from mdt_a2g.direction.casting import Company
from mdt_a2g.rigs.curves import Curves
from mdt_a2g.service import Part, Performance

from ..animation import channels, face_baking, hand_edits, idle, keys, placement, takes
from ..animation.baking import Baker
from ..checksums import checksum
from ..scene import strips
from ..scene.character import character_of
from ..scene.entries import Take
from ..scene.lines import Line, lines_in
from ..steps import Steps
from . import casting, gazing
from .casting import Dialogue
from .choices import Choices
from .loops import BakedLoop, Loop
from .speaking import Speaking


class Idling:
    def __init__(
        self, baker: Baker, choices: Choices, dialogue: Dialogue, cast_too: Collection[str]
    ) -> None:
        """`cast_too` are the lines that this job gives to other characters."""
        armature, body = baker.armature, baker.body
        # Its usual manner, not one line's.
        given = {"model": choices.model, "sampler": "default", "energy": 1.0, "body": choices.body}
        usual = Choices.from_panel(
            armature, given | {"face": choices.face, "seated": choices.options.seated}
        ).for_idling()
        gaps = idle.gaps(body)
        loop = Loop.of(armature, usual, Company())
        self._loop = loop if gaps and _lacks_rest(baker, loop) else None
        overheard = _overheard(armature, dialogue)
        heard = [
            line
            for line in overheard
            if any(first <= line.span[0] and line.span[1] <= last for first, last in gaps)
        ]
        # One that holds a pose of the user's gets no rest, but listens to those it is cast with.
        free = body.free_part(choices.body) if cast_too and not gaps and body.holds_still() else ""
        self._is_posed = bool(free)
        if self._is_posed:
            heard = [line for line in overheard if line.identity in cast_too]
            usual = replace(usual, body=free)
        self._choices = usual
        self._rest: BakedLoop | None = None
        self._listenings: list[tuple[Speaking, str]] = []
        place_of = cache(_place_of)
        for line in heard:
            self._listen(armature, line, dialogue, place_of)
        self.parts: list[Part] = [self._loop.part] if self._loop else []
        self.parts += [listening.part for listening, _ in self._listenings]

    def _listen(
        self, armature: Object, line: Line, dialogue: Dialogue, place_of: Callable[[Object], object]
    ) -> None:
        take = takes.current(armature, line.identity, "LISTENING")
        seed = zlib.crc32(f"{armature.name} {line.strip.name}".encode()) % 2**31
        choices = self._choices.changed({"seed": seed})
        others = [bpy.data.objects[name] for name in dialogue.get(line.identity, ())]
        seen = filter(None, (armature, character_of(armature).look_at, *others))
        places = [(thing.name, place_of(thing)) for thing in seen]
        span = [frame - line.origin for frame in line.span], strips.frame_rate(line.scene)
        with suppress(InputError):  # it is its own speaker's to report
            made_for = checksum((choices, span, places, casting.script_of(line, None)))
            if not take or (take.made_for != made_for and not _has_hand_edits(take)):
                listening = Speaking.read(
                    armature, line, choices, keeps_edits=True, dialogue=dialogue, role="LISTENING"
                )
                self._listenings.append((listening, made_for))

    def bake(self, armature: Object, performances: Sequence[Performance]) -> Steps[Steps[None]]:
        """What it returns must come after the character's own lines are placed."""
        baker, heard = self._choices.baker(armature), []
        remaining = iter(performances)
        self._rest = self._loop.bake(baker, next(remaining)) if self._loop else None
        for (line, made_for), done in zip(self._listenings, remaining, strict=True):
            frames = line.frames_of(done.motion)
            poses = yield from line.poses(baker, done.motion, frames)
            heard.append((line, made_for, list(baker.curves(poses, frames, [])), done))
        return self._place_listening(baker, heard)

    def place_rest(self, baker: Baker) -> None:
        """Before the character's own lines, which blend with it."""
        if not idle.gaps(baker.body):
            return
        if self._loop and self._rest:
            idle.stop(baker.armature)
            self._loop.record(baker, self._rest, "Idle", "")
        if rest := idle.resting_take(baker.armature):
            if not self._choices.face:
                face_baking.remove_face(baker.armature, rest)
            idle.fill_gaps(baker.body)

    def _place_listening(
        self, baker: Baker, heard: list[tuple[Speaking, str, list[Curves], Performance]]
    ) -> Steps[None]:
        armature = baker.armature
        for line, made_for, curves, done in heard:
            if self._is_posed or idle.covers(armature, line.span):
                idle.stop_listening(armature, line.identity)
                frames = line.frames_of(done.motion)
                action = yield from baker.action(curves, line.face(done, frames), frames)
                take = line.record(armature, action, done.plan)
                take.made_for = made_for
                yield from hand_edits.note_all(take.action, line.origin)
                takes.seal(take)
                idle.play_listening(armature, take)


def _place_of(thing: Object) -> list[list[float]]:
    footing = gazing.footing_of(thing)
    return np.array(footing.to_world() if footing else thing.matrix_world).round(2).tolist()


def _has_hand_edits(take: Take) -> bool:
    return hand_edits.lie_within(take.action, take.origin, takes.span_of(take))


def _lacks_rest(baker: Baker, loop: Loop) -> bool:
    """One that the user has edited, or animated on top of, is never replaced."""
    take = idle.resting_take(baker.armature)
    if take is None or not take.made_for:
        return True
    keyed = {channels.bone_and_property(path)[0] for path in placement.paths_of(take)}
    keyed, wanted = (keyed - baker.body.busy_bones) & baker.body.roles.keys(), {*baker.keyed}
    is_outdated = wanted > keyed or (wanted == keyed and take.made_for != loop.made_for)
    is_in_use = bool(baker.body.users_work())
    return is_outdated and not is_in_use and take.fingerprint == keys.fingerprint(take.action)


def _overheard(armature: Object, dialogue: Dialogue) -> list[Line]:
    """The lines that are known to be somebody else's speech, rather than music or its own.

    Either another character has them, or they have a transcript and are on none of its channels.
    """
    own = {identity for identity, names in dialogue.items() if armature.name in names}
    own |= {take.line_identity for take in takes.all_takes(armature) if take.role == "SPEAKING"}
    lines = lines_in(strips.scene_with_sound(bpy.context))
    own_channels = {
        character_of(armature).channel,
        *(x.strip.channel for x in lines if x.identity in own),
    }
    return [
        line
        for line in lines
        if line.identity not in own and line.strip.sound and not line.strip.mute
        if line.identity in dialogue
        or (line.settings.transcript[1] and line.strip.channel not in own_channels)
    ]
