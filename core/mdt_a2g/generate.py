"""The one pipeline, which the panel, the batch command and the command line all go through."""

import math
import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mdt_a2g.conditions import Scene, build_conditions
from mdt_a2g.errors import InputError, Notice
from mdt_a2g.files import PathLike
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.model import Device, Model, load_model
from mdt_a2g.sampling.samplers import Sampler
from mdt_a2g.speech.audio import MAX_SECONDS, Speech
from mdt_a2g.speech.phrases import find_phrases
from mdt_a2g.speech.prosody import analyse
from mdt_a2g.speech.script import Script
from mdt_a2g.speech.timing import time_words
from mdt_a2g.speech.transcript import Transcript
from mdt_a2g.synthesis import clean_up, sample_poses

Progress = Callable[[str, float], None]  # a stage's name, and how much of it is done


def _unwatched(stage: str, fraction: float) -> None:
    pass


def generate(
    speech: Speech | PathLike,
    transcript: Transcript | PathLike | None = None,
    *,
    style: str | None = None,
    emotion: str | None = None,
    seed: int = 0,
    energy: float | np.ndarray = 1.0,
    trigger_words: bool = True,
    pins: Pins | None = None,
    stay_in_place: bool = True,
    sampler: Sampler | None = None,
    model: Model | PathLike | None = None,
    device: Device = "auto",
    progress: Progress = _unwatched,
) -> Motion:
    """Gestures for a line of speech; docs/python.md describes each argument.

    The motion is as long as the speech, or longer if a [gesture] in brackets needs the time.
    Raises InputError, and warns with Notice.
    """
    model = model if isinstance(model, Model) else load_model(model, device)
    choices = _choices(model, style, emotion, seed)
    progress("Listening", 0)
    speech = _loaded(speech)
    prosody = analyse(speech)
    script = Script()
    if transcript is not None:
        aligning = partial(progress, "Aligning")
        script = time_words(_read(transcript), speech, prosody, trigger_words, aligning)
    scene = Scene(speech.frames, speech, find_phrases(prosody, script), script)
    if not scene.phrases:
        warnings.warn(Notice("No speech was heard in the sound"), stacklevel=2)
    return _perform(scene, model, *choices, energy, pins, stay_in_place, sampler, progress)


def idle(
    seconds: float,
    listening_to: Speech | None = None,
    *,
    cuts: Sequence[float] = (),
    style: str | None = None,
    emotion: str | None = None,
    seed: int = 0,
    pins: Pins | None = None,
    stay_in_place: bool = True,
    sampler: Sampler | None = None,
    model: Model | PathLike | None = None,
    device: Device = "auto",
    progress: Progress = _unwatched,
) -> Motion:
    """Standing at ease, with nods if there is someone to listen to.

    At the ends, and at the seconds in `cuts`, the stance is the one that lines start and end in.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"An idle must last between 0 and {MAX_SECONDS} seconds")
    model = model if isinstance(model, Model) else load_model(model, device)
    heard = find_phrases(analyse(listening_to), Script()) if listening_to else []
    scene = Scene(
        math.ceil(seconds * FPS), None, heard, Script(), [round(cut * FPS) for cut in cuts]
    )
    choices = _choices(model, style, emotion, seed)
    return _perform(scene, model, *choices, 1.0, pins, stay_in_place, sampler, progress)


def align(
    speech: Speech | PathLike, transcript: Transcript | PathLike, progress: Progress = _unwatched
) -> Script:
    """The transcript's words, each with its time in the speech."""
    speech = _loaded(speech)
    aligning = partial(progress, "Aligning")
    return time_words(_read(transcript), speech, analyse(speech), False, aligning)


def _loaded(speech: Speech | PathLike) -> Speech:
    return speech if isinstance(speech, Speech) else Speech.load(speech)


def _read(transcript: Transcript | PathLike) -> Transcript:
    return transcript if isinstance(transcript, Transcript) else Transcript.load(transcript)


def _choices(
    model: Model, style: str | None, emotion: str | None, seed: int
) -> tuple[int, int, int]:
    if seed < 0:
        raise InputError("The seed must not be negative")
    return model.manifest.style_number(style), model.manifest.emotion_number(emotion), seed


def _perform(
    scene: Scene,
    model: Model,
    style: int,
    emotion: int,
    seed: int,
    energy: float | np.ndarray,
    pins: Pins | None,
    stay_in_place: bool,
    sampler: Sampler | None,
    progress: Progress,
) -> Motion:
    planning, noise = map(np.random.default_rng, np.random.SeedSequence(seed).spawn(2))
    progress("Planning", 0)
    conditions = build_conditions(scene, model, style, emotion, energy, pins, planning)
    progress("Sampling", 0)
    sampler, sampling = sampler or model.manifest.sampler, partial(progress, "Sampling")
    vectors = sample_poses(model, conditions, style, sampler, pins, noise, sampling)
    progress("Cleaning up", 0)
    return clean_up(vectors, model, conditions, pins, stay_in_place)
