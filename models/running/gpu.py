"""Runs a network in torch, joining what several threads ask for into one batch."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from copy import deepcopy
from dataclasses import dataclass, field

import torch
from torch import Tensor, nn

from models.hardware import FULL_PRECISION_CPU, Hardware

Preparation = Callable[[Tensor], Tensor]


@dataclass(frozen=True, eq=False)
class Request:
    batch: Tensor
    prepare: Preparation | None
    answer: Future[list[Tensor]] = field(default_factory=Future)

    def fits(self, other: "Request") -> bool:
        return (self.batch.shape[1:], self.prepare) == (other.batch.shape[1:], other.prepare)


class OnGpu:
    """Nobody waits for a batch to fill: it holds whatever came in while the last one ran."""

    def __init__(self, network: nn.Module, hardware: Hardware) -> None:
        self._original, self._hardware = network, hardware
        self._on_device: nn.Module | None = None
        self._waiting: list[Request] = []
        self._running = threading.Lock()

    def __call__(self, batch: Tensor, prepare: Preparation | None = None) -> list[Tensor]:
        self._waiting.append(own := Request(batch, prepare))
        with self._running:
            if not own.answer.done():
                self._answer([each for each in list(self._waiting) if each.fits(own)])
        return own.answer.result()

    def _answer(self, requests: list[Request]) -> None:
        for request in requests:
            self._waiting.remove(request)
        try:
            outputs = self._within_memory(
                torch.cat([r.batch for r in requests]), requests[0].prepare
            )
        except Exception as error:  # noqa: BLE001 - each caller raises it
            for request in requests:
                request.answer.set_exception(error)
        else:
            shares = [output.split([len(r.batch) for r in requests]) for output in outputs]
            for request, *share in zip(requests, *shares, strict=True):
                request.answer.set_result(share)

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
