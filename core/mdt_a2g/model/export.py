"""Torch modules as ONNX graphs whose weights are stored in half precision, and back."""

import logging
import warnings

import onnx
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from mdt_a2g.model.network import MaskedDiffusionTransformer

_PREFIX = "module."


class _HalfStored(nn.Module):
    """Widens its weights as it runs. ONNX Runtime does that once, when it loads the graph."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        for parameter in module.parameters():
            parameter.data = parameter.data.half()

    def forward(self, *inputs: Tensor) -> Tensor:
        weights = {name: weight.float() for name, weight in self.module.named_parameters()}
        return torch.func.functional_call(self.module, weights, inputs)


def to_graph(module: nn.Module, examples: dict[str, Tensor], *, any_batch: bool) -> bytes:
    """`module` is left in half precision."""
    batch = {0: torch.export.Dim("batch")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    # The fused attention kernels lay out their result in a way that the exporter trips over.
    with warnings.catch_warnings(action="ignore"), sdpa_kernel(SDPBackend.MATH):
        program = torch.onnx.export(
            _HalfStored(module).eval(),
            tuple(examples.values()),
            input_names=list(examples),
            dynamic_shapes=((batch,) * len(examples),) if any_batch else None,
            opset_version=20,
            optimize=False,  # folding would widen the weights, and lose their names
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter notes the source file and line of every node, which are this machine's paths.
    graph = model.graph
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
    return model.SerializeToString()


def weights_of(graph: bytes) -> dict[str, Tensor]:
    """By their names in the module. Those that inference does not use are absent."""
    return {
        stored.name.removeprefix(_PREFIX): torch.tensor(onnx.numpy_helper.to_array(stored)).float()
        for stored in onnx.load_from_string(graph).graph.initializer
        if stored.name.startswith(_PREFIX) and not stored.external_data
    }


def denoiser_graph(network: MaskedDiffusionTransformer) -> bytes:
    frames, inputs = (2, network.config.window), network.inputs
    examples = {
        "noisy": torch.zeros(*frames, inputs.pose),
        "conditions": torch.zeros(*frames, sum(inputs.conditions.values())),
    }
    # 32 bits, since WebGPU has no wider integers.
    examples |= {name: torch.zeros(2, dtype=torch.int32) for name in ("step", "style", "emotion")}
    return to_graph(network, examples, any_batch=True)
