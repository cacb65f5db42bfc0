"""Chooses the device and precision, for inference and training."""

from dataclasses import dataclass

import torch

CPU_LANES, GPU_LANES = 2, 4


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def in_full_precision(self) -> "Hardware":
        return Hardware(self.device, torch.float32)

    @property
    def lanes(self) -> int:
        """How many images to have in hand, so that the networks never wait for Python."""
        return GPU_LANES if self.gpus else CPU_LANES

    @property
    def gpus(self) -> int:
        """On this machine, where this is one of them."""
        return torch.cuda.device_count() if self.device.type == "cuda" else 0

    def __str__(self) -> str:
        return f"{self.device}, {str(self.dtype).removeprefix('torch.')}"


FULL_PRECISION_CPU = Hardware(torch.device("cpu"), torch.float32)


def best_hardware(gpu: int = 0, *, training: bool = False) -> Hardware:
    """Use bfloat16 only where it is native: emulated, it is several times slower than float32."""
    if torch.cuda.is_available():
        device = torch.device("cuda", gpu)
        if not training:
            return Hardware(device, torch.float16)
        # Gradients would underflow in float16.
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(device, torch.bfloat16 if native else torch.float32)
    if (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
    ):
        return Hardware(torch.device("cpu"), torch.bfloat16)
    return FULL_PRECISION_CPU
