"""The idle that goes with a character's new takes: its rest, and its listening to others."""

import zlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object

from mdt_a2g import InputError, Options
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.rigs.curves import Curves
from mdt_a2g.service import Listen, Part, Performance, Rest

from ..animation import channels, idle, keys, placement, takes
from ..animation.baking import Baker
from ..animation.layers import Span
from ..scene import mixdown, strips
from ..scene.character import character_of, characters
from ..scene.lines import Line, lines_in
from .choices import Choices

_LOOP_SECONDS = 20


@dataclass(frozen=True)
class _Listening:
    identity: str
    name: str
    span: Span
    origin: int
    made_for: str


class Idling:
    def __init__(
        self, baker: Baker, choices: Choices, spoken: Collection[str], others: Collection[str]
    ) -> None:
        """`spoken` are the lines that the character is getting, and `others` those of others."""
        armature, self._rate = baker.armature, strips.frame_rate(bpy.context.scene)
        # Its usual manner, not one line's; and a seed of its own, or all would sway alike.
        given = {"model": choices.model, "sampler": "default", "energy": 1.0}
        usual = Choices.from_panel(armature, given).options
        options = usual.changed(seed=zlib.crc32(armature.name.encode()))
        manner = choices.model, usual.style, usual.emotion, self._rate
        self._made_for, self._body = _checksum(manner), choices.body
        self.parts: list[Part] = []
        self._listenings: list[_Listening] = []
        self._needs_rest = False
        gaps = idle.gaps(baker.body)
        if gaps:
            self._needs_rest = self._lacks_rest(baker)
            self.parts += [Rest(options, _LOOP_SECONDS)] if self._needs_rest else []
        for line in _overheard(armature, spoken, others):
            if any(first <= line.span[0] and line.span[1] <= last for first, last in gaps):
                self._listen(armature, line, options)

    def _lacks_rest(self, baker: Baker) -> bool:
        """One that the user has edited, or animated on top of, is never replaced."""
        take = idle.resting_take(baker.armature)
        if take is None or not take.made_for:
            return True
        keyed = {channels.bone_and_property(path)[0] for path in placement.paths_of(take)}
        wanted = set(baker.controls.keyed)
        is_outdated = wanted > keyed or (wanted == keyed and take.made_for != self._made_for)
        is_in_use = bool(baker.body.users_layers()[1])
        return is_outdated and not is_in_use and take.fingerprint == keys.fingerprint(take.action)

    def _listen(self, armature: Object, line: Line, options: Options) -> None:
        made_for = _checksum(
            (self._made_for, self._body, [frame - line.origin for frame in line.span])
        )
        take = takes.current(armature, line.identity, "LISTENING")
        if take and (
            take.made_for == made_for or take.fingerprint != keys.fingerprint(take.action)
        ):
            return
        try:
            speech = mixdown.speech_of(line.scene, line.strip)
        except InputError:
            return  # it is its own speaker's to report
        seed = zlib.crc32(line.strip.name.encode(), options.seed)
        self.parts.append(Listen(options.changed(seed=seed), speech))
        listening = _Listening(line.identify(), line.strip.name, line.span, line.origin, made_for)
        self._listenings.append(listening)

    def bake(self, baker: Baker, performances: Sequence[Performance]) -> Callable[[], None]:
        motions = [performance.motion for performance in performances]
        rest = None
        if self._needs_rest:
            loop = motions.pop(0)
            frames = np.arange(round(len(loop) / FPS * self._rate) + 1)
            times = frames % frames[-1] / frames[-1] * len(loop) / FPS
            rest = list(baker.curves(baker.poses(loop.at(times), frames, {}), frames, []))
        heard = []
        for listening, motion in zip(self._listenings, motions, strict=True):
            frames = np.arange(listening.span[0], listening.span[1] + 1)
            poses = baker.poses(motion.at((frames - frames[0]) / self._rate), frames, {})
            heard.append((listening, list(baker.curves(poses, frames, []))))
        return lambda: self._place(baker, rest, heard)

    def _place(
        self, baker: Baker, rest: list[Curves] | None, heard: list[tuple[_Listening, list[Curves]]]
    ) -> None:
        armature = baker.armature
        if not idle.gaps(baker.body):
            return
        if rest:
            idle.stop(armature)
            action = keys.new_action(armature, rest)
            idle.make_endless(action)
            take = takes.add(armature, action, f"{armature.name} Idle", "RESTING", "", 0)
            take.made_for, take.is_current = self._made_for, True
            takes.seal(take)
        if idle.resting_take(armature):
            idle.fill_gaps(baker.body)
        for line, curves in heard:
            if idle.covers(armature, line.span):
                idle.stop_listening(armature, line.identity)
                action, name = (
                    keys.new_action(armature, curves),
                    f"{armature.name} Hears {line.name}",
                )
                take = takes.add(armature, action, name, "LISTENING", line.identity, line.origin)
                take.made_for = line.made_for
                takes.seal(take)
                idle.play_listening(armature, take)


def _overheard(armature: Object, spoken: Collection[str], others: Collection[str]) -> list[Line]:
    """The lines that are known to be somebody else's speech, rather than music or its own.

    Either another character has them, or they have a transcript and are on none of its channels.
    """
    own = {*spoken, *_lines_of(armature)}
    theirs = {*others, *(identity for other in characters() for identity in _lines_of(other))}
    lines = lines_in(strips.scene_with_sound(bpy.context))
    own_channels = {
        character_of(armature).channel,
        *(x.strip.channel for x in lines if x.identity in own),
    }
    return [
        line
        for line in lines
        if line.identity not in own and line.strip.sound and not line.strip.mute
        if line.identity in theirs
        or (line.settings.transcript[1] and line.strip.channel not in own_channels)
    ]


def _lines_of(armature: Object) -> set[str]:
    return {take.line_identity for take in takes.all_takes(armature) if take.role == "SPEAKING"}


def _checksum(facts: object) -> str:
    return f"{zlib.crc32(repr(facts).encode()):08x}"
