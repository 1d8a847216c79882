"""The third step: a model performs a plan."""

from dataclasses import replace
from functools import partial

import numpy as np

from mdt_a2g.direction.events import BEAT, Emotion, Gesture, frame_of
from mdt_a2g.direction.plan import Plan, describe
from mdt_a2g.direction.repertoire import Repertoire
from mdt_a2g.direction.targets import DIRECTIONS
from mdt_a2g.errors import InputError, nearest_names, notify
from mdt_a2g.gestures.forms import FORMS
from mdt_a2g.gestures.library import Library
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.progress import Progress, Stage, unwatched
from mdt_a2g.runtime.model import Model
from mdt_a2g.sampling.pins import REACH
from mdt_a2g.sampling.windows import Windows
from mdt_a2g.signals import blur, dilate
from mdt_a2g.speech.audio import Speech, frames_in
from mdt_a2g.synthesis import cleanup, feet
from mdt_a2g.synthesis.canvas import MARGIN, Canvas
from mdt_a2g.synthesis.conditioning import conditioner_of
from mdt_a2g.synthesis.hands import lay_over
from mdt_a2g.synthesis.poses import sample_poses
from mdt_a2g.synthesis.posture import Posture, lean
from mdt_a2g.synthesis.staging import TRAVEL, Staging

_SMOOTHING = 1.0  # frames: takes out the steps between one token and the next
_LATEST = 30  # seconds after the speech
_GRACE = 1  # seconds after the line, from which an event may still reach into it


def perform(
    plan: Plan,
    speech: Speech | None,
    model: Model,
    library: Library,
    pins: Pins | None,
    progress: Progress,
) -> Motion:
    """`speech` is None for a character who only listens."""
    pins = Pins(pins.frames + MARGIN, pins.poses) if pins else None
    staging = _staged(plan, speech, Repertoire(model.manifest, library), pins)
    motion, posture = _sampled(staging, speech, model, pins, progress)
    lean(motion, posture)
    lay_over(motion, staging)
    motion = replace(motion, goals=staging.gesturing.goals.map(lambda track: track[: len(motion)]))
    cleanup.keep_hands_out(motion)
    has_legs = model.manifest.pose.body == "whole"
    if has_legs and plan.options.stay_in_place:
        feet.hold_the_spot(motion)
    if plan.options.stay_in_place or not has_legs:
        feet.plant_feet(motion, feet.footwork(plan.steps, staging.canvas))
    if pins:
        cleanup.meet_pins(motion, pins, REACH)
    return motion[staging.canvas.line]


def network_alone(
    plan: Plan,
    speech: Speech | None,
    model: Model,
    library: Library,
    progress: Progress = unwatched,
) -> Motion:
    """With nothing added or cleaned up by rule: for scoring a network, and for training on it."""
    staging = _staged(plan, speech, Repertoire(model.manifest, library), None)
    return _sampled(staging, speech, model, None, progress, is_smoothed=False)[0][
        staging.canvas.line
    ]


def _staged(
    plan: Plan, speech: Speech | None, repertoire: Repertoire, pins: Pins | None
) -> Staging:
    seconds = speech.seconds if speech else plan.seconds or 0
    _check(plan, repertoire, seconds)
    windows = Windows.of(repertoire.manifest.window)
    canvas = Canvas(frames_in(seconds), _length(plan, repertoire, seconds), windows)
    if late := plan.described_after(canvas.line_frames / FPS + _GRACE):
        notify(f"The plan's {late[0]} comes after the line has ended, and was left out")
    pinned = np.zeros(len(canvas), bool)
    if pins:
        if pins.frames[0] < 0 or pins.frames[-1] >= canvas.line.stop + MARGIN:
            raise InputError("A pinned frame lies more than a second outside the speech")
        pinned[pins.frames] = True
    return Staging(plan, canvas, repertoire, dilate(pinned, FPS // 2))


def _sampled(
    staging: Staging,
    speech: Speech | None,
    model: Model,
    pins: Pins | None,
    progress: Progress,
    is_smoothed: bool = True,
) -> tuple[Motion, Posture]:
    """The line and its margins."""
    conditions, canvas = conditioner_of(model)(staging, speech, model), staging.canvas
    progress(Stage.SAMPLING, 0)
    sampling = partial(progress, Stage.SAMPLING)
    vectors = sample_poses(model, conditions, canvas.windows, staging.plan.options, pins, sampling)
    progress(Stage.CLEANING_UP, 0)
    vectors = vectors[: canvas.line.stop + MARGIN]
    has_steps = is_smoothed or model.manifest.network.get("frames_per_token", 1) > 1
    return model.manifest.pose.decode(
        blur(vectors, _SMOOTHING) if has_steps else vectors
    ), conditions.posture


def _check(plan: Plan, repertoire: Repertoire, seconds: float) -> None:
    known, manifest = [BEAT, *repertoire.names], repertoire.manifest
    for number, gesture in enumerate(plan.gestures, 1):
        if gesture.name not in known:
            problem = f"is not known; the nearest are {nearest_names(gesture.name, known)}"
        elif gesture.form and gesture.form not in FORMS:
            problem = f"has no such form; the nearest are {nearest_names(gesture.form, FORMS)}"
        elif gesture.target and not gesture.direction and gesture.target not in DIRECTIONS:
            problem = f'needs a "direction" to its target, or one of {", ".join(DIRECTIONS)}'
        elif gesture.time + (gesture.hold or 0) > seconds + _LATEST:
            problem = f"is over {_LATEST} s after the speech, which lasts {seconds:.1f} s"
        else:
            continue
        raise InputError(f"The plan's {describe(Gesture, number, gesture)} {problem}")
    for number, emotion in enumerate(plan.emotions, 1):
        try:
            manifest.emotion_number(emotion.name)
        except InputError as error:
            raise InputError(f"The plan's {describe(Emotion, number, emotion)}: {error}") from error


def _length(plan: Plan, repertoire: Repertoire, seconds: float) -> int:
    """In frames. A named gesture, or a beat that is held, may outlast the speech."""
    ends = [frame_of(beat.time + beat.hold) + TRAVEL + 1 for beat in plan.beats() if beat.hold]
    named = (gesture for gesture in plan.gestures if gesture.name != BEAT)
    ends += [frame_of(gesture.time + repertoire.phases(gesture).end) + 1 for gesture in named]
    return max([frames_in(seconds), *ends])
