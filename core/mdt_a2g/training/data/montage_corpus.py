"""Prepares a corpus for a model that is conditioned on cues."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from mdt_a2g.errors import InputError
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.skeleton import FPS
from mdt_a2g.runtime.manifest import Style
from mdt_a2g.synthesis.cues import cue_channels, measure_cues, measure_strokes
from mdt_a2g.training.data import prepared
from mdt_a2g.training.data.montage import TAKE_FRAMES, Footage, Sources, compose_take, has_fingers
from mdt_a2g.training.data.prepared import Index, Take, process_pool
from mdt_a2g.training.data.shaping import (
    raised_space,
    reshaped,
    talking_space,
    upright_stretches,
    with_easy_shoulders,
)
from mdt_a2g.training.data.standing import stand
from mdt_a2g.training.recipe import Data, Montage, StyleSource

_TAKES_PER_JOB = 10
_CALM_LEAN, _REACHING_LEAN = 13, 20  # degrees from upright


def prepare_montage(
    captured: Mapping[str, Motion], data: Data, output: Path, processes: int | None = None
) -> Index:
    """`captured` holds the takes by their paths within the corpus."""
    montage = data.montage
    assert montage is not None
    tests = [
        Take(name, "", "neutral", "test", True, len(captured[name]))
        for name in data.held_out
        if name in captured
    ]
    captured = {name: take for name, take in captured.items() if name not in data.held_out}
    styles = montage.styles or _style_per_folder(captured)

    def standing(patterns: list[str]) -> list[Motion]:
        takes = [stand(take) for take in _matching(captured, patterns)]
        return list(map(with_easy_shoulders, takes)) if montage.evens_shoulders else takes

    talk = {name: _in_style(standing(style.takes), style) for name, style in styles.items()}
    lenders = standing(montage.fingers) or [take for takes in talk.values() for take in takes]
    fingers = Footage([take for take in lenders if has_fingers(take)])
    reaching = Footage(_stretches(standing(montage.reaching), _REACHING_LEAN, is_calm=False))
    idle = Footage(standing(montage.idle))
    gestures = list(zip(montage.known_gestures(), _gesture_clips(captured, montage), strict=True))

    takes: list[Take] = []
    with process_pool(processes) as pool:
        jobs = []
        for number, (style, footage) in enumerate(talk.items()):
            sources = Sources(Footage(footage), idle, reaching, fingers, gestures)
            compose = partial(_compose, sources, data)
            for first in range(0, montage.takes_per_style, _TAKES_PER_JOB):
                copies = range(montage.takes_per_style)[first : first + _TAKES_PER_JOB]
                seeds = {f"{number}/{copy}": (number, copy) for copy in copies}
                jobs.append(pool.submit(compose, seeds, output))
                takes += [
                    Take(name, style, "neutral", "train", bool(fingers), TAKE_FRAMES)
                    for name in seeds
                ]
        for job in tqdm(jobs, "Cutting montages"):
            job.result()

    described = [_described(name, styles[name], talk[name]) for name in styles]
    conditions = cue_channels(montage.known_gestures(), montage.places)
    mean, std = prepared.normalisation(output, takes, data)
    # Cues are of order 1 as they are, and 0 has a meaning in them.
    mean[data.pose.width :] = [0.0] * sum(conditions.values())
    std[data.pose.width :] = [0.3] * sum(conditions.values())
    return Index(data, "", conditions, described, ["neutral"], mean, std, takes + tests, {})


def _stretches(takes: list[Motion], lean: float, is_calm: bool) -> list[Motion]:
    return [part for take in takes for part in upright_stretches(take, lean, is_calm)]


def _in_style(takes: list[Motion], style: StyleSource) -> list[Motion]:
    if style.space is None:
        return takes
    calm = _stretches(takes, _CALM_LEAN, is_calm=True)
    if not calm or (found := raised_space(calm)) is None:
        raise InputError(f"The takes {', '.join(style.takes)} have no calm gestures to reshape")
    return [reshaped(take, found, style.space) for take in calm]


def _style_per_folder(captured: Mapping[str, Motion]) -> dict[str, StyleSource]:
    folders: dict[str, list[str]] = {}
    for name in captured:
        folders.setdefault(name.partition("/")[0], []).append(name)
    return {
        name: StyleSource(f"Like the takes in {name}", takes) for name, takes in folders.items()
    }


def _matching(captured: Mapping[str, Motion], patterns: list[str]) -> list[Motion]:
    takes = []
    for pattern in patterns:
        found = [name for name in captured if name == pattern or fnmatchcase(name, pattern)]
        if not found:
            raise InputError(f"The corpus has no usable take that matches {pattern!r}")
        takes += [captured[name] for name in found]
    return takes


def _gesture_clips(captured: Mapping[str, Motion], montage: Montage) -> list[Motion]:
    clips = []
    for gesture, source in zip(montage.known_gestures(), montage.gestures.values(), strict=True):
        take = stand(_matching(captured, [source.take])[0], keep_glances=True)
        clips.append(take.at(source.seconds[0] + np.arange(gesture.frames) / FPS))
    return clips


def _compose(sources: Sources, data: Data, seeds: dict[str, tuple[int, int]], output: Path) -> None:
    assert data.montage is not None
    for name, seed in seeds.items():
        motion, cues = compose_take(sources, np.random.default_rng(seed))
        track = cues.track([gesture for gesture, _ in sources.gestures], data.montage.places)
        prepared.write_take(output, name, np.hstack([data.pose.encode(motion), track]))


def _described(name: str, source: StyleSource, takes: list[Motion]) -> Style:
    speeds, lifts = np.concatenate([measure_strokes(measure_cues(take)) for take in takes]).T
    if not len(speeds):
        raise InputError(f"The hands never move in the takes of the style {name}")
    quantiles = np.quantile(speeds * source.pace, np.linspace(0.1, 0.9, 9)).round(3).tolist()
    lift = round(float(np.median(lifts)), 2)
    space = source.space or talking_space(takes)
    return Style(name, source.description, quantiles, lift, space, source.forms, source.two_handed)
