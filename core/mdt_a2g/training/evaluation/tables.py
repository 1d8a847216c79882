"""Scores a model on a corpus's test takes, in the shape of the paper's Tables 1 and 2."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import librosa
import numpy as np
from tqdm import tqdm

from mdt_a2g.errors import InputError
from mdt_a2g.gestures.library import shipped_library
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.options import Options
from mdt_a2g.pipeline import plan
from mdt_a2g.progress import Stage
from mdt_a2g.runtime.model import Model
from mdt_a2g.sampling.samplers import Sampler
from mdt_a2g.speech.audio import SAMPLE_RATE, Speech
from mdt_a2g.speech.prosody import analyse
from mdt_a2g.synthesis.performer import network_alone
from mdt_a2g.training.data.beat import Recording, find_recordings
from mdt_a2g.training.data.prepared import Index
from mdt_a2g.training.data.standing import stand
from mdt_a2g.training.evaluation import metrics
from mdt_a2g.training.evaluation.autoencoder import Autoencoder

Row = dict[str, float]
PAPER_SAMPLERS = {
    "No accelerating": Sampler("ddpm"),
    "1:20, scale 1": Sampler("scaling-aware", skip=20, scale=1),
    "1:20, scale 1.0005": Sampler("scaling-aware", skip=20, scale=1.0005),
    "1:25, scale 1": Sampler("scaling-aware", skip=25, scale=1),
    "1:25, scale 1.0005": Sampler("scaling-aware", skip=25, scale=1.0005),
}
_METRONOME = 2  # beats a second


@dataclass(frozen=True)
class _Reference:
    """What is kept of a test take. Its motion is read again when needed, as hours are large."""

    recording: Recording
    frames: int
    codes: np.ndarray
    onsets: np.ndarray
    loudness: np.ndarray


class TestSet:
    __test__ = False  # not one of pytest's

    def __init__(self, index: Index, autoencoder: Autoencoder) -> None:
        names = {take.name for take in index.takes if take.split == "test"}
        recordings = [r for r in find_recordings(Path(index.corpus)) if r.name in names]
        if not recordings:
            raise InputError("The prepared corpus has no test takes")
        self._autoencoder = autoencoder
        self._joints = [j for j in index.data.pose.joints if j in skeleton.PARENTS]
        self._takes = [
            self._reference(recording) for recording in tqdm(recordings, "Reading the test set")
        ]

    def _reference(self, recording: Recording) -> _Reference:
        motion, speech = recording.motion(), Speech.load(recording.require(".wav", "audio"))
        frames = min(len(motion), speech.frames)
        onsets = librosa.onset.onset_detect(
            y=speech.samples, sr=SAMPLE_RATE, backtrack=True, units="time"
        )
        # The autoencoder must see capture as it did in training.
        is_standing = self._autoencoder.description.pose.body == "standing"
        codes = self._autoencoder.codes(stand(motion[:frames]) if is_standing else motion[:frames])
        return _Reference(recording, frames, codes, onsets, analyse(speech).loudness[:frames])

    def floors(self) -> dict[str, Row]:
        """What capture itself scores, and what needs no model to score."""
        real = self._scores(take.recording.motion() for take in self._takes)
        real["Diversity"] = metrics.diversity(np.concatenate([take.codes for take in self._takes]))
        halves = zip(*(np.array_split(take.codes, 2) for take in self._takes), strict=True)
        ticks = [
            (take.onsets, np.arange(0, take.frames / FPS, 1 / _METRONOME)) for take in self._takes
        ]
        return {
            "Ground truth": {
                name: value for name, value in real.items() if name not in ("FGD", "SRGR")
            },
            "Real against real": {"FGD": metrics.frechet_distance(*map(np.concatenate, halves))},
            "Metronome": {
                "BeatAlign": float(np.mean([metrics.beat_align(*pair) for pair in ticks]))
            },
        }

    def score(self, model: Model, sampler: Sampler | None, seed: int) -> Row:
        """Of the network alone, with no clean-up. Time is for sampling 10 s of speech."""
        clock: dict[str, float] = {}
        seconds = 0.0

        def motions() -> Iterator[Motion]:
            nonlocal seconds
            styles, emotions = (
                [style.name for style in model.manifest.styles],
                model.manifest.emotions,
            )
            for take in tqdm(self._takes, "Generating", leave=False):
                files, speaker, emotion = (
                    take.recording.files,
                    take.recording.speaker,
                    take.recording.emotion(),
                )
                clock.clear()
                speech = Speech.load(files[".wav"])
                options = Options(
                    style=speaker if speaker in styles else None,
                    emotion=emotion if emotion in emotions else None,
                    seed=seed,
                    trigger_words=False,
                    sampler=sampler,
                )
                planned = plan(speech, files.get(".textgrid"), options=options, model=model)
                yield network_alone(
                    planned,
                    speech,
                    model,
                    shipped_library(),
                    lambda stage, _: clock.update({stage: time.perf_counter()} | clock),
                )
                seconds += clock[Stage.CLEANING_UP] - clock[Stage.SAMPLING]

        row = self._scores(motions())
        return {"Time (s)": seconds / sum(take.frames for take in self._takes) * 10 * FPS} | row

    def _scores(self, motions: Iterable[Motion]) -> Row:
        codes, hits, beats, speeds, jerks, slides = [], [], [], [], [], []
        for take, whole in zip(self._takes, motions, strict=True):
            motion = whole[: take.frames]
            codes.append(self._autoencoder.codes(motion))
            if (scores := take.recording.semantic_scores(take.frames)) is not None:
                hits.append(
                    metrics.srgr(
                        take.recording.motion()[: take.frames], motion, scores, self._joints
                    )
                )
            beats.append(metrics.beat_align(take.onsets, metrics.motion_beats(motion)))
            speeds.append(metrics.wrist_speed(motion))
            jerks.append(metrics.jerks(motion))
            slides.append(metrics.foot_slides(motion))
        real, made = np.concatenate([take.codes for take in self._takes]), np.concatenate(codes)
        loudness = np.concatenate([take.loudness for take in self._takes])
        return {
            "FGD": metrics.frechet_distance(real, made),
            "Diversity": metrics.diversity(made),
            **({"SRGR": float(np.mean(hits))} if hits else {}),
            "BeatAlign": float(np.mean(beats)),
            "Sync z": metrics.sync_score(np.concatenate(speeds), loudness),
            "Jerk": float(np.median(np.concatenate(jerks))),
            "Foot slide": float(np.concatenate(slides).mean()),
        }


def as_markdown(rows: dict[str, Sequence[Row]]) -> str:
    """Several runs of a method show as their mean and standard deviation."""
    order = ("Time (s)", "FGD", "Diversity", "SRGR", "BeatAlign", "Sync z", "Jerk", "Foot slide")

    def cell(runs: Sequence[Row], column: str) -> str:
        values = [run[column] for run in runs if column in run]
        places = 3 if column in ("Time (s)", "SRGR", "BeatAlign") else 1
        spread = f" ± {np.std(values, ddof=1):.{places}f}" if len(values) > 1 else ""
        return f"{np.mean(values):.{places}f}{spread}" if values else "-"

    lines = [("Method", *order), ("---",) * (1 + len(order))]
    lines += [(name, *(cell(runs, column) for column in order)) for name, runs in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
