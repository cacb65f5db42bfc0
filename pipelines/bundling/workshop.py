"""What every recipe needs: its images, its starting weights and the training loop."""

import hashlib
import json
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeVar

import torch

from models.bundles.bundle import AnyBundle
from models.bundles.selection import Selection
from models.datasets.dataset import LabelledImage, load_dataset
from models.datasets.splits import with_splits
from models.errors import InputError
from models.networks.catalogue import Network
from models.picture import Picture
from models.training.checkpoint import Checkpoint
from models.training.examples import Example
from models.training.loop import Task, fit
from models.training.pretrained import load_imagenet_weights
from models.training.recipe import AnyRecipe
from pipelines.progress import Track
from pipelines.reading.problems import OutOfScopeError, UnreadableError, UnusableError
from pipelines.reading.reader import read

N = TypeVar("N", bound=Network)

# The hip stems are crops about 20 cm long.
HIP_STEM_ZOOM = 2.1


@dataclass(frozen=True)
class Workshop:
    recipe_folder: Path
    """Files of labels are named relative to this; further images, relative to `dataset`."""
    dataset: Path
    out: Path
    start: AnyBundle | None
    others: Selection
    track: Track

    def labelled(self, further_labels: Path | None = None) -> list[LabelledImage]:
        return with_splits(
            load_dataset(self.dataset, further_labels and self.recipe_folder / further_labels)
        )

    def unlabelled(self, folder: Path | None) -> list[LabelledImage]:
        """A folder of images without fractures. A name's part before "-" is its patient."""
        if folder is None:
            return []
        paths = sorted(
            path for path in (self.dataset / folder).glob("*.*") if not path.name.startswith(".")
        )
        if not paths:
            raise InputError(
                f"The recipe needs images in {self.dataset / folder}, and there are none."
            )
        return with_splits(
            [LabelledImage(path, path.stem.split("-")[0], fractured=False) for path in paths]
        )

    def examples(self, images: list[LabelledImage], zoom: float = 1) -> list[Example]:
        tracked = self.track(images, "Reading images") if images else ()
        return [replace(Example.of(image, picture_of(image)), zoom=zoom) for image in tracked]

    def first_network(self, kind: type[N], recipe: AnyRecipe) -> N:
        if self.start is None:
            torch.manual_seed(recipe.seed)
            network = kind()
            load_imagenet_weights(network.encoder)
            return network
        if not isinstance(self.start.network, kind):
            raise InputError(
                f"The starting bundle is for '{self.start.manifest.task}', not '{recipe.task}'."
            )
        return deepcopy(self.start.network)

    def train(
        self,
        network: Network,
        task: Task,
        recipe: AnyRecipe,
        examples: list[Example],
        name: str = "checkpoint",
    ) -> None:
        labels = [
            (e.label.path.name, e.label.region, e.label.flags, e.label.boxes) for e in examples
        ]
        run = json.dumps([recipe.settings(), self.start and self.start.name, labels])
        checkpoint = Checkpoint(self.out / f"{name}.pt", hashlib.sha256(run.encode()).hexdigest())
        steps = fit(network, task, recipe, checkpoint)
        done_before = next(steps, recipe.steps)
        for _ in self.track(chain(repeat(0, done_before), steps), "Training", recipe.steps):
            pass

    def history(self, recipe: AnyRecipe) -> dict[str, Any]:
        """The manifest's account of where the weights came from."""
        before = self.start.manifest if self.start else None
        credits = (*(before.training_data if before else ()), *recipe.credits)
        return {
            "long_side": recipe.long_side,
            "training_data": tuple(dict.fromkeys(credits)),
            "recipes": (*(before.recipes if before else ()), recipe.settings()),
        }


def picture_of(image: LabelledImage) -> Picture:
    try:
        return read(image.path).picture()
    except (UnreadableError, OutOfScopeError, UnusableError) as error:
        raise InputError(f"{image.path} cannot be used: {error}.") from error
