"""Runs a network on the CPU, through OpenVINO."""

from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor, nn

from models.hardware import Hardware
from models.running.graphs import CORE, graph_of

PRECISIONS = {torch.float32: "f32", torch.bfloat16: "bf16"}
# A larger batch is no faster, and OpenVINO keeps the memory of the largest.
MOST_PIXELS_AT_ONCE = 10 * 192**2
# A pass uses every core anyway, and OpenVINO's bindings have a record of deadlocks with the GIL.
ONLY_THREAD = ThreadPoolExecutor(1, "openvino")


class Compiled:
    def __init__(self, network: nn.Module, hardware: Hardware) -> None:
        ONLY_THREAD.submit(self._compile, network, hardware).result()

    def __call__(self, batch: Tensor) -> list[Tensor]:
        parts = torch.split(batch, max(1, MOST_PIXELS_AT_ONCE // batch[0, 0].numel()))
        answers = ONLY_THREAD.map(self._infer, [part.contiguous() for part in parts])
        return [torch.cat(each) for each in zip(*answers, strict=True)]

    def _compile(self, network: nn.Module, hardware: Hardware) -> None:
        options = {
            "INFERENCE_PRECISION_HINT": PRECISIONS[hardware.dtype],
            "PERFORMANCE_HINT": "LATENCY",
            # Other workers and the listener share these cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._request = CORE.compile_model(graph_of(network), "CPU", options).create_infer_request()

    def _infer(self, batch: Tensor) -> list[Tensor]:
        outputs = self._request.infer(batch.numpy(), share_inputs=False).to_tuple()
        return [torch.from_numpy(output) for output in outputs]
