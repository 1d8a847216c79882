"""From conditions to cleaned motion."""

from collections.abc import Callable

import numpy as np

from mdt_a2g.arrays import floats
from mdt_a2g.conditions import MARGIN, Conditions
from mdt_a2g.errors import InputError
from mdt_a2g.motion import cleanup, skeleton
from mdt_a2g.motion.clip import Motion, Pins
from mdt_a2g.runtime.model import Model
from mdt_a2g.runtime.model_file import DENOISER
from mdt_a2g.sampling.pins import REACH, Pinned
from mdt_a2g.sampling.samplers import Denoiser, Guided, Sampler, sample
from mdt_a2g.sampling.windows import Windowed
from mdt_a2g.signals import blur

_DAMPED = skeleton.FINGERS + skeleton.SPINE + skeleton.HEAD
_SMOOTHING = 1.0  # frames: takes out the steps between one token and the next


def sample_poses(
    model: Model,
    conditions: Conditions,
    style: int,
    sampler: Sampler,
    pins: Pins | None,
    random: np.random.Generator,
    progress: Callable[[float], None],
) -> np.ndarray:
    """(T, width) pose vectors for the line and its margins."""
    manifest, track = model.manifest, conditions.track
    width = manifest.pose.width
    mean, std = floats(manifest.mean[:width]), floats(manifest.std[:width])
    std[manifest.pose.channels_of(_DAMPED)] *= sampler.liveliness
    updates = sampler.updates(manifest.schedule)
    guided = sampler.guidance != 1
    done, work = 0, len(updates) * conditions.windows.count(len(track)) * (1 + guided)

    def on_windows(count: int) -> None:
        nonlocal done
        done += count
        progress(done / work)

    def denoiser(conditioned: bool) -> Denoiser:
        def network(noisy: np.ndarray, frames: np.ndarray, step: int) -> np.ndarray:
            middles = frames[:, frames.shape[1] // 2]
            inputs = {
                "noisy": noisy,
                "conditions": track[frames].astype(np.float32, copy=False),
                "step": np.full(len(noisy), step, np.int32),
                "style": np.full(len(noisy), (style + 1) * conditioned, np.int32),
                "emotion": (conditions.emotion[middles].astype(np.int32) + 1) * conditioned,
            }
            clean = model.run(DENOISER, inputs)
            if clean.shape != noisy.shape or not np.isfinite(clean).all():
                raise model.file.damaged("its network does not return poses")
            return clean

        return Windowed(network, conditions.windows, on_windows)

    denoise = (
        Guided(denoiser(True), denoiser(False), sampler.guidance) if guided else denoiser(True)
    )
    if pins:
        frames = pins.frames + MARGIN
        if not (0 <= frames[0] <= frames[-1] < conditions.line.stop + MARGIN):
            raise InputError("A pinned frame lies more than a second outside the speech")
        denoise = Pinned(denoise, frames, (manifest.pose.encode(pins.poses) - mean) / std)

    def noise(shape: tuple[int, ...]) -> np.ndarray:
        drawn = random.standard_normal(shape, np.float32)
        drawn *= sampler.temperature
        return drawn

    vectors = sample(denoise, updates, (len(track), width), noise)
    vectors *= std
    vectors += mean
    return vectors


def clean_up(
    vectors: np.ndarray,
    model: Model,
    conditions: Conditions,
    pins: Pins | None,
    stay_in_place: bool,
) -> Motion:
    layout = model.manifest.pose
    motion = layout.decode(blur(vectors[: conditions.line.stop + MARGIN], _SMOOTHING))
    if conditions.posture:
        cleanup.lean(motion, conditions.posture)
    cleanup.keep_hands_out(motion)
    if layout.body == "whole" and stay_in_place:
        cleanup.hold_the_spot(motion)
    if layout.body != "whole" or stay_in_place:
        cleanup.plant_feet(motion)
    if pins:
        cleanup.meet_pins(motion, Pins(pins.frames + MARGIN, pins.poses), REACH)
    return motion[conditions.line]
