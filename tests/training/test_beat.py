import json
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from mdt_a2g import InputError, Motion
from mdt_a2g.motion.bvh import read_bvh, write_bvh
from mdt_a2g.motion.rotations import angle_between, unit
from mdt_a2g.motion.skeleton import both
from mdt_a2g.training.data.beat import Recording, find_recordings
from mdt_a2g.training.data.splits import official_split, paper_split


def test_120_fps_under_a_header_that_says_24(sample, motion, tmp_path):
    motion[np.arange(len(motion)).repeat(4)].save(path := tmp_path / "1_wayne_0_1_1.bvh")
    write_bvh(replace(read_bvh(path), fps=24), path)
    shutil.copy(sample, path.with_suffix(".wav"))
    (recording,) = find_recordings(tmp_path)
    assert angle_between(recording.motion().rotations, motion.rotations).max() < 1e-3


def test_motion_that_cannot_belong_to_its_audio_is_refused(sample, motion, tmp_path):
    motion[:40].save(tmp_path / "take.bvh")
    shutil.copy(sample, tmp_path / "take.wav")
    with pytest.raises(InputError, match="motion lasts 1 s and its audio 19 s"):
        find_recordings(tmp_path)[0].motion()


def test_emotions_come_from_the_file_or_else_the_number(tmp_path):
    (tmp_path / "a.csv").write_text("00_netural,0,5,5,0\n06_fear,5,60,55,6\n")
    assert Recording("1/1_wayne_0_1_1", {".csv": tmp_path / "a.csv"}).emotion() == "afraid"
    names = ["0_64_64", "0_65_a", "0_86_86", "0_118_118", "1_70_70"]
    emotions = [Recording(f"1_wayne_{name}", {}).emotion() for name in names]
    assert emotions == ["neutral", "happy", "sad", "disgusted", "neutral"]


def test_the_papers_split_is_an_hour_a_speaker_by_take():
    seconds = {f"{who}_0_{n}_{n}": 60.0 for who in ("1_wayne", "2_scott") for n in range(118)}
    seconds |= {f"1_wayne_1_{n}_{n}": 600.0 for n in range(12)}
    split = paper_split([Recording(name, {}) for name in seconds], seconds)
    for speaker in "12":
        totals = Counter()
        for name, part in split.items():
            totals[part] += seconds[name] * name.startswith(speaker)
        assert [totals[p] for p in ("train", "validation", "test")] == pytest.approx(
            [2520, 360, 720], abs=61
        )


def test_the_official_split(shared_data):
    rules = json.loads(
        (shared_data / "samples" / "beat_speakers_and_official_split.json").read_text()
    )
    for speakers, parts in rules["split_rule_english"].items():
        for part, takes in parts.items():
            for speaker in speakers.split(", "):
                found = {official_split(Recording(f"{speaker}_name_{take}", {})) for take in takes}
                assert found == {part.replace("val", "validation")}


def test_beat2_agrees_with_the_same_take_as_bvh(shared_data):
    ours = Recording("take", {".npz": shared_data / "samples" / "2_scott_0_3_3.npz"}).motion()
    theirs = Motion.load(shared_data / "corpus" / "2" / "2_scott_0_3_3.bvh")
    arms = [
        unit(np.diff(m.world(both("Arm", "ForeArm", "Hand"))[1], axis=1))[:, [0, 1, 3, 4]]
        for m in (ours, theirs)
    ]
    assert len(ours) == len(theirs)
    assert np.degrees(np.arccos((arms[0] * arms[1]).sum(-1).clip(-1, 1))).mean() < 15


def test_beats_own_odd_files(shared_data):
    files = {".bvh": shared_data / "samples" / "2_scott_0_1_1.upper47_15fps.bvh"}
    files |= {
        ".wav": shared_data / "corpus/2/2_scott_0_1_1.wav",
        ".txt": shared_data / "corpus/2/2_scott_0_1_1.txt",
    }
    recording = Recording("take", files)
    assert len(recording.motion()) / 30 == pytest.approx(63.8, abs=0.1)
    assert recording.semantic_scores(200)[[0, 100]].tolist() == [0.1, 0.7]
