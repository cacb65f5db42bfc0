"""Chooses the device and precision, for inference and training alike."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def in_full_precision(self) -> "Hardware":
        return Hardware(self.device, torch.float32)

    def __str__(self) -> str:
        return f"{self.device.type}, {str(self.dtype).removeprefix('torch.')}"


FULL_PRECISION_CPU = Hardware(torch.device("cpu"), torch.float32)


def best_hardware() -> Hardware:
    """Use bfloat16 only where it is native: emulated, it is several times slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return Hardware(torch.device("cuda"), torch.bfloat16 if native else torch.float32)
    if torch.cpu._is_avx512_bf16_supported():
        return Hardware(torch.device("cpu"), torch.bfloat16)
    return FULL_PRECISION_CPU
