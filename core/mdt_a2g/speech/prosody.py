"""When a voice is heard, and which of its syllables are stressed."""

from dataclasses import dataclass

import numpy as np

from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import blur, dilate, erode, peaks, runs
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.speech.spectra import hann, pitch, power_spectra

_WINDOW, _SIZE = hann(768), 1024
_VOICE_BAND = slice(100 * _SIZE // SAMPLE_RATE, 3400 * _SIZE // SAMPLE_RATE)
_STEADY = 4  # frames each side: a partial that lasts this long is music or hum, not a voice
_AUDIBLE = 0.1  # of the usual level of the loud syllables
_SHORTEST_PAUSE = 3  # frames each side


@dataclass(frozen=True)
class Prosody:
    loudness: np.ndarray  # (T,) of the voice alone; its loud syllables reach 1
    talking: np.ndarray  # (T,) bool
    syllables: np.ndarray  # (S,) the frame at which each is loudest
    stress: np.ndarray  # (S,) from 0 to about 1.5


def analyse(speech: Speech) -> Prosody:
    """Nothing in the result depends on the level of the recording."""
    blocks = [
        (np.sqrt(power[:, _VOICE_BAND]), *pitch(power, _WINDOW))
        for power in power_spectra(speech, _WINDOW, _SIZE)
    ]
    magnitudes, hertz, periodicity = map(np.concatenate, zip(*blocks, strict=True))
    level = _relative(np.linalg.norm(magnitudes, axis=1))
    changing = _relative(_changing_level(magnitudes))
    talking = _talking(changing, periodicity)

    floor = np.percentile(level, 5) if len(level) > 2 * FPS else 0
    loudness = np.sqrt(np.maximum(level**2 - floor**2, 0)) * talking
    if talking.any():
        loudness /= np.percentile(loudness[talking], 93) + 1e-9
    envelope = blur(np.append(0, loudness), 1.3)  # the zero lets a first frame be a peak
    frames, prominence = peaks(envelope, 3)
    frames, prominence = frames[prominence > 0.03], prominence[prominence > 0.03]

    # Stress is heard against its surroundings: a louder, clearer and higher syllable.
    nearby = np.maximum(blur(dilate(envelope, FPS), FPS / 2)[frames], 0.35)
    syllables = frames - 1
    raised = _raised_pitch(hertz, loudness * (periodicity > 0.6))[syllables]
    stress = (0.5 * envelope[frames] + 0.6 * prominence) / nearby + 0.04 * raised.clip(-3, 6)
    return Prosody(loudness, talking, syllables, stress.clip(0))


def _relative(level: np.ndarray) -> np.ndarray:
    """The reference is taken among the loud frames, so that long silences do not lower it."""
    loud = level[level >= 0.08 * np.percentile(level, 99.5)]
    return level / (np.percentile(loud, 92) + 1e-12)


def _changing_level(magnitudes: np.ndarray) -> np.ndarray:
    """The level that is left once every steady partial is taken away."""
    levels = []
    for first in range(0, len(magnitudes), 1024):
        low = max(first - 2 * _STEADY, 0)
        block = magnitudes[low : first + 1024 + 2 * _STEADY]
        steady = dilate(erode(block, _STEADY), _STEADY)
        rest = np.maximum(block - 2 * steady, 0)
        levels.append(np.linalg.norm(rest, axis=1)[first - low :][:1024])
    return np.concatenate(levels)


def _talking(changing: np.ndarray, periodicity: np.ndarray) -> np.ndarray:
    # Hiss changes too, but stays at one level, which a voice must top.
    hiss = np.percentile(changing, 5) if len(changing) > 2 * FPS else 0
    heard = changing > max(_AUDIBLE, min(1.5 * hiss, 0.5))
    talking = erode(dilate(heard, _SHORTEST_PAUSE), _SHORTEST_PAUSE)
    for start, stop in runs(talking):  # breaths, clicks and the onsets of notes
        clear = np.sort(changing[start:stop] * np.minimum(periodicity[start:stop] + 0.4, 1))
        talking[start:stop] = len(clear) >= 3 and clear[-3] > 1.6 * _AUDIBLE
    return talking


def _raised_pitch(hertz: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(T,) semitones above the last and next second or so."""
    semitones = 12 * np.log2(hertz)
    now, around = (
        blur(semitones * weight, sigma) / (blur(weight, sigma) + 1e-6) for sigma in (1.5, FPS)
    )
    return (now - around) * (blur(weight, 1.5) > 0.02)
