"""Brows that mark stress and questions, and a light touch of the emotion."""

import numpy as np

from mdt_a2g.chance import Chance
from mdt_a2g.direction.events import frame_of
from mdt_a2g.direction.plan import Plan
from mdt_a2g.faces.face import FEELING
from mdt_a2g.hearing import Hearing
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import blur, ease

_TRACKS = sorted(FEELING)
_FELT = {
    "happy": {"raised": 0.15, "smile": 0.45},
    "angry": {"lowered": 0.6, "frown": 0.25},
    "sad": {"worried": 0.65, "frown": 0.45},
    "contemptuous": {"lowered": 0.2, "smile": 0.15},
    "surprised": {"raised": 0.6},
    "afraid": {"raised": 0.2, "worried": 0.7, "frown": 0.2},
    "disgusted": {"lowered": 0.5, "frown": 0.45},
}
_CHANGE = 5  # frames: the blur between two emotions
_SURE_STRESS = 1.6  # always lifts the brows; half of it never does
_RISE, _FALL = 5, 10  # frames
_QUESTION = 14  # frames at its end


def express(
    plan: Plan, hearing: Hearing | None, frames: np.ndarray, chance: Chance
) -> dict[str, np.ndarray]:
    felt = np.tile(_weights(plan.options.emotion), (len(frames), 1))
    for emotion in plan.emotions:
        first, last = np.searchsorted(frames, [emotion.start * FPS, emotion.end * FPS])
        felt[first:last] = _weights(emotion.name)
    tracks = dict(zip(_TRACKS, (blur(felt, _CHANGE) if plan.emotions else felt).T, strict=True))
    accents = _accents(plan, hearing, frames, chance) * plan.options.energy_at(frames) ** 0.5
    # Brows that are drawn down stress a word by going further down.
    sternness = np.minimum(2 * tracks["lowered"], 1)
    tracks["raised"] = np.minimum(tracks["raised"] + accents * (1 - sternness), 1)
    tracks["lowered"] = np.minimum(tracks["lowered"] + accents * sternness / 2, 1)
    return tracks


def _weights(emotion: str | None) -> np.ndarray:
    felt = _FELT.get((emotion or "").strip().casefold(), {})
    return np.array([felt.get(name, 0) for name in _TRACKS], np.float32)


def _accents(plan: Plan, hearing: Hearing | None, frames: np.ndarray, chance: Chance) -> np.ndarray:
    """A nod is as large as its syllable's stress, and the brows go with the larger ones."""
    lifts = [
        (frame - 2, frame + 2, min(0.4 * nod.size, 0.8))
        for nod in plan.nods
        for frame in [frame_of(nod.time)]
        if nod.size > _SURE_STRESS * chance.between(0.5, 1, "brows", frame)
    ]
    questions = [c for c in hearing.clauses if c.ending == "question"] if hearing else []
    lifts += [(max(c.start, c.stop - _QUESTION), c.stop + 4, 0.6) for c in questions]
    track = np.zeros(len(frames), np.float32)
    for start, stop, height in lifts:
        near = slice(*np.searchsorted(frames, [start - _RISE, stop + _FALL]))
        shares = np.minimum((frames[near] - start) / _RISE, (stop - frames[near]) / _FALL) + 1
        track[near] = np.maximum(track[near], height * ease(shares))
    return track * ease(np.minimum(frames - frames[0], frames[-1] - frames) / _RISE)
