import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdt_a2g.errors import InputError
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.bvh import read_bvh
from mdt_a2g.motion.clip import Motion
from mdt_a2g.motion.rotations import about, from_rotation_vectors


@pytest.fixture
def motion():
    random = np.random.default_rng(0)
    turns = random.normal(size=(12, 75, 3)).astype(np.float32)
    return Motion(from_rotation_vectors(turns), random.normal(size=(12, 3)).astype(np.float32))


@pytest.fixture
def saved(motion, tmp_path):
    motion.save(tmp_path / "take.bvh")
    return tmp_path / "take.bvh"


def test_bvh_round_trip(motion, saved):
    again = Motion.load(saved)
    np.testing.assert_allclose(again.rotations, motion.rotations, atol=1e-4)
    np.testing.assert_allclose(again.root, motion.root, atol=1e-4)


def test_the_skeleton_is_beats(shared_data):
    beat = read_bvh(shared_data / "samples" / "10_kieks_0_96_96.bvh")
    assert (beat.names, beat.parents) == (skeleton.NAMES, skeleton.PARENTS)


def test_the_rest_pose_stands_on_the_floor():
    assert Motion.rest(1).world()[1][..., 1].min() == pytest.approx(0, abs=1e-6)


def test_mirroring_mirrors_every_joint(motion):
    expected = motion.world()[1][:, skeleton.OPPOSITE] * (-1, 1, 1)
    np.testing.assert_allclose(motion.mirrored().world()[1], expected, atol=1e-5)


def test_poses_between_frames_are_interpolated():
    motion = Motion.rest(2)
    motion.rotations[1] = about("Y", 0.2)
    np.testing.assert_allclose(motion.at([1 / 60]).rotations[0, 5], about("Y", 0.1), atol=1e-6)


def test_rows_are_counted_and_a_cut_row_is_dropped(saved):
    saved.write_text(saved.read_text().replace("Frames: 12", "Frames: 900")[:-200])
    assert len(Motion.load(saved)) == 11


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Frame Time:", "", "no frames"),
        ("Xrotation", "Wiggle", "unknown channel"),
        ("}\nMOTION", "MOTION", "one whole skeleton"),
        ("0.03333333", "0", "impossible numbers"),
        ("JOINT Spine3", "JOINT Chest", "BEAT's 75 joints"),
    ],
)
def test_damage_is_named(saved, old, new, cause):
    saved.write_text(saved.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        Motion.load(saved)


@given(
    st.integers(0, 22_000),
    st.integers(0, 40),
    st.text() | st.sampled_from(["}", "{", " 1e99 ", "End Site"]),
)
def test_any_damage_is_read_or_refused(tmp_path_factory, at, cut, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.bvh"
    Motion.rest(2).save(path)
    text = path.read_text()
    at %= len(text)
    path.write_bytes((text[:at] + junk + text[at + cut :]).encode(errors="replace"))
    with contextlib.suppress(InputError):
        assert np.isfinite(Motion.load(path).rotations).all()
