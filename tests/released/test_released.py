"""What users stored with a release opens whole. The files in format_1 were written by 0.1.0.

They must never be rewritten. The .blend file is opened by addon/inside/released.py.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from mdt_a2g import generate, load_model
from mdt_a2g.rigs.bone_map import BoneMap
from mdt_a2g.training.checkpoints import read_checkpoint
from mdt_a2g.training.data.prepared import read_index, read_take
from mdt_a2g.training.packaging import export
from mdt_a2g.training.recipe import read_recipe
from mdt_a2g.training.trainer import Trainer

FILES = Path(__file__).with_name("format_1")
PREDICTED = [0.041366, 0.391725, 0.711375, -0.445513]  # by the release, from inputs of ones


def predicted(model):
    one = np.ones(1, np.int32)
    inputs = {"noisy": np.ones((1, 24, 279), "f"), "conditions": np.ones((1, 24, 9), "f")}
    labels = {"step": one, "style": one, "emotion": one}
    return model.run("denoiser.onnx", inputs | labels)[0, 0, :4]


def test_a_bone_map():
    bones = BoneMap.load(FILES / "bone_map.json").bones
    assert (len(bones), bones["LeftHandIndex2"], "Neck1" in bones) == (53, "LeftHandIndex2", False)


def test_a_model_file(speech):
    model = load_model(FILES / "tiny.a2g", "cpu")
    assert predicted(model) == pytest.approx(PREDICTED, abs=1e-4)
    assert [gesture.name for gesture in model.manifest.gestures] == ["salute"]
    motion = generate(speech, model=model)
    assert len(motion) == speech.frames


def test_a_checkpoint_exports_the_same_network(tmp_path):
    export(read_checkpoint(FILES / "run"), tmp_path / "again.a2g")
    assert predicted(load_model(tmp_path / "again.a2g", "cpu")) == pytest.approx(
        PREDICTED, abs=1e-4
    )


def test_a_run_resumes_on_its_prepared_corpus(tmp_path):
    index = read_index(FILES / "prepared")
    assert read_take(FILES / "prepared", index.takes[0]).shape == (60, 288)
    run = shutil.copytree(FILES / "run", tmp_path / "run")
    recipe = read_recipe(FILES / "recipe.toml", ["training.steps=22"])
    trainer = Trainer(recipe, FILES / "prepared", run)
    saved = read_checkpoint(run).groups["network"]
    assert all(torch.equal(saved[name], w) for name, w in trainer.network.state_dict().items())
    assert len(list(trainer.steps())) == 2
