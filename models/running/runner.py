"""Runs a trained network as fast as the hardware allows. Several threads may share one."""

from collections.abc import Sequence
from functools import cached_property
from typing import Generic

from torch import Tensor

from models.geometry import Pixels
from models.hardware import Hardware
from models.networks.inputs import as_batch, local_contrast
from models.running.compiled import Compiled
from models.running.frozen import AnyNetwork, WithEvidence, frozen
from models.running.gpu import OnGpu


class Runner(Generic[AnyNetwork]):
    def __init__(self, network: AnyNetwork, hardware: Hardware) -> None:
        self._trained, self._hardware = network, hardware

    @cached_property
    def network(self) -> AnyNetwork:
        """On the CPU in float32, for gradients."""
        return frozen(self._trained)

    def __call__(self, images: Sequence[Pixels]) -> Tensor:
        """Of images that are prepared for the network."""
        return self.outputs(images)[0]

    def outputs(self, images: Sequence[Pixels]) -> list[Tensor]:
        """The output, and after it the evidence where the network has any."""
        return _checked(self._engine(as_batch(images)))

    def on_crops(self, crops: Sequence[Pixels]) -> Tensor:
        """Of grey values. Their contrast is evened out on whichever device runs the network."""
        if isinstance(self._engine, OnGpu):
            return _checked(self._engine(as_batch(crops), local_contrast))[0]
        return self([local_contrast(crop) for crop in crops])

    @cached_property
    def _engine(self) -> Compiled | OnGpu:
        # Made at first use: most images need neither the classifiers nor the stem's segmenter.
        engine = Compiled if self._hardware.device.type == "cpu" else OnGpu
        return engine(WithEvidence(self._trained), self._hardware)


def _checked(outputs: list[Tensor]) -> list[Tensor]:
    # Every comparison with NaN is false, which would read as "no fracture".
    if not all(output.isfinite().all() for output in outputs):
        raise FloatingPointError("the network's output is not a number")
    return outputs
