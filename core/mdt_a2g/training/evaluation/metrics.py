"""The paper's four metrics, and three that it lacks. docs/evaluation.md defines them."""

import numpy as np

from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import to_euler
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import blur, erode
from mdt_a2g.synthesis.cues import measure_cues

_MEAN_SEMANTIC_SCORE = 0.165  # of all BEAT
_HIT_DEGREES = 4
_BEAT_TOLERANCE = 0.3  # seconds
_LEAD = 6  # frames by which motion may be ahead of speech


def frechet_distance(real: np.ndarray, made: np.ndarray) -> float:
    """FGD between two sets of codes, (N, D) and (M, D)."""
    a, b = ((codes - codes.mean(0)) / np.sqrt(len(codes) - 1) for codes in (real, made))
    # With the covariances as A'A and B'B, the trace of the root of their product is the nuclear
    # norm of AB'. That needs no matrix root, and holds for fewer codes than dimensions.
    a, b = (np.linalg.qr(factor.astype(np.float64))[1] for factor in (a, b))
    between_means = np.square(real.mean(0) - made.mean(0)).sum()
    shared = np.linalg.norm(a @ b.T, "nuc")
    return float(between_means + np.square(a).sum() + np.square(b).sum() - 2 * shared)


def diversity(codes: np.ndarray, pairs: int = 500) -> float:
    """The mean L1 distance between the codes of random pairs of windows."""
    random = np.random.default_rng(0)
    first = random.integers(len(codes), size=pairs)
    second = (first + random.integers(1, len(codes), size=pairs)) % len(codes)
    return float(np.abs(codes[first] - codes[second]).sum(1).mean())


def srgr(real: Motion, made: Motion, scores: np.ndarray, joints: list[int]) -> float:
    """The share of joints within 4 degrees of the capture, weighted by each frame's meaning."""
    errors = to_euler(real.rotations[:, joints], "XYZ") - to_euler(made.rotations[:, joints], "XYZ")
    degrees = np.degrees(np.abs((errors + np.pi) % (2 * np.pi) - np.pi)).sum(-1)
    return float(((degrees < _HIT_DEGREES) * scores[:, None]).mean() / _MEAN_SEMANTIC_SCORE)


def motion_beats(motion: Motion) -> np.ndarray:
    """The seconds at which the right forearm turns more slowly than in the two frames each side."""
    forearm = motion.rotations[:, skeleton.INDEX["RightForeArm"]]
    speed = np.linalg.norm(np.diff(to_euler(forearm, "XYZ"), axis=0), axis=1)
    is_lowest = (
        (speed == erode(speed, 2)) & (speed < np.roll(speed, 1)) & (speed < np.roll(speed, -1))
    )
    return (np.flatnonzero(is_lowest) + 0.5) / FPS


def beat_align(onsets: np.ndarray, beats: np.ndarray) -> float:
    """How near each onset of the audio is to a beat of the motion; both in seconds."""
    if not len(beats) or not len(onsets):
        return 0.0
    distances = np.abs(onsets[:, None] - beats).min(1)
    return float(np.exp(-np.square(distances) / (2 * _BEAT_TOLERANCE**2)).mean())


def wrist_speed(motion: Motion) -> np.ndarray:
    return measure_cues(motion).wrist_speed.max(1)


def sync_score(speed: np.ndarray, loudness: np.ndarray) -> float:
    """Standard deviations by which the hands fit this speech better than they fit it shifted."""
    hands, voice = (blur(track, 1.5) - blur(track, 10) for track in (speed, loudness))

    def fit(shift: int) -> float:
        return max(hands @ np.roll(voice, -shift - lead) for lead in range(_LEAD + 1))

    chance = [fit(shift) for shift in np.linspace(3 * FPS, len(voice) - 3 * FPS, 100).astype(int)]
    return float((fit(0) - np.mean(chance)) / (np.std(chance) + 1e-12))


def jerks(motion: Motion) -> np.ndarray:
    """(T - 3,) of the wrists against the hips, in m/s^3."""
    wrists = motion.world(skeleton.both("Hand"))[1] - motion.root[:, None]
    return np.linalg.norm(np.diff(wrists.astype(np.float64), 3, axis=0), axis=-1).mean(1) * FPS**3


def foot_slides(motion: Motion) -> np.ndarray:
    """(T - 1,) the speed of the slower ankle, in cm/s."""
    ankles = motion.world(skeleton.both("Foot"))[1]
    return np.linalg.norm(np.diff(ankles, axis=0), axis=-1).min(1) * FPS * 100
