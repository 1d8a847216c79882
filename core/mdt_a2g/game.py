"""Clips for games. Each begins and ends in one pose, the *home* pose, and so does an idle loop."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mdt_a2g import pipeline
from mdt_a2g.direction.casting import Company
from mdt_a2g.direction.events import BEAT, Gesture
from mdt_a2g.direction.plan import Plan
from mdt_a2g.direction.repertoire import Repertoire
from mdt_a2g.direction.scheduling import hands_of
from mdt_a2g.direction.targets import Targets
from mdt_a2g.faces.face import Face
from mdt_a2g.files import PathLike
from mdt_a2g.gestures.library import RELAX, load_library
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.motion.rotations import slerp
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.options import Options
from mdt_a2g.runtime.model import Model
from mdt_a2g.signals import ease
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.text.transcript import Transcript

# In seconds.
IDLE_LENGTH = 12
_ROOM = 2  # of silence on either side while planning: more than any gesture needs
_TRAVEL = 0.7  # for a beat's hand to rise, or to drop
_SHIFTING = 0.6  # for the weight to come back on both legs
_SETTLING = 0.2  # into the home pose
_STEP = 1 / 6  # of offsets and lengths: whole frames at 24, 30 and 60 fps
_LONE_HOLD = 0.25
_LEAST_POSTURE = 0.8


@dataclass(frozen=True)
class Clip:
    motion: Motion
    face: Face
    offset: float  # seconds into the clip at which its sound starts


def clip(
    speech: Speech,
    transcript: Transcript | None,
    *,
    options: Options,
    model: Model,
    plan: Plan | None = None,
    targets: Targets | None = None,
    company: Company | None = None,
    gestures: PathLike | None = None,
) -> Clip:
    """A line with the lead-in and the tail that its gestures need, so that none is hurried."""
    repertoire = Repertoire(model.manifest, load_library(gestures))
    roomy = _padded(speech, _ROOM, speech.seconds + 2 * _ROOM)
    if transcript:
        transcript = replace(transcript, passages=transcript.excerpt(-_ROOM).passages)
    if plan is None:
        plan = pipeline.plan(
            roomy,
            transcript,
            options=options.delayed(_ROOM),
            targets=targets,
            company=company,
            gestures=gestures,
            model=model,
        )
        plan = _tidied(plan, roomy.seconds, repertoire).shifted(-_ROOM)
    else:
        plan = pipeline.fitted(plan, speech, options)
    plan = _looking_ahead_at_both_ends(_released(plan, speech.seconds, repertoire), speech.seconds)
    first, last = _extent(plan, repertoire)
    offset = _rounded_up(max(-first, 0) + _SETTLING / 2)
    length = _rounded_up(offset + max(last, speech.seconds) + _SETTLING)
    frames, home = round(length * FPS) + 1, _home(model, options)
    motion = pipeline.generate(
        _padded(speech, offset, frames / FPS),
        plan=replace(plan.shifted(offset, earliest=0), seconds=None),
        options=options.delayed(offset),
        pins=_at_both_ends(home, frames),
        gestures=gestures,
        model=model,
    )
    motion, first = _settled(motion[:frames], home), round((_ROOM - offset) * FPS)
    heard = replace(plan.shifted(_ROOM), seconds=roomy.seconds)
    return Clip(motion, face_of(heard, motion, roomy, transcript, first), offset)


def face_of(
    plan: Plan,
    motion: Motion,
    speech: Speech | None = None,
    transcript: Transcript | None = None,
    first: int = 0,
) -> Face:
    """At rest at both ends, whatever the clip's emotion."""
    return pipeline.face(plan, motion, speech, transcript, first).scaled(_away(len(motion)))


def idle_loop(options: Options, model: Model) -> Motion:
    """Its last frame is its first again."""
    frames, home = IDLE_LENGTH * FPS + 1, _home(model, options)
    pins = _at_both_ends(home, frames)
    return _settled(pipeline.idle(frames / FPS, options=options, pins=pins, model=model), home)


def _home(model: Model, options: Options) -> Motion:
    """It depends only on the model, and on whether the character sits."""
    return Motion.join([pipeline.idle(1, model=model, seated=options.seated)[:1]])


def _tidied(plan: Plan, seconds: float, repertoire: Repertoire) -> Plan:
    """The sound has silence on either side, in which the figure must stand square."""
    # In a scene a reticent speaker may let a line pass, but a game's clip is there to be seen.
    if plan.phrases and all("head" in hands_of(gesture, repertoire) for gesture in plan.gestures):
        time = (plan.phrases[0].start + plan.phrases[0].end) / 2
        plan.gestures.append(Gesture(BEAT, time, hand="right", hold=_LONE_HOLD))
    end = seconds - _ROOM - _SHIFTING
    fitting = [stance for stance in plan.stances if _ROOM <= stance.start < end - _SHIFTING]
    plan.stances = [replace(stance, end=min(stance.end, end)) for stance in fitting]
    plan.steps = [step for step in plan.steps if step.start >= _ROOM and step.end < end]
    return plan


def _released(plan: Plan, seconds: float, repertoire: Repertoire) -> Plan:
    """With an end to the posture that the line leaves the character in."""
    if plan.posture:  # which must be taken up first
        plan = replace(plan, posture=None, gestures=[plan.posture, *plan.gestures])
    postures = [gesture for gesture in plan.gestures if repertoire.is_posture(gesture.name)]
    last = max(postures, key=lambda gesture: gesture.time, default=None)
    if last is None or last.name == RELAX:
        return plan
    time = max(seconds, *(gesture.time + _LEAST_POSTURE for gesture in plan.gestures))
    return replace(plan, gestures=[*plan.gestures, Gesture(RELAX, time)])


def _looking_ahead_at_both_ends(plan: Plan, seconds: float) -> Plan:
    during = (look for look in plan.looks if look.end > 0 and look.start < seconds)
    looks = [replace(look, start=max(look.start, 0), end=min(look.end, seconds)) for look in during]
    return replace(plan, looks=looks)


def _extent(plan: Plan, repertoire: Repertoire) -> tuple[float, float]:
    """When the first hand or the head sets off, and when the last is back."""
    times = [0.0]
    for look in plan.looks:
        times += [look.start - _TRAVEL, look.end + _TRAVEL]
    for phrase in plan.phrases:
        if phrase.raised:
            times += [phrase.start - _TRAVEL / 2, phrase.end + phrase.hold + _TRAVEL / 2]
    for gesture in plan.gestures:
        if gesture.name == BEAT:
            times += [gesture.time - _TRAVEL, gesture.time + (gesture.hold or 0) + _TRAVEL]
        elif gesture.name in repertoire.names:
            phases = repertoire.phases(gesture)
            times += [gesture.time + phases.start, gesture.time + phases.end]
    return min(times), max(times)


def _rounded_up(seconds: float) -> float:
    return math.ceil(seconds / _STEP) * _STEP


def _padded(speech: Speech, before: float, length: float) -> Speech:
    lead = round(before * SAMPLE_RATE)
    tail = math.floor(length * SAMPLE_RATE) - lead - len(speech.samples)
    return Speech(np.pad(speech.samples, (lead, tail)))


def _at_both_ends(home: Motion, frames: int) -> Pins:
    return Pins(np.array([0, frames - 1]), home[[0, 0]])


def _away(frames: int) -> np.ndarray:
    """(T,) from 0 at either end to 1."""
    from_end = np.minimum(np.arange(frames), np.arange(frames)[::-1])
    return ease(from_end / (_SETTLING * FPS)).astype(np.float32)


def _settled(motion: Motion, home: Motion) -> Motion:
    """Exactly at home at both ends, and at rest there, so that clips join without a jolt."""
    away = _away(len(motion))[:, None]
    near = away[:, 0] < 1
    homes = home[np.zeros(near.sum(), int)]
    motion.rotations[near] = slerp(homes.rotations, motion.rotations[near], away[near])
    motion.root[near] = homes.root + (motion.root[near] - homes.root) * away[near]
    motion.rotations[[0, -1]] = home.rotations
    return replace(motion, goals=motion.goals.map(lambda track: track * away))
