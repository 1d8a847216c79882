"""Takes that a model performs itself, so that fine-tuning it does not make it forget them."""

import copy
from functools import partial

import numpy as np
from msgspec.structs import replace

from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.pipeline import generate, idle
from mdt_a2g.runtime.model import Model
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.text.transcript import Passage, Transcript
from mdt_a2g.training.recipe import GestureSource, Montage, StyleSource

_FOLDER = ".rehearsal"  # hidden, so that no folder of the user's has this name
_TALK_SECONDS = 240
_GESTURE_AT = 2  # seconds


def rehearse(model: Model) -> tuple[dict[str, Motion], Montage]:
    """The takes, and the montage that makes the model's styles, rests and gestures of them."""
    manifest, takes = model.manifest, {}
    # What is added by rule must not be learned as well, or it would be applied twice.
    model = copy.copy(model)
    model.manifest = replace(
        manifest, gestures=[replace(g, wobble=None) for g in manifest.gestures]
    )
    styles, gestures = {}, {}
    plain = replace(manifest.sampler, liveliness=1)
    perform = partial(generate, sampler=plain, model=model)
    for seed, style in enumerate(manifest.styles):
        name = f"{_FOLDER}/style {seed}"
        takes[name] = perform(_babble(_TALK_SECONDS, seed), style=style.name, seed=seed)
        styles[style.name] = StyleSource(style.description, [name])
    takes[f"{_FOLDER}/idle"] = idle(60, sampler=plain, model=model)
    for gesture in manifest.gestures:
        name = f"{_FOLDER}/{gesture.name}"
        word = Transcript((Passage(f"[{gesture.name}] word", (_GESTURE_AT, _GESTURE_AT + 0.3)),))
        hum = np.zeros(12 * SAMPLE_RATE, np.float32)
        hum[_GESTURE_AT * SAMPLE_RATE :][: SAMPLE_RATE // 3] = _babble(1, 0).samples[
            : SAMPLE_RATE // 3
        ]
        takes[name] = perform(Speech(hum), word, energy=0)
        start = _GESTURE_AT - gesture.fade / FPS
        seconds = start, start + gesture.frames / FPS
        gestures[gesture.name] = GestureSource(
            name, seconds, gesture.fade / FPS, gesture.moves, gesture.wobble
        )
    return takes, Montage(styles=styles, idle=[f"{_FOLDER}/idle"], gestures=gestures)


def _babble(seconds: int, seed: int) -> Speech:
    """A buzz with the rhythm of speech: syllables of varied stress, in phrases."""
    random = np.random.default_rng(seed)
    syllables: list[np.ndarray] = []
    while sum(map(len, syllables)) < seconds * SAMPLE_RATE:
        for _ in range(random.integers(4, 16)):
            length = int(random.uniform(0.14, 0.3) * SAMPLE_RATE)
            cycles = (
                np.cumsum(np.linspace(random.uniform(100, 180), random.uniform(100, 180), length))
                / SAMPLE_RATE
            )
            syllables.append((cycles % 1 - 0.5) * np.hanning(length) * random.uniform(0.3, 1))
        syllables.append(np.zeros(int(random.uniform(0.15, 0.9) * SAMPLE_RATE)))
    return Speech(np.concatenate(syllables, dtype=np.float32)[: seconds * SAMPLE_RATE])
