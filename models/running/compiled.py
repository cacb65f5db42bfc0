"""Runs a network on the CPU, through OpenVINO."""

import torch
from torch import Tensor, nn

from models.hardware import Hardware
from models.running.graphs import CORE, graph_of

PRECISIONS = {torch.float32: "f32", torch.bfloat16: "bf16"}
# A larger batch is no faster, and OpenVINO keeps the memory of the largest.
MOST_PIXELS_AT_ONCE = 10 * 192**2


class Compiled:
    def __init__(self, network: nn.Module, hardware: Hardware) -> None:
        options = {
            "INFERENCE_PRECISION_HINT": PRECISIONS[hardware.dtype],
            "PERFORMANCE_HINT": "LATENCY",
            # Other workers and the listener share these cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._model = CORE.compile_model(graph_of(network), "CPU", options)

    def __call__(self, batch: Tensor) -> list[Tensor]:
        request = self._model.create_infer_request()
        parts = torch.split(batch, max(1, MOST_PIXELS_AT_ONCE // batch[0, 0].numel()))
        answers = [request.infer(part.contiguous().numpy()).to_tuple() for part in parts]
        return [torch.cat([*map(torch.from_numpy, each)]) for each in zip(*answers, strict=True)]
