"""The paper's recipe from corpus to tables, at a size that runs in seconds."""

import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import mdt_a2g
from mdt_a2g import InputError
from mdt_a2g.model import encoders
from mdt_a2g.runtime.model_file import SPEECH_ENCODER
from mdt_a2g.speech import features
from mdt_a2g.training.checkpoints import FILE_NAME, best_checkpoint, read_checkpoint
from mdt_a2g.training.data.prepare import prepare
from mdt_a2g.training.data.prepared import read_index
from mdt_a2g.training.objective import Objective
from mdt_a2g.training.packaging import export
from mdt_a2g.training.recipe import SpeechFeatures, read_recipe
from mdt_a2g.training.trainer import Trainer


@pytest.fixture(scope="session")
def recipe(root, pretrained, tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "small.toml"
    path.write_text(f"""
        base = '{root / "training/recipes/paper-xs.toml"}'
        data.split = "official"
        data.speech.encoder = '{pretrained / "wavlm"}'
        data.speech.word_vectors = '{pretrained / "words.bin"}'
        network = {{ window = 60, width = 32, feed_forward = 32, encoder_blocks = 1 }}
        training = {{ steps = 120, batch = 4, learning_rate = 3e-3, checkpoint_every = 5 }}
    """)
    return path


@pytest.fixture(scope="session")
def prepared(corpus, recipe, script, tmp_path_factory):
    flawed = shutil.copytree(corpus, tmp_path_factory.mktemp("flawed") / "corpus")
    for suffix in (".bvh", ".wav", ".TextGrid"):
        for name in ("0_20_20", "0_21_21", "2_1_1"):
            shutil.copy(flawed / f"2/2_scott_0_9_9{suffix}", flawed / f"2/2_scott_{name}{suffix}")
    (flawed / "2/2_scott_0_20_20.TextGrid").unlink()
    (flawed / "2/2_scott_0_21_21.bvh").write_text("HIERARCHY")
    printed = script("prepare", flawed, "-o", flawed.with_name("prepared"), "--recipe", recipe)
    assert "Skipped 2/2_scott_0_20_20: it has no TextGrid" in printed
    return flawed.with_name("prepared")


@pytest.fixture(scope="session")
def run(prepared, recipe, script, tmp_path_factory):
    script("train", prepared, "-o", folder := tmp_path_factory.mktemp("run"), "--recipe", recipe)
    return folder


@pytest.fixture(scope="session")
def model(run):
    export(read_checkpoint(run), run / "small.a2g")
    return run / "small.a2g"


def test_prepare_lists_what_it_skips_and_resumes(prepared, recipe):
    index = read_index(prepared)
    assert sorted(take.split for take in index.takes) == [
        "test",
        "train",
        "train",
        "train",
        "validation",
    ]
    assert index.conditions == {"audio": 40 + 64 + 4 + 32 + 1, "text": 8 + 1}
    assert "not a valid BVH" in index.skipped["2/2_scott_0_21_21"]
    assert "not in English" in index.skipped["2/2_scott_2_1_1"]
    written = {path: path.stat().st_mtime_ns for path in prepared.rglob("*.f16")}
    assert prepare(prepared.with_name("corpus"), read_recipe(recipe).data, prepared, 1) == index
    assert written == {path: path.stat().st_mtime_ns for path in written}


def test_a_killed_run_resumes_to_the_same_weights(root, prepared, recipe, run, script, tmp_path):
    arguments = [prepared, "-o", tmp_path, "--recipe", recipe]
    with subprocess.Popen([sys.executable, root / "training/train.py", *arguments]) as doomed:
        while not (tmp_path / FILE_NAME).exists() and doomed.poll() is None:
            time.sleep(0.01)
        doomed.kill()
    assert read_checkpoint(tmp_path).run.step < 120
    script("train", *arguments)
    torch.testing.assert_close(
        read_checkpoint(tmp_path).groups, read_checkpoint(run).groups, rtol=0, atol=0
    )
    assert list(run.glob("curves/events.*"))


def test_two_processes_with_accumulation(prepared, recipe, script, tmp_path):
    launcher = [
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    changes = ["--set", "training.steps=5", "--set", "training.accumulation=2"]
    script("train", prepared, "-o", tmp_path, "--recipe", recipe, *changes, launcher=launcher)
    assert read_checkpoint(tmp_path).run.step == 5


@pytest.mark.parametrize(
    "ablation",
    [
        "training.passes='full'",
        "training.passes='masked'",
        "network.side_blocks=0",
        "network.fusion_block=0",
    ],
)
def test_the_ablations_learn(prepared, recipe, ablation, tmp_path):
    losses = torch.stack(list(Trainer(read_recipe(recipe, [ablation]), prepared, tmp_path).steps()))
    assert losses[-20:].mean() < 0.85 * losses[:20].mean()


def test_another_recipe_does_not_take_over_a_run(prepared, recipe, run):
    with pytest.raises(InputError, match="another recipe"):
        Trainer(read_recipe(recipe, ["network.width=64"]), prepared, run)
    with pytest.raises(InputError, match="unknown field `stepz`"):
        read_recipe(recipe, ["training.stepz=1"])


def test_a_diverged_run_writes_no_checkpoint(prepared, recipe, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        Trainer(read_recipe(recipe, ["training.learning_rate=inf"]), prepared, tmp_path).train()
    assert not (tmp_path / FILE_NAME).exists()


def test_a_pickle_is_not_a_checkpoint(tmp_path):
    torch.save({"network": torch.zeros(1)}, tmp_path / FILE_NAME)
    with pytest.raises(InputError, match="no usable checkpoint"):
        read_checkpoint(tmp_path)


def test_the_model_file_hears_what_training_heard(model, pretrained, speech):
    loaded = mdt_a2g.load_model(model, "cpu")
    by_onnx = features.encoded(
        speech, lambda samples: loaded.run(SPEECH_ENCODER, {"samples": samples})
    )
    by_torch = features.encoded(speech, encoders.speech_encoder(str(pretrained / "wavlm")))
    np.testing.assert_allclose(by_onnx, by_torch, atol=0.03)
    assert np.any(loaded.word_table["welcome"])
    assert [style.name for style in loaded.manifest.styles] == ["wayne", "scott"]
    assert loaded.manifest.emotions == ["neutral", "happy"]


def test_a_paper_model_runs_in_blender_with_no_torch(model, blender):
    blender("paper_model.PaperModel.test_it_is_offered_and_run", A2G_MODEL=str(model))


def test_evaluate_prints_the_tables(prepared, run, script, tmp_path):
    script(
        "autoencoder",
        prepared,
        "-o",
        tmp_path / "fgd.safetensors",
        "--steps=5",
        "--batch=4",
        "--code=8",
    )
    table = script(
        "evaluate", prepared, run, "--autoencoder", tmp_path / "fgd.safetensors", "--samplers"
    )
    rows = {
        cells[0]: cells[1:] for cells in (line[2:-2].split(" | ") for line in table.splitlines())
    }
    assert rows["Method"][1:5] == ["FGD", "Diversity", "SRGR", "BeatAlign"]
    assert "-" not in rows["MDT-A2G-XS, 1:20, scale 1.0005"]
    assert {"Ground truth", "Real against real", "Metronome"} < rows.keys()


def test_word_tables_are_capped_and_alike_in_both_formats(pretrained):
    binary, text = (
        encoders.word_vectors(SpeechFeatures("", str(pretrained / name), vocabulary=5), ["zebra"])
        for name in ("words.bin", "words.vec")
    )
    assert (len(binary), next(iter(binary))) == (5, "zebra")
    np.testing.assert_equal(binary, text)


def test_a_real_encoder_loads_and_exports(pretrained, speech):
    from mdt_a2g.runtime.sessions import Session

    settings = SpeechFeatures("facebook/wav2vec2-base-960h", str(pretrained / "words.vec"))
    try:
        encoder = encoders.speech_encoder(settings.encoder)
    except InputError:
        pytest.skip("wav2vec 2.0 cannot be downloaded")
    exported = Session(encoders.packaged(settings, [])[SPEECH_ENCODER], on_gpu=False)
    start = mdt_a2g.Speech(speech.samples[:60_000])
    by_onnx = features.encoded(start, lambda samples: exported.run({"samples": samples}))
    assert by_onnx.shape == (start.frames, 768)
    assert np.corrcoef(by_onnx.ravel(), features.encoded(start, encoder).ravel())[0, 1] > 0.999


def test_the_best_checkpoint_is_kept(run):
    best, last = best_checkpoint(run).run, read_checkpoint(run).run
    assert best.best_loss == last.best_loss > 0
    assert (run / "best" / FILE_NAME).exists()


def test_a_batch_need_not_divide_among_its_shares(prepared, recipe, tmp_path):
    changes = ["training.batch=5", "training.accumulation=2", "training.steps=1"]
    assert len(list(Trainer(read_recipe(recipe, changes), prepared, tmp_path).steps())) == 1


def test_training_centres_the_root_and_drops_the_text(prepared, recipe, tmp_path):
    trainer = Trainer(read_recipe(recipe, ["training.text_dropout=0.5"]), prepared, tmp_path)
    objective = Objective(trainer.network, trainer.run.recipe, trainer.run.index)
    seen = {}
    trainer.network.register_forward_pre_hook(
        lambda _, inputs: seen.update(text=inputs[1][..., -9:])
    )
    objective.loss = lambda predicted, clean, weights: seen.setdefault("clean", clean).sum()
    objective(next(trainer.crops.batches([[0]], 40, torch.device("cpu"))))
    assert 8 < (seen["text"] == 0).flatten(1).all(1).sum() < 32
    assert seen["clean"][..., [-3, -1]].mean(1).abs().max() < 1e-4


def test_a_model_that_hears_the_speech_goes_through_a_plan_too(model, speech, words):
    transcript = mdt_a2g.Transcript.from_text(words)
    options = {"model": model, "sampler": mdt_a2g.Sampler(steps=2)}
    plan = mdt_a2g.plan(speech, transcript, **options)
    assert {"wave", "shrug"} <= {gesture.name for gesture in plan.gestures}
    np.testing.assert_array_equal(
        mdt_a2g.generate(
            speech, plan=mdt_a2g.Plan.from_json(plan.to_json()), model=model
        ).rotations,
        mdt_a2g.generate(speech, transcript, **options).rotations,
    )
