import copy

import numpy as np
import pytest
import torch

from mdt_a2g.model.export import to_graph, weights_of
from mdt_a2g.model.network import CrossLocalAttention, Inputs, MaskedDiffusionTransformer
from mdt_a2g.runtime.sessions import Session
from mdt_a2g.training.recipe import Architecture, read_recipe

KEPT = torch.tensor([[7, 0, 3, 9], [1, 2, 3, 4]])


def small(**changes):
    torch.manual_seed(0)
    sizes = {
        "window": 24,
        "frames_per_token": 2,
        "width": 32,
        "feed_forward": 32,
        "encoder_blocks": 2,
    }
    config = Architecture(**sizes | {"fusion_block": 3, "attention_radius": 4} | changes)
    network = MaskedDiffusionTransformer(config, Inputs(5, {"audio": 3, "text": 2}, 2, 2)).eval()
    torch.nn.init.normal_(network.output[1].weight, std=0.2)
    return network


def test_masked_tokens_cannot_leak_through_the_encoder():
    network, x = small(), torch.randn(2, 12, 32, requires_grad=True)
    (network.encode(x, KEPT) * torch.randn(2, 12, 32)).sum().backward()
    assert [
        row.nonzero().ravel().tolist() for row in x.grad.abs().sum(-1)
    ] == KEPT.sort().values.tolist()


def test_keeping_every_token_in_any_order_is_the_full_pass():
    network, x = small(), torch.randn(2, 12, 32)
    shuffled = torch.stack([torch.randperm(12), torch.randperm(12)])
    torch.testing.assert_close(network.encode(x, shuffled), network.encode(x, None))


@pytest.mark.parametrize("shortcut", [True, False])
def test_the_shortcut_takes_kept_tokens_past_the_side_interpolator(shortcut):
    network = small(masked_shortcut=shortcut)
    network.encode(torch.randn(2, 12, 32), KEPT)[0, KEPT[0]].square().sum().backward()
    assert bool(network.side_interpolator[0].attention_out.weight.grad.any()) != shortcut


def test_cross_local_attention_sees_its_block_so_far_and_the_one_before():
    x = torch.randn(1, 60, 32, requires_grad=True)
    CrossLocalAttention(60, 15, 32)(x)[0, 34].sum().backward()
    assert x.grad[0].abs().sum(-1).nonzero().ravel().tolist() == list(range(15, 35))


@pytest.mark.parametrize("changes", [{}, {"components": 6, "fusion_residual": True}])
def test_onnx_agrees_with_torch(changes):
    network = small(**changes).half().float()
    labels = torch.tensor([[999, 0, 40], [0, 1, 2], [2, 0, 1]], dtype=torch.int32)
    inputs = {"noisy": torch.randn(3, 24, 5), "conditions": torch.randn(3, 24, 5)}
    inputs |= zip(("step", "style", "emotion"), labels, strict=True)
    graph = to_graph(
        small(**changes), {name: x[:2].clone() for name, x in inputs.items()}, any_batch=True
    )
    by_onnx = Session(graph, on_gpu=False).run({name: x.numpy() for name, x in inputs.items()})
    np.testing.assert_allclose(by_onnx, network(**inputs).detach(), atol=3e-3)

    restored = copy.deepcopy(network)
    for parameter in restored.parameters():
        parameter.data.zero_()
    restored.load_state_dict(weights_of(graph), strict=False)
    torch.testing.assert_close(restored(**inputs), network(**inputs))


def test_the_papers_recipes(root):
    def parameters(name):
        recipe = read_recipe(root / "training" / "recipes" / f"paper-{name}.toml")
        assert (recipe.network.window, recipe.training.batch, recipe.training.steps) == (
            300,
            150,
            120_000,
        )
        with torch.device("meta"):
            inputs = Inputs(recipe.data.pose.width, {"audio": 1133, "text": 301}, 30, 8)
            return sum(
                p.numel() for p in MaskedDiffusionTransformer(recipe.network, inputs).parameters()
            )

    for body in ("", "-upper"):
        sizes = [parameters(size + body) for size in ("xs", "s", "b", "l")]
        assert sizes == sorted(sizes)
        assert sizes[2] == pytest.approx(13.6e6, rel=0.05)
