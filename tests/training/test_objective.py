"""The loss, on predictions whose error is known."""

from pathlib import Path

import pytest
import torch

from mdt_a2g.motion import skeleton
from mdt_a2g.training.checkpoints import Run
from mdt_a2g.training.data.batches import Crops
from mdt_a2g.training.data.prepared import read_index
from mdt_a2g.training.objective import Objective
from mdt_a2g.training.recipe import read_recipe

FILES = Path(__file__).parents[1] / "released" / "format_1"
INDEX = read_index(FILES / "prepared")
CLEAN = torch.zeros(2, 24, INDEX.data.pose.width)


def objective(*changes):
    recipe = read_recipe(FILES / "recipe.toml", [f"training.{change}" for change in changes])
    return Objective(Run(recipe, INDEX, 0).new_network(), recipe, INDEX)


@pytest.mark.parametrize(("error", "loss"), [(0, 0), (0.5, 0.125), (3, 2.5)])
def test_the_papers_loss_is_hubers(error, loss):
    assert objective().loss(CLEAN[None] + error, CLEAN, torch.ones(1)) == pytest.approx(loss)


def test_jitter_costs_more_than_an_offset_of_the_same_size():
    jitter = 0.3 * (-1) ** torch.arange(24)[:, None]
    loss = objective("velocity_weight=1").loss
    ones = torch.ones(1)
    assert loss(CLEAN[None] + jitter, CLEAN, ones) > 10 * loss(CLEAN[None] + 0.3, CLEAN, ones)


def test_an_error_that_moves_the_wrist_costs_more_than_one_in_a_finger():
    loss = objective("reach_weight=1").loss
    arm, finger = (
        loss(CLEAN[None] + torch.tensor(INDEX.data.pose.channels_of(joints)), CLEAN, torch.ones(1))
        for joints in (skeleton.both("Arm"), skeleton.both("HandIndex1"))
    )
    assert arm > 3 * finger


def test_fingers_that_were_not_captured_do_not_count():
    batch = next(
        Crops(FILES / "prepared", INDEX, "train", 24).batches([[0]], 2, torch.device("cpu"))
    )
    batch = batch._replace(has_fingers=torch.zeros(2, dtype=torch.bool))
    spoiled = batch.frames.clone()
    spoiled[..., : CLEAN.shape[-1]] += 9 * torch.tensor(
        INDEX.data.pose.channels_of(skeleton.FINGERS)
    )
    scorer, losses = objective(), []
    for frames in (batch.frames, spoiled):
        torch.manual_seed(0)
        losses.append(scorer(batch._replace(frames=frames)).item())
    assert losses[0] == pytest.approx(losses[1])
