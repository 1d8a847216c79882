"""A training run as one model file."""

from pathlib import Path

import msgspec
import numpy as np
import torch

from mdt_a2g.model.checkpoints import Checkpoint
from mdt_a2g.model.graphs import to_graph
from mdt_a2g.model.network import MaskedDiffusionTransformer
from mdt_a2g.runtime.manifest import FORMAT, Manifest
from mdt_a2g.runtime.model_file import DENOISER, write_model_file
from mdt_a2g.speech.moods import PRESETS


def export(checkpoint: Checkpoint, path: Path) -> None:
    recipe, index = checkpoint.run.recipe, checkpoint.run.index
    montage, speech = recipe.data.montage, recipe.data.speech
    manifest = Manifest(
        format=FORMAT,
        name=recipe.name,
        licence=recipe.licence,
        credits=recipe.credits,
        styles=index.styles,
        emotions=list(PRESETS) if montage else index.emotions,
        gestures=montage.known_gestures() if montage else [],
        pose=recipe.data.pose,
        conditions=index.conditions,
        mean=index.mean,
        std=index.std,
        window=recipe.network.window,
        schedule=recipe.schedule,
        sampler=recipe.sampler,
        network=msgspec.to_builtins(recipe.network),
    )
    members: dict[str, bytes | np.ndarray] = {DENOISER: _denoiser(checkpoint.averaged_network())}
    if speech:
        from mdt_a2g.model.encoders import packaged  # librosa is slow to import

        members |= packaged(speech, index.words)
    write_model_file(path, manifest, members)


def _denoiser(network: MaskedDiffusionTransformer) -> bytes:
    frames, inputs = (2, network.config.window), network.inputs
    examples = {
        "noisy": torch.zeros(*frames, inputs.pose),
        "conditions": torch.zeros(*frames, sum(inputs.conditions.values())),
    }
    # 32 bits, since WebGPU has no wider integers.
    examples |= {name: torch.zeros(2, dtype=torch.int32) for name in ("step", "style", "emotion")}
    return to_graph(network, examples, any_batch=True)
