"""Posture by rule: changes of stance that are too slow for the network, and wobbles too quick."""

from collections.abc import Sequence

import numpy as np

from mdt_a2g.motion.cleanup import Posture
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import blur, ease, spread
from mdt_a2g.speech.phrases import Phrase
from mdt_a2g.speech.planner import Brief

_TALKING_SPAN = 3 * FPS  # between changes
_QUIET_SPAN = 6 * FPS
_CHANGE = 36  # frames that one takes
# The most weight on one leg (of 1), and degrees of turn, forward lean and head tilt.
_RANGES = np.array([1, 11, 3.5, 5])


def plan_posture(
    phrases: Sequence[Phrase], brief: Brief, cuts: Sequence[int], random: np.random.Generator
) -> Posture:
    """The stance changes as a phrase begins. At `cuts` it is square, so that takes join up."""
    frames, mood = len(brief.energy), brief.mood
    span = _TALKING_SPAN if phrases else _QUIET_SPAN
    dice = random.uniform(-1, 1, (frames // span + 1, 1 + len(_RANGES)))
    moments = (np.arange(len(dice)) + 0.5 + 0.15 * dice[:, 0]) * span
    if phrases:
        starts = np.array([phrase.start for phrase in phrases])
        nearest = starts[np.searchsorted((starts[1:] + starts[:-1]) / 2, moments)]
        moments = np.where(abs(nearest - moments) < span / 3, nearest, moments)
    stances = np.sign(dice[:, 1:]) * np.sqrt(abs(dice[:, 1:])) * _RANGES
    track = np.zeros((frames, len(_RANGES)))
    for moment, stance in zip(moments, stances, strict=True):
        start = max(int(moment) - _CHANGE // 2, 0)
        coming = track[start : start + 3 * span]
        coming += (stance - coming) * ease(np.arange(len(coming)) / _CHANGE)[:, None]

    # A pinned pose already has its posture.
    free = 1 - blur(brief.pinned, 6)
    square = spread(np.unique(cuts), np.ones(len(set(cuts))), frames, 1.3 * FPS).clip(0, 1)
    vigour = (0.55 + 0.45 * blur(brief.energy, 10)) * (1 if phrases else 0.6)
    weight, turn, lean, tilt = track.T * vigour * free * (1 - square)
    chest, chin, head_turn = (
        (getattr(mood, name) + _wobbles(brief, name)) * free
        for name in ("chest", "chin", "head_turn")
    )
    return Posture(weight, turn, tilt, chest + lean, chin, mood.shoulders * free, head_turn)


def _wobbles(brief: Brief, name: str) -> np.ndarray:
    degrees = np.zeros(len(brief.energy))
    for performance in brief.performances:
        gesture, wobble = performance.gesture, performance.gesture.wobble
        if wobble and wobble.of == name:
            wave = np.cos(2 * np.pi * (np.arange(gesture.frames) - wobble.crest) / wobble.period)
            side = -1 if performance.mirrored and name == "head_turn" else 1
            degrees[performance.frames] = side * wobble.degrees * gesture.weight * wave
    return degrees
