import csv
import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
import soundfile

from mdt_a2g import InputError, Motion, Speech, Transcript


def run(*arguments, **options):
    command = [sys.executable, "-c", "from mdt_a2g.cli import main; main()", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def test_generate_leaves_nothing_behind_but_its_bvh(sample, speech, tmp_path):
    # ONNX Runtime's telemetry writes a device id under the home folder, unless CI is set.
    cleared = {
        k: v for k, v in os.environ.items() if not k.startswith(("CI", "GITHUB", "XDG", "ORT"))
    }
    options = {"env": cleared | {"HOME": str(tmp_path)}, "cwd": tmp_path}
    done = run(
        "generate",
        sample,
        "--transcript",
        sample.with_suffix(".txt"),
        "--device=cpu",
        "-o",
        "a.bvh",
        **options,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [path.name for path in tmp_path.rglob("*")] == ["a.bvh"]
    assert len(Motion.load(tmp_path / "a.bvh")) == speech.frames


def test_align_writes_a_textgrid(sample, tmp_path):
    run("align", sample, "--transcript", sample.with_suffix(".txt"), "-o", tmp_path / "a.TextGrid")
    assert Transcript.load(tmp_path / "a.TextGrid").passages[0].text == "hello,"


def test_bad_input_ends_with_one_line(sample, tmp_path):
    done = run("generate", sample, "--style", "Operatic", "-o", tmp_path / "a.bvh")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "no style 'Operatic'" in done.stderr
    assert not list(tmp_path.iterdir())


def write_mute_movie(path):
    with av.open(path, "w", "mp4") as movie:
        stream = movie.add_stream("mpeg4", 24, width=16, height=16)
        movie.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode()])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "Cannot read"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_bytes(b"not a sound" * 99), "damaged"),
        (lambda path: soundfile.write(path, np.zeros(9000), 8000), "is silent"),
        (lambda path: soundfile.write(path, np.ones(9), 8000), "shorter than"),
        (lambda path: soundfile.write(path, np.full(9000, np.nan), 8000, "FLOAT"), "damaged"),
        (lambda path: soundfile.write(path, np.ones(3 * 3600 * 100), 100), "limit of 2 hours"),
        (write_mute_movie, "no audio track"),
    ],
)
def test_bad_sound_is_named(make, cause, tmp_path):
    make(tmp_path / "line.wav")
    with pytest.raises(InputError, match=cause):
        Speech.load(tmp_path / "line.wav")


def test_a_folder_survives_a_bad_line_and_resumes(sample, tmp_path):
    lines, out = tmp_path / "mes répliques", tmp_path / "out"
    lines.mkdir()
    for name in ("one.wav", "two.WAV"):
        shutil.copy(sample, lines / name)
    (lines / "+bad.mp3").write_bytes(b"junk")

    def statuses(*options):
        done = run("generate", lines, "-o", out, *options)
        with (out / "report.csv").open(encoding="utf-8-sig") as report:
            return done.returncode, {row["output"]: row["status"] for row in csv.DictReader(report)}

    assert statuses() == (1, {"'+bad": "failed", "one": "done", "two": "done"})
    assert (out / "one.bvh").read_bytes() != (out / "two.bvh").read_bytes()
    (lines / "+bad.mp3").unlink()
    (lines / "two.txt").write_text("Hello, and welcome! Give me a voice and a few words.")
    assert statuses() == (0, {"one": "skipped", "two": "done"})
    assert statuses("--seed", "4") == (0, {"one": "done", "two": "done"})


def test_an_unwritable_folder_is_an_error(sample, tmp_path):
    (tmp_path / "file").touch()
    done = run("generate", sample, "-o", tmp_path / "file" / "a.bvh")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)


def test_a_plan_is_written_and_performed_with_its_own_options(sample, tmp_path):
    options = "--transcript", sample.with_suffix(".txt"), "--seed=3", "--energy=1.5", "--steps=2"
    plan, direct, planned = (tmp_path / name for name in ("plan.json", "a.bvh", "b.bvh"))
    run("plan", sample, *options, "-o", plan)
    run("generate", sample, *options, "-o", direct)
    assert run("generate", sample, "--plan", plan, "-o", planned).stderr == ""
    assert direct.read_bytes() == planned.read_bytes()
