"""Recorded speech, as mono samples at one rate."""

import math
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
import soxr

from mdt_a2g.errors import InputError
from mdt_a2g.files import PathLike
from mdt_a2g.motion.skeleton import FPS

SAMPLE_RATE = 16_000
MAX_SECONDS = 2 * 3600
MIN_SECONDS = 0.1
SILENCE = 1e-4  # -80 dB: the peak of a recording that holds nothing but dither


def check_length(seconds: float, name: str) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"{name} is longer than the limit of {MAX_SECONDS // 3600} hours")
    if seconds < MIN_SECONDS:
        raise InputError(f"{name} is empty or shorter than {MIN_SECONDS} s")


def frames_in(seconds: float) -> int:
    return math.ceil(round(seconds * FPS, 6))


@dataclass(frozen=True, eq=False)
class Speech:
    samples: np.ndarray  # (N,) float32 at SAMPLE_RATE

    @classmethod
    def from_samples(cls, samples: np.ndarray, rate: int, name: str = "The sound") -> Self:
        """From floats between -1 and 1, as (N,) or (N, channels). `name` is for messages."""
        check_length(len(samples) / rate, name)
        mono = np.asarray(samples.mean(1) if samples.ndim == 2 else samples, np.float32)
        peak = np.maximum(mono.max(), -mono.min())
        if not np.isfinite(peak):
            raise InputError(f"{name} is damaged: some samples are not numbers")
        if peak < SILENCE:
            raise InputError(f"{name} is silent")
        return cls(mono if rate == SAMPLE_RATE else soxr.resample(mono, rate, SAMPLE_RATE))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Decode the first audio track of any sound or movie file."""
        import av  # absent inside Blender, which decodes for itself

        try:
            # An open file, so that FFmpeg takes no file name for a URL.
            with Path(path).open("rb") as file:
                if not file.peek(1):
                    raise InputError(f"{path} is empty")
                with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
                    if not container.streams.audio:
                        raise InputError(f"{path} has no audio track")
                    if container.duration:
                        check_length(container.duration / av.time_base, str(path))
                    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, 60 * SAMPLE_RATE)
                    frames = chain(container.decode(audio=0), [None])
                    minutes = (out for frame in frames for out in resampler.resample(frame))
                    decoded = bytearray()  # grows in place, where a list would need a second copy
                    for minute in islice(minutes, MAX_SECONDS // 60 + 1):
                        decoded += minute.to_ndarray().data
        except av.FFmpegError as error:
            raise InputError(f"{path} is damaged or is not a sound file") from error
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}") from error
        return cls.from_samples(np.frombuffer(decoded, np.float32), SAMPLE_RATE, str(path))

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    @property
    def frames(self) -> int:
        """How many frames of motion cover the speech."""
        return frames_in(self.seconds)
