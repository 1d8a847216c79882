import numpy as np
import pytest

import mdt_a2g
from mdt_a2g import InputError
from mdt_a2g.motion.pose_vectors import PoseLayout
from mdt_a2g.motion.rotations import about, yaw
from mdt_a2g.motion.skeleton import FINGERS, INDEX, both
from mdt_a2g.pipeline import idle
from mdt_a2g.training.data.prepare import prepare
from mdt_a2g.training.data.shaping import talking_space
from mdt_a2g.training.data.standing import stand
from mdt_a2g.training.own_mocap import read_takes
from mdt_a2g.training.recipe import Data, Montage
from mdt_a2g.training.rehearsal import rehearse

BRIEF = [
    "--set",
    "data.montage.takes_per_style=1",
    "--set",
    "training.steps=3",
    "--set",
    "training.batch=2",
]


@pytest.fixture
def takes(motion, tmp_path):
    motion.save(tmp_path / "takes" / "Zoë" / "one.bvh")
    (tmp_path / "takes" / "Zoë" / "cut short.bvh").write_text("HIERARCHY")
    return tmp_path / "takes"


def test_fine_tuning_adds_a_style_and_keeps_the_rest(takes, script, speech, motion, tmp_path):
    assert "cut short.bvh is not a valid BVH" in script(
        "from_mocap", takes, "-o", tmp_path / "a.a2g", *BRIEF
    )
    ours, theirs = mdt_a2g.load_model().manifest, mdt_a2g.load_model(tmp_path / "a.a2g").manifest
    assert (theirs.styles[0].name, theirs.styles[1:]) == ("Zoë", ours.styles)
    assert (theirs.gestures, theirs.licence) == (ours.gestures, ours.licence)
    again = mdt_a2g.generate(speech, style="Natural", model=tmp_path / "a.a2g")
    assert np.abs(again.world(both("Hand"))[1] - motion.world(both("Hand"))[1]).mean() < 0.01
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.a2g", "takes"]


def test_a_model_from_scratch_owes_nothing_to_ours(takes, script, speech, motion, tmp_path):
    fingerless = motion.copy()
    fingerless.rotations[:, FINGERS] = np.eye(3)
    fingerless.save(takes / "Zoë" / "one.bvh")
    script("from_mocap", takes, "-o", tmp_path / "a.a2g", "--from-scratch", *BRIEF)
    model = mdt_a2g.load_model(tmp_path / "a.a2g")
    assert (model.manifest.credits, model.manifest.licence[:5]) == ("your own takes", "Yours")
    assert len(mdt_a2g.generate(speech, style="Zoë", model=model)) == speech.frames


def test_a_deep_bow_does_not_turn_the_head_round():
    take = mdt_a2g.Motion.rest(300)
    take.rotations[100:130, INDEX["Head"]] = about("X", 1.8) @ about(
        "Y", np.linspace(0.2, -0.2, 30)
    )
    assert stand(take).world([INDEX["Head"]])[0][-1, 0, 2, 2] > 0.99


def test_too_little_motion_is_refused(motion, tmp_path):
    with pytest.raises(InputError, match="no BVH take"):
        read_takes(tmp_path)
    motion[:60].save(tmp_path / "Brief" / "one.bvh")
    with pytest.raises(InputError, match="Brief needs at least 10 s"):
        read_takes(tmp_path)


def test_a_held_out_take_has_no_part_in_the_montage(motion, tmp_path):
    data = Data(PoseLayout("standing", 2), "none", ["elsewhere/secret"], montage=Montage(1))
    made = []
    for secret in (motion[::-1], motion.mirrored()):
        motion.save(tmp_path / "corpus/a/known.bvh")
        secret.save(tmp_path / "corpus/a/secret.bvh")
        index = prepare(tmp_path / "corpus", data, tmp_path / "prepared", 1)
        made.append(next((tmp_path / "prepared").rglob("*.f16")).read_bytes())
    assert made[0] == made[1]
    assert [take.name for take in index.takes if take.split == "test"] == ["a/secret"]


def test_a_take_of_one_frame_is_skipped(root, capsys):
    takes, _ = read_takes(root / "tests/faults/bvh/takes")
    assert list(takes) == ["Calm/talk.bvh"]
    assert "t_pose.bvh is shorter than a second" in capsys.readouterr().out


def test_a_model_rehearses_without_what_the_rules_add():
    takes, montage = rehearse(mdt_a2g.load_model())
    talk = takes[montage.styles["Natural"].takes[0]]
    # The rules turn the body by up to 11 degrees, and shift its weight by 4 cm.
    assert np.degrees(yaw(talk.rotations[:, 0])).std() < 2.5
    assert talk.root[:, 0].std() < 0.015


def test_an_upper_body_does_not_stoop_without_its_tilted_pelvis(motion):
    tilted = motion.copy()
    tilted.rotations[:, 0] = tilted.rotations[:, 0] @ about("X", -0.35)
    tilted.rotations[:, 1] = about("X", 0.35) @ tilted.rotations[:, 1]
    layout = PoseLayout("upper")
    uprights = [
        m.world([INDEX["Spine3"]])[0][:, 0, 1, 1]
        for m in (motion, layout.decode(layout.encode(tilted)))
    ]
    np.testing.assert_allclose(*uprights, atol=1e-4)


def test_a_style_gestures_as_low_as_a_speaker_who_seldom_raises_the_hands(motion):
    seldom = mdt_a2g.Motion.join([idle(4 * len(motion) / 30), motion])
    assert talking_space([seldom]).centre[1] < talking_space([motion]).centre[1] - 0.08
