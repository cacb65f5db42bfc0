from dataclasses import dataclass
from pathlib import Path

import torch

from models.errors import InputError

Parts = dict[str, torch.nn.Module | torch.optim.Optimizer]


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str
    """Identifies the recipe, data and starting weights: no other run may resume from here."""

    def save(self, parts: Parts, step: int) -> None:
        state = {name: part.state_dict() for name, part in parts.items()}
        unfinished = self.path.with_suffix(".partial")
        torch.save(state | {"step": step, "run": self.run}, unfinished)
        unfinished.replace(self.path)

    def restore(self, parts: Parts) -> int:
        """Return the number of steps already done."""
        if not self.path.exists():
            return 0
        state = torch.load(self.path, map_location="cpu", weights_only=True)
        if state["run"] != self.run:
            raise InputError(
                f"{self.path} comes from another recipe or dataset. "
                "Delete it, or train into another folder."
            )
        for name, part in parts.items():
            part.load_state_dict(state[name])
        return int(state["step"])
