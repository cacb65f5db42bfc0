from collections.abc import Sequence
from enum import StrEnum

import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss

from models.anatomy import Projection, Region
from models.networks.inputs import as_batch, whole_view
from models.networks.views import FLAGS, Subject, ViewOutputs
from models.training.loop import Forward
from models.training.recipe import ViewRecipe
from models.training.views.samples import SampleSource

UNKNOWN = -100


class ViewTask:
    def __init__(self, samples: SampleSource, recipe: ViewRecipe) -> None:
        self._samples = samples
        self._recipe = recipe

    def loss(self, forward: Forward, rng: Generator) -> Tensor:
        samples = [self._samples.draw(rng) for _ in range(self._recipe.batch_size)]
        images = as_batch(
            [whole_view(sample.picture, self._recipe.long_side) for sample in samples]
        )
        outputs = ViewOutputs.decode(forward(images).cpu())
        flags = torch.tensor(
            [[float(s.flags.get(name, torch.nan)) for name in FLAGS] for s in samples]
        )
        zooms = torch.tensor([[torch.nan if s.log_zoom is None else s.log_zoom] for s in samples])
        total = (
            _choice_loss(outputs.subject, [s.subject for s in samples], Subject)
            + _choice_loss(outputs.region, [s.region for s in samples], Region)
            + _choice_loss(outputs.projection, [s.projection for s in samples], Projection)
            + binary_cross_entropy_with_logits(*_known(outputs.flags, flags), reduction="sum")
            + smooth_l1_loss(*_known(outputs.log_zoom, zooms), reduction="sum", beta=0.2)
        )
        return total / len(samples)


def _choice_loss(
    logits: Tensor, truths: Sequence[StrEnum | None], choices: type[StrEnum]
) -> Tensor:
    targets = torch.tensor(
        [UNKNOWN if truth is None else list(choices).index(truth) for truth in truths]
    )
    return cross_entropy(
        logits, targets, ignore_index=UNKNOWN, reduction="sum", label_smoothing=0.02
    )


def _known(outputs: Tensor, truths: Tensor) -> tuple[Tensor, Tensor]:
    return outputs[~truths.isnan()], truths[~truths.isnan()]
