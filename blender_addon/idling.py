"""Standing and listening wherever a character has neither a line nor animation of its own."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial

import bpy
import numpy as np

from mdt_a2g import Motion, Speech
from mdt_a2g.signals import dilate, erode, runs
from mdt_a2g.speech.audio import SILENCE

from . import keys, mixdown, strips, takes, timeline
from .baking import Baker
from .compat import Blender
from .orders import Order
from .timeline import Span

_FURTHEST = 300  # seconds of idle before the first line and after the last; then the pose holds


class Idle:
    """One Motion, dealt out over the gaps between the lines."""

    def __init__(
        self, order: Order, baker: Baker, scene: bpy.types.Scene, new: Mapping[str, Span]
    ) -> None:
        self.order, self._scene, self._rate = (
            replace(order, seed=0),
            scene,
            strips.frame_rate(scene),
        )
        playing = takes.playing(baker.armature).items()
        self._lines = {name: timeline.keyed_span(take.action) for name, take in playing} | dict(new)
        own = timeline.own_motion_spans(baker.armature, baker.controls.keyed)
        self._holds, self._spans = not own, _gaps(list(self._lines.values()), own, self._rate)
        self._frames = np.array(
            [frame for first, last in self._spans for frame in range(first, last + 1)]
        )
        sounds = (strip for strip in strips.sound_strips(scene) if strip.sound and not strip.mute)
        self._others = [strip for strip in sounds if strip.name not in self._lines]
        heard = [(strip.name, strips.heard_span(strip)) for strip in self._others]
        choices = order.model, order.style, order.emotion, order.tolerance, baker.controls.keyed
        self._made_for = keys.checksum(
            repr((self._spans, sorted(self._lines.values()), heard, choices))
        )

    def is_needed(self, armature: Blender) -> bool:
        """Not if the idle that is playing was made for this very scene."""
        made = takes.of_line(armature, timeline.IDLE)
        return not any(
            t.made_for == self._made_for and timeline.is_playing(armature, t.action) for t in made
        )

    @cached_property
    def call(self) -> partial[Motion]:
        meetings = np.searchsorted(
            self._frames, [end for span in self._lines.values() for end in span]
        )
        seconds = (len(self._frames) + 1) / self._rate
        return self.order.idling(seconds, self._heard(), (meetings / self._rate).tolist())

    def _heard(self) -> Speech | None:
        """The other sounds during the idle's frames, joined end to end like them."""
        if not self._others or len(self._frames) < self._rate:
            return None
        start = self._spans[0][0]
        samples, rate = mixdown.mix(self._scene, self._others, start, self._spans[-1][1] + 1)
        cuts = ((np.add(self._spans, (0, 1)) - start) / self._rate * rate).astype(int)
        heard = np.concatenate([samples[first:stop] for first, stop in cuts])
        return Speech.from_samples(heard, rate) if np.abs(heard).max() > SILENCE else None

    def action(self, baker: Baker, motion: Motion) -> bpy.types.Action:
        if not self._spans:
            return keys.new_action(baker.armature, [])
        poses = baker.poses(motion.at(np.arange(len(self._frames)) / self._rate), self._frames, {})
        ends = [frame for span in self._spans for frame in span]
        return keys.new_action(baker.armature, list(baker.curves(poses, self._frames, ends)))

    def place(self, armature: Blender, action: bpy.types.Action) -> None:
        takes.add(armature, timeline.IDLE, action, 0, is_rebake=True).made_for = self._made_for
        timeline.play_idle(armature, action, self._spans, self._holds)


def _gaps(lines: list[Span], own: list[Span], rate: float) -> list[Span]:
    """They reach a little under their neighbours, for those to blend from."""
    scene, blend, furthest = bpy.context.scene, timeline.blend_frames(), round(_FURTHEST * rate)
    first, last = np.min(lines), np.max(lines)
    first = np.clip(scene.frame_start, first - furthest, first)
    last = np.clip(scene.frame_end, last, last + furthest)
    frames = np.arange(first - blend, last + blend + 1)

    def during(spans: Iterable[Span]) -> np.ndarray:
        covered = np.zeros(len(frames), bool)
        for start, end in spans:
            covered[slice(*np.searchsorted(frames, [start, end + 1]))] = True
        return covered

    ends = during((end, end) for span in lines for end in span)
    wanted = dilate(~during(lines) | ends, 2 * blend) & ~erode(during(own), blend)
    return [(int(start), int(end)) for start, end in frames[runs(wanted) - (0, 1)] if end > start]
