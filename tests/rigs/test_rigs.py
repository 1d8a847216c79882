from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mdt_a2g import InputError, Motion
from mdt_a2g.motion import skeleton
from mdt_a2g.motion.bvh import read_bvh, write_bvh
from mdt_a2g.motion.rotations import about, angle_between, from_rotation_vectors, rotate, unit
from mdt_a2g.motion.skeleton import INDEX, NAMES, PARENTS, both
from mdt_a2g.rigs import roles
from mdt_a2g.rigs.anatomy import Anatomy
from mdt_a2g.rigs.bone_map import BoneMap, find_bones
from mdt_a2g.rigs.capture import capture
from mdt_a2g.rigs.controls import Controls
from mdt_a2g.rigs.families import families
from mdt_a2g.rigs.mocap import import_take
from mdt_a2g.rigs.retarget import retarget
from mdt_a2g.rigs.rig import Bone, Rig

LIMBS = [
    (side + a, side + b)
    for side in skeleton.SIDES
    for a, b in (("Arm", "ForeArm"), ("ForeArm", "Hand"))
]


def humanoid(seed=0, droop=0.0, elbow=0.0, arm=1.0, leg=1.0, size=1.0, facing=0.0, without=()):
    """Z up, with random bone rolls, and with bones that are named after the joints."""
    pose, offsets, sides = Motion.rest(1), skeleton.OFFSETS.copy(), np.array([1, -1])
    pose.rotations[:, both("Arm")] = about("Z", droop * sides)
    pose.rotations[:, both("ForeArm")] = about("Y", elbow * sides)
    offsets[both("ForeArm", "Hand")] *= arm
    offsets[both("Leg", "Foot")] *= leg
    turns, heads = pose.world()[0][0], np.zeros((75, 3))
    for joint in range(1, 75):
        heads[joint] = heads[PARENTS[joint]] + turns[PARENTS[joint]] @ offsets[joint]
    heads = size * heads @ (about("Z", facing) @ about("X", np.pi / 2)).T
    rolls = from_rotation_vectors(np.random.default_rng(seed).normal(size=(75, 3)))
    names = [name for name in NAMES if not any(part in name for part in without)]
    bones = {}
    for name in names:
        parent = next((above for above in roles.lineage(name) if above in names), None)
        bones[name] = Bone(name, parent, heads[INDEX[name]], heads[INDEX[name]], rolls[INDEX[name]])
    return Rig(bones, np.array([0, 0, 1.0]))


def renamed(rig, names):
    bones = (replace(b, name=names[b.name], parent=names.get(b.parent)) for b in rig.bones.values())
    return Rig({bone.name: bone for bone in bones}, rig.up)


def played(rig, poses, frames):
    """Heads by bone, worked out from the keys as Blender would."""
    turns, heads = {None: np.eye(3)}, {}
    for name, bone in rig.bones.items():
        rotation, location = poses.get(name, (np.eye(3), np.zeros((frames, 3))))
        offset = bone.head - (rig.bones[bone.parent].head if bone.parent else 0)
        heads[name] = heads.get(bone.parent, 0) + rotate(
            turns[bone.parent], offset + location @ bone.axes.T
        )
        turns[name] = turns[bone.parent] @ bone.axes @ rotation @ bone.axes.T
    return heads


def degrees(a, b):
    return np.degrees(np.arccos((unit(a) * unit(b)).sum(-1).clip(-1, 1)))


RIGS = st.builds(
    humanoid,
    seed=st.integers(0, 99),
    droop=st.floats(0, 1),
    elbow=st.floats(0, 0.75),
    arm=st.floats(0.9, 1.3),
    leg=st.floats(0.6, 1.4),
    size=st.sampled_from([0.012, 1, 220]),
    facing=st.floats(-3.2, 3.2),
    without=st.sets(st.sampled_from(["Spine1", "Spine2", "Neck", "Shoulder", "Pinky", "ForeFoot"])),
)


@given(RIGS)
def test_any_humanoid_is_found_by_shape_and_follows_the_source(motion, rig):
    motion = motion[::12]
    anonymous = {name: f"Bone.{number:03}" for number, name in enumerate(rig.bones)}
    found = find_bones(renamed(rig, anonymous))
    assert {r: found.bones.get(r) for r in roles.REQUIRED[2:]} == {
        r: anonymous[r] for r in roles.REQUIRED[2:]
    }

    anatomy = Anatomy(rig, find_bones(rig).bones)
    heads = played(rig, Controls(anatomy, roles.PARTS).poses(motion, {}), len(motion))
    source = motion.world()[1] @ anatomy.axes
    for start, end in LIMBS:
        errors = degrees(heads[end] - heads[start], source[:, INDEX[end]] - source[:, INDEX[start]])
        assert np.median(errors) < 5
    assert np.ptp(heads["LeftFoot"], axis=0).max() < 1e-3 * anatomy.scale


def test_capture_undoes_retargeting(motion):
    rig = humanoid(droop=0.8, elbow=0.5, size=100, facing=2)
    anatomy = Anatomy(rig, find_bones(rig).bones)
    back = capture(anatomy, retarget(motion, anatomy, list(anatomy.bones), {}))
    ends = [INDEX["Head"], *both("Hand", "HandIndex2", "HandThumb2", "Foot")]
    assert np.degrees(angle_between(back.world(ends)[0], motion.world(ends)[0])).mean() < 1
    assert np.abs(back.world(ends)[1] - motion.world(ends)[1]).mean() < 0.005


def test_hands_stay_out_of_a_stout_trunk(motion):
    rig, around = humanoid(arm=0.75), np.linspace(0, 2 * np.pi, 40)
    barrel = [
        (0.27 * np.cos(a), 0.24 * np.sin(a), z) for a in around for z in np.linspace(0, 0.45, 9)
    ]
    stout = replace(rig, skin={"Spine1": np.array(barrel)})

    def nearest(rig):
        heads = played(
            rig,
            Controls(Anatomy(rig, find_bones(rig).bones), roles.PARTS).poses(motion, {}),
            len(motion),
        )
        points = np.concatenate(
            [heads[name] - heads["Hips"] for name in roles.sided("Hand", "HandMiddle1")]
        )
        return np.percentile(
            np.hypot(points[:, 0] / 0.27, points[:, 1] / 0.24)[points[:, 2] < 0.4], 1
        )

    assert nearest(rig) < 0.85 < 0.97 < nearest(stout)


@pytest.mark.parametrize("name", families())
def test_each_family_is_told_from_the_others_under_any_prefix(name):
    family = families()[name]
    names = {"Hips": family.hips, "Head": family.head}
    names |= roles.share_out(roles.SPINE, family.spine[-4:]) | roles.share_out(
        roles.NECK, family.neck[:2]
    )
    for side, s in zip(skeleton.SIDES, family.sides, strict=True):
        limbs = ["Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"]
        names |= {
            side + j: bone.format(s=s)
            for j, bone in zip(limbs, family.arm + family.leg, strict=False)
        }
        for finger, f in zip(roles.FINGERS, family.fingers, strict=True):
            numbers = family.thumb if finger == "Thumb" and family.thumb else family.bones
            chain = (family.finger.format(s=s, f=f, n=n) for n in numbers)
            names |= zip(roles.finger(side, finger), chain, strict=False)
    names = {role: f"hero_01:{bone}" for role, bone in names.items()}
    rig = renamed(humanoid(), {joint: f"spare {n}" for n, joint in enumerate(NAMES)} | names)
    assert find_bones(rig) == BoneMap(family=name, bones=names)


def test_what_is_no_humanoid_is_refused():
    armless = humanoid(without=["Shoulder", "Arm", "Hand"])
    with pytest.raises(InputError, match=r"not a humanoid.*Right Upper Arm"):
        Anatomy(armless, find_bones(armless).bones)


def test_a_preset_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "map.json").write_text('{"format": 2, "family": "", "bones": {}}')
    with pytest.raises(InputError, match="not a bone map of this version"):
        BoneMap.load(tmp_path / "map.json")


def test_mocap_in_other_units_axes_and_rates_is_imported(motion, tmp_path):
    motion.save(tmp_path / "take.bvh")
    bvh, upright = read_bvh(tmp_path / "take.bvh"), about("X", np.pi / 2)
    bvh.rotations[:, 0] = upright @ bvh.rotations[:, 0]
    inches = {"offsets": bvh.offsets / 2.54, "root": bvh.root @ upright.T / 2.54 + 40}
    names = tuple(f"joint{n}" for n in range(75))
    write_bvh(replace(bvh, names=names, fps=60, **inches), tmp_path / "take.bvh")
    wrists = [
        m.world(both("Hand"))[1]
        for m in (import_take(tmp_path / "take.bvh"), motion[::2].grounded())
    ]
    assert np.linalg.norm(np.subtract(*wrists), axis=-1).max() < 0.02


def test_hips_under_a_floor_root_keep_their_travel(root):
    take = import_take(root / "tests/faults/bvh/hips_under_floor_root.bvh")
    assert np.linalg.norm(take.root[-1] - take.root[0]) == pytest.approx(0.08, abs=0.01)
