import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

import mdt_a2g

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("fuzz", deadline=None, max_examples=5000)
settings.load_profile("seeded")
os.environ["MDT_A2G_GESTURES"] = os.devnull  # not the developer's own


@pytest.fixture(scope="session")
def shared_data():
    """Third-party recordings and rigs, which a plain clone does not have."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the third-party test data is absent")
    return folder


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def sample(root):
    return root / "tests" / "hello.wav"


@pytest.fixture(scope="session")
def speech(sample):
    return mdt_a2g.Speech.load(sample)


@pytest.fixture(scope="session")
def words(sample):
    return sample.with_suffix(".txt").read_text()


@pytest.fixture(scope="session")
def motion(speech):
    return mdt_a2g.generate(speech, device="cpu")


@pytest.fixture(scope="session")
def addon_zip(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, root / "build_addon.py", "--output", folder], check=True)
    return next(folder.glob("*.zip"))


@pytest.fixture(scope="session", params=["4.5", "5.2"])
def blender(request, root, tmp_path_factory):
    """Runs a test of addon/inside on the real zip, in an environment that has only bpy."""
    python = shutil.which(
        "python",
        path=root / f".envs/bpy-{request.param}" / ("Scripts" if os.name == "nt" else "bin"),
    )
    if python is None:
        pytest.skip(f"check.py has not installed bpy {request.param}")
    runner = [
        python,
        "-B",
        root / "tests/addon/inside/run.py",
        request.getfixturevalue("addon_zip"),
    ]
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    clean["BLENDER_USER_RESOURCES"] = str(tmp_path_factory.mktemp("blender"))

    report = tmp_path_factory.mktemp("reports") / "outcomes.json"

    @cache
    def run_module(module, **variables):
        report.unlink(missing_ok=True)
        options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 600}
        done = subprocess.run([*runner, module, report], env=clean | variables, **options)
        return json.loads(report.read_text()) if report.exists() else {}, done.stderr[-6000:]

    def run(test, **variables):
        """`test` is module.Class.method. Its module runs once, for all its tests."""
        outcomes, log = run_module(test.partition(".")[0], **variables)
        outcome, why = outcomes.get(test, ("failed", log))
        if outcome == "skipped":
            pytest.skip(why)
        assert outcome == "passed", why

    return run
