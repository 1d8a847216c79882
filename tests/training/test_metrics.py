import numpy as np
import pytest

from mdt_a2g import Motion
from mdt_a2g.motion.rotations import about
from mdt_a2g.motion.skeleton import INDEX
from mdt_a2g.training.evaluation import metrics

CODES = np.random.default_rng(0).normal(size=(4000, 6))


def test_fgd():
    assert metrics.frechet_distance(CODES, CODES) == pytest.approx(0, abs=1e-9)
    assert metrics.frechet_distance(CODES, CODES + 2) == pytest.approx(6 * 2**2)
    centred = CODES - CODES.mean(0)
    assert metrics.frechet_distance(centred, 3 * centred) == pytest.approx(
        4 * np.cov(CODES.T).trace()
    )
    assert metrics.frechet_distance(CODES[:3], CODES[:3]) == pytest.approx(0, abs=1e-9)


def test_diversity():
    assert metrics.diversity(np.ones((9, 4))) == 0
    assert metrics.diversity(np.eye(9)) == 2
    assert metrics.diversity(CODES) == pytest.approx(6 * 2 / np.sqrt(np.pi), rel=0.05)


def test_srgr():
    real, made = Motion.rest(4), Motion.rest(4)
    made.rotations[:, 1] = about("X", np.radians([3, 3, 5, 5]))
    assert metrics.srgr(real, real, np.full(4, 0.165), [1, 2]) == pytest.approx(1)
    assert metrics.srgr(real, made, np.array([0, 0, 0.33, 0.33]), [1, 2]) == pytest.approx(0.5)


def test_beat_align_and_why_a_metronome_scores_well():
    assert metrics.beat_align(np.array([1, 2.3]), np.array([1, 2])) == pytest.approx(
        (1 + np.exp(-0.5)) / 2
    )
    anywhere = np.random.default_rng(0).uniform(0, 600, 9000)
    assert metrics.beat_align(anywhere, np.arange(0, 601, 0.5)) == pytest.approx(0.895, abs=0.003)


def test_motion_beats_are_where_the_forearm_turns_back():
    motion = Motion.rest(90)
    motion.rotations[:, INDEX["RightForeArm"]] = about(
        "Y", np.cos(np.pi * (np.arange(90) - 0.4) / 30)
    )
    np.testing.assert_allclose(metrics.motion_beats(motion)[-2:], [1, 2], atol=0.02)


def test_sync_tells_a_match_from_chance():
    voice, other = np.random.default_rng(0).random((2, 3000))
    assert (
        metrics.sync_score(np.roll(voice, -3), voice)
        > 10
        > 3
        > abs(metrics.sync_score(other, voice))
    )


def test_jerk_and_foot_slide():
    motion = Motion.rest(9)
    motion.root[:, 0] = np.arange(9) * 0.01
    np.testing.assert_allclose(metrics.foot_slides(motion), 30, rtol=1e-3)
    assert metrics.jerks(motion).max() < 0.1
    motion.rotations[4:, INDEX["LeftForeArm"]] = about("Y", 0.01)  # a step of 2.14 mm at one wrist
    assert metrics.jerks(motion).max() == pytest.approx(2 * 0.00214 * 30**3 / 2, rel=0.01)
