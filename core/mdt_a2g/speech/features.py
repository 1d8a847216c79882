"""The paper's audio features (section 4.3), one row for each frame of motion.

They are those of DSG+, but each is taken at its frame's own time, so that none drifts.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.signals import blur, peaks
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.speech.spectra import hann, pitch, power_spectra

FFT_SIZE, MEL_BANDS, CEPSTRA = 4096, 64, 40
ENCODER_CHUNK = 5 * SAMPLE_RATE
_ENCODER_HOP, _ENCODER_FIELD = 320, 400  # samples, in WavLM and wav2vec 2.0
_ENCODER_CONTEXT = SAMPLE_RATE // 2  # each side of a chunk: heard, but not kept
_QUIETEST_CHUNK = 0.05  # of the power of the loudest second
_SHORT_WINDOW = hann(768)

SpeechEncoder = Callable[[np.ndarray], np.ndarray]  # (1, ENCODER_CHUNK) -> (1, steps, width)


@dataclass(frozen=True)
class FilterBanks:
    mel: np.ndarray  # (MEL_BANDS, FFT_SIZE // 2 + 1)
    cosine: np.ndarray  # (CEPSTRA, MEL_BANDS)


def audio_features(speech: Speech, banks: FilterBanks, encoder: SpeechEncoder) -> np.ndarray:
    """(T, 40 MFCC + 64 log-mel + 4 prosody + the encoder's width + 1 onset) float16"""
    prosody, onsets = prosody_and_onsets(speech)
    parts = [cepstra_and_mel(speech, banks), prosody, encoded(speech, encoder), onsets[:, None]]
    return np.concatenate(parts, axis=1, dtype=np.float16)


def cepstra_and_mel(speech: Speech, banks: FilterBanks) -> np.ndarray:
    blocks = power_spectra(speech, hann(FFT_SIZE), FFT_SIZE)
    log_mel = np.concatenate([np.log(power @ banks.mel.T + 1e-10) for power in blocks])
    return np.hstack([log_mel @ banks.cosine.T, log_mel])


def prosody_and_onsets(speech: Speech) -> tuple[np.ndarray, np.ndarray]:
    """(T, 4) energy, pitch and their slopes; (T,) 1 where the high frequencies surge."""
    blocks = [
        (power.sum(1), power @ np.linspace(0, 1, power.shape[1]), *pitch(power, _SHORT_WINDOW))
        for power in power_spectra(speech, _SHORT_WINDOW, 1024)
    ]
    power, high_content, hertz, periodicity = map(np.concatenate, zip(*blocks, strict=True))
    mean_square = power / (512 * np.square(_SHORT_WINDOW).sum())
    decibels = 10 * np.log10(np.maximum(mean_square / 2e-5**2, 1.3))  # on Praat's scale
    energy = np.maximum(np.log(decibels) - 3, 0)
    voiced = (periodicity > 0.55) & (power > 1e-3 * np.percentile(power, 95))
    tone = np.maximum(np.log(hertz + 1) - 4, 0) * voiced
    prosody = np.stack([energy, np.gradient(energy), tone, np.gradient(tone)], 1)

    surge = np.maximum(np.diff(np.sqrt(high_content), prepend=0), 0)
    frames, _ = peaks(surge, 2)
    threshold = blur(surge, FPS / 2) + 0.04 * np.percentile(surge, 99)
    onsets = np.zeros(len(surge))
    onsets[frames] = surge[frames] > threshold[frames]
    return prosody, onsets


def encoded(speech: Speech, encoder: SpeechEncoder) -> np.ndarray:
    """(T, width): the encoder's 50 Hz output, read off at the time of each frame."""
    centres = np.arange(speech.frames) * SAMPLE_RATE / FPS
    stride = ENCODER_CHUNK - 2 * _ENCODER_CONTEXT
    # A quiet chunk, as the margin round a line is, must not be raised to the level of speech.
    seconds = np.array_split(speech.samples, len(speech.samples) // SAMPLE_RATE + 1)
    least_variance = _QUIETEST_CHUNK * max(second.var() for second in seconds) + 1e-7
    rows = []
    for kept in range(0, int(centres[-1]) + 1, stride):
        start = max(kept - _ENCODER_CONTEXT, 0)
        chunk = speech.samples[start : start + ENCODER_CHUNK]
        chunk = (chunk - chunk.mean()) / np.sqrt(max(chunk.var(), least_variance))
        states = encoder(floats(np.pad(chunk, (0, ENCODER_CHUNK - len(chunk))))[None])[0]
        wanted = centres[slice(*np.searchsorted(centres, [kept, kept + stride]))]
        steps = ((wanted - start - _ENCODER_FIELD / 2) / _ENCODER_HOP).clip(0, len(states) - 1)
        before, after = states[np.floor(steps).astype(int)], states[np.ceil(steps).astype(int)]
        rows.append((before + (after - before) * (steps % 1)[:, None]).astype(np.float16))
    return np.concatenate(rows)
