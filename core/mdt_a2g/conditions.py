"""What a model is told about each frame: cues planned from speech, or the speech's features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.errors import InputError
from mdt_a2g.motion.cleanup import Posture
from mdt_a2g.motion.clip import Pins
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.model import Model
from mdt_a2g.runtime.model_file import SPEECH_ENCODER
from mdt_a2g.sampling.windows import Windows
from mdt_a2g.signals import dilate
from mdt_a2g.speech import directions, features
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.speech.moods import mood_track
from mdt_a2g.speech.phrases import Phrase
from mdt_a2g.speech.planner import Brief, plan_listening, plan_speech
from mdt_a2g.speech.script import Script
from mdt_a2g.speech.stance import plan_posture

MARGIN = FPS  # frames sampled on either side of a line, and then cut off
MAX_ENERGY = 2.0


@dataclass(frozen=True)
class Scene:
    """What happens during a line."""

    frames: int
    speech: Speech | None  # None while the character is not the one who speaks
    phrases: list[Phrase]
    script: Script
    cuts: Sequence[int] = ()  # frames at which it will be cut, and joined to other takes


@dataclass(frozen=True)
class Conditions:
    """Tracks that cover the line and its margins, and that whole windows fill."""

    line: slice
    windows: Windows
    track: np.ndarray  # (T, channels), normalised
    emotion: np.ndarray  # (T,) places among the emotions that the network has learned
    posture: Posture | None  # for a model with cues


def build_conditions(
    scene: Scene,
    model: Model,
    style: int,
    emotion: int,
    energy: float | np.ndarray,
    pins: Pins | None,
    random: np.random.Generator,
) -> Conditions:
    manifest = model.manifest
    if not np.size(energy) or not np.all(
        (np.asarray(energy) >= 0) & (np.asarray(energy) <= MAX_ENERGY)
    ):
        raise InputError(f"Energy must be between 0 and {MAX_ENERGY:g}")
    if not manifest.has_cues and np.any(np.asarray(energy) != 1):
        raise InputError("This model has no Energy control")
    directions.report_unknown(scene.script, manifest)
    performances = directions.schedule_gestures(scene.script, manifest, scene.frames)
    line = slice(MARGIN, MARGIN + max([scene.frames, *(p.frames.stop for p in performances)]))
    windows = Windows(manifest.window, manifest.window * 3 // 20)
    total = windows.covered(line.stop + MARGIN)

    def padded(track: np.ndarray) -> np.ndarray:
        return track[(np.arange(total) - MARGIN).clip(0, len(track) - 1)]

    emotions = padded(directions.emotion_track(scene.script, manifest, emotion, scene.frames))
    posture = None
    if manifest.has_cues:
        pinned = np.isin(np.arange(total) - MARGIN, pins.frames if pins else [])
        brief = Brief(
            manifest.styles[style],
            padded(np.atleast_1d(energy)),
            mood_track(emotions, manifest.emotions),
            [replace(p, start=p.start + MARGIN) for p in performances],
            dilate(pinned, FPS // 2),
            line,
        )
        phrases = [phrase.delayed(MARGIN) for phrase in scene.phrases]
        for_hands, for_stance = map(np.random.default_rng, random.integers(2**32, size=2))
        plan = (plan_speech if scene.speech else plan_listening)(phrases, brief, for_hands)
        cuts = [line.start, *(MARGIN + cut for cut in scene.cuts), line.stop - 1]
        posture = plan_posture(phrases if scene.speech else [], brief, cuts, for_stance)
        track, emotions = plan.track(manifest.gestures), np.zeros_like(emotions)
    else:
        track = _speech_features(scene, model, total)
    mean, std = (floats(values[manifest.pose.width :]) for values in (manifest.mean, manifest.std))
    if track.shape[1] != len(mean):
        raise model.file.damaged("its conditions do not fit its manifest")
    track -= mean
    track /= std
    return Conditions(line, windows, track, emotions, posture)


def _speech_features(scene: Scene, model: Model, total: int) -> np.ndarray:
    def encoder(samples: np.ndarray) -> np.ndarray:
        return model.run(SPEECH_ENCODER, {"samples": samples})

    # The margins are a quiet room, not digital silence, which the network has never heard.
    samples = 1e-4 * np.random.default_rng(0).standard_normal(
        total * SAMPLE_RATE // FPS, np.float32
    )
    if scene.speech:
        samples[MARGIN * SAMPLE_RATE // FPS :][: len(scene.speech.samples)] += scene.speech.samples
    delay = MARGIN / FPS
    words = [replace(w, start=w.start + delay, end=w.end + delay) for w in scene.script.words]
    audio = features.audio_features(Speech(samples), model.filter_banks, encoder)
    return np.hstack([audio, features.text_features(words, model.word_table, total)])
