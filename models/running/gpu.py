"""Runs a network in torch, joining what several threads ask for into one batch."""

from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn

from models.batching import Batcher
from models.hardware import FULL_PRECISION_CPU, Hardware
from models.running.frozen import frozen

Preparation = Callable[[Tensor], Tensor]


class OnGpu:
    def __init__(self, network: nn.Module, hardware: Hardware) -> None:
        self._original, self._hardware = frozen(network), hardware
        self._on_device: nn.Module | None = None
        self._batcher = Batcher(self._answer_all)

    def __call__(self, batch: Tensor, prepare: Preparation | None = None) -> list[Tensor]:
        return self._batcher.ask((batch, prepare), kind=(batch.shape[1:], prepare))

    def _answer_all(self, asked: list[tuple[Tensor, Preparation | None]]) -> list[list[Tensor]]:
        batches = [batch for batch, _ in asked]
        outputs = self._within_memory(torch.cat(batches), prepare=asked[0][1])
        shares = (torch.split(output, [*map(len, batches)]) for output in outputs)
        return [list(share) for share in zip(*shares, strict=True)]

    def _within_memory(self, batch: Tensor, prepare: Preparation | None) -> list[Tensor]:
        """Halve what does not fit. An image that does not fit alone runs on the CPU."""
        try:
            return _run(self._placed(), self._hardware, batch, prepare)
        except torch.OutOfMemoryError:
            pass  # Until this block ends, the error holds on to the failed pass's tensors.
        torch.cuda.empty_cache()
        if len(batch) == 1:
            return _run(self._original, FULL_PRECISION_CPU, batch, prepare)
        halves = [self._within_memory(half, prepare) for half in batch.chunk(2)]
        return [torch.cat(pair) for pair in zip(*halves, strict=True)]

    def _placed(self) -> nn.Module:
        if self._on_device is None:
            self._on_device = deepcopy(self._original).to(
                self._hardware.device, self._hardware.dtype, memory_format=torch.channels_last
            )  # type: ignore[call-overload]
        return self._on_device


def _run(
    network: nn.Module, hardware: Hardware, batch: Tensor, prepare: Preparation | None
) -> list[Tensor]:
    with torch.no_grad():
        batch = batch.to(hardware.device)
        prepared = prepare(batch) if prepare else batch
        return [output.float().cpu() for output in network(prepared.to(hardware.dtype))]
