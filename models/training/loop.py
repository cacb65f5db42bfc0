"""The one training loop. It resumes from its checkpoint after a kill."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Protocol

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from models.hardware import best_hardware
from models.networks.catalogue import Network
from models.networks.efficientnet import ResidualStage
from models.training.checkpoint import Checkpoint, Parts
from models.training.recipe import Recipe

Forward = Callable[[Tensor], Tensor]

CHECKPOINT_STEPS = 200
WARM_UP_SHARE = 0.03
TRUNK_RATE_SHARE = 0.5
AVERAGED_SHARE = 0.1


class Task(Protocol):
    def loss(self, forward: Forward, rng: Generator) -> Tensor:
        """Draw a batch and score the network on it."""


def fit(
    network: Network,
    task: Task,
    recipe: Recipe,
    checkpoint: Checkpoint,
    spent: Callable[[], float] | None = None,
) -> Iterator[int]:
    """Yield each step's number. The network ends up with the average of its last weights.

    With `spent`, the share of a budget that is used up, that takes the place of the steps.
    """
    hardware = best_hardware(training=True)
    network.to(hardware.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    _enter_training(network, recipe)
    optimiser = _optimiser(network, recipe)
    decay = 1 - 1 / max(1, AVERAGED_SHARE * recipe.steps)
    update = get_ema_multi_avg_fn(decay)  # type: ignore[no-untyped-call]
    average = AveragedModel(network, multi_avg_fn=update, use_buffers=True)
    parts: Parts = {"network": network, "average": average, "optimiser": optimiser}

    def forward(images: Tensor) -> Tensor:
        with hardware.autocast():
            output: Tensor = network(images.to(hardware.device))
        return output.float()

    for step in count(checkpoint.restore(parts)):
        if (progress := spent() if spent else (step + 1) / (recipe.steps + 1)) >= 1:
            break
        torch.manual_seed(recipe.seed * recipe.steps + step)
        for group in optimiser.param_groups:
            group["lr"] = group["peak_lr"] * _rate_share(progress)
        loss = task.loss(forward, np.random.default_rng([recipe.seed, step]))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 5.0, error_if_nonfinite=True)
        optimiser.step()
        average.update_parameters(network)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == recipe.steps:
            checkpoint.save(parts, step + 1)
        yield step + 1
    network.load_state_dict(average.module.state_dict())
    network.eval().cpu()


def _enter_training(network: Network, recipe: Recipe) -> None:
    network.train()
    trunk = network.encoder
    for stage in trunk.modules():
        if isinstance(stage, ResidualStage):
            stage.skip_chance = recipe.skip_chance
    trunk.freeze(recipe.frozen_stages)


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    groups: dict[tuple[bool, bool], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            groups.setdefault((name.startswith("encoder."), parameter.ndim > 1), []).append(
                parameter
            )
    settings = [
        {
            "params": parameters,
            "peak_lr": recipe.learning_rate * (TRUNK_RATE_SHARE if in_trunk else 1),
            "weight_decay": recipe.weight_decay if is_filter else 0,
        }
        for (in_trunk, is_filter), parameters in groups.items()
    ]
    return torch.optim.AdamW(settings, fused=True)


def _rate_share(progress: float) -> float:
    return min(progress / WARM_UP_SHARE, 0.03 + 0.97 * math.cos(progress * math.pi / 2) ** 2)
