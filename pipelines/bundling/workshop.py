"""What every recipe needs: its images, its starting weights and the training loop."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, compress, repeat
from pathlib import Path
from typing import Any, TypeVar

import torch

from models.anatomy import Projection, Region
from models.bundles.bundle import AnyBundle
from models.bundles.selection import Selection
from models.datasets.dataset import LabelledImage, load_dataset, remarks_on
from models.datasets.shapes import Shapes, read_shapes
from models.datasets.sheet import yes_or_no
from models.datasets.splits import with_fold_as_val, with_splits
from models.errors import InputError
from models.hardware import best_hardware
from models.networks.catalogue import Network
from models.picture import Picture
from models.training.checkpoint import Checkpoint
from models.training.examples import Example
from models.training.loop import Task, fit
from models.training.pretrained import load_imagenet_weights
from models.training.recipe import AnyRecipe, RegionalRecipe
from pipelines.filtering.view import View, ViewClassifier
from pipelines.progress import Track
from pipelines.reading.problems import OutOfScopeError, UnreadableError, UnusableError
from pipelines.reading.reader import read
from pipelines.side_by_side import side_by_side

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
    tell: Callable[[str], None] = print
    fold: tuple[int, int] | None = None
    """In cross-validation: which of how many folds is `val`."""

    @cached_property
    def views(self) -> ViewClassifier:
        return ViewClassifier(self.others.load("views"), best_hardware())

    @cached_property
    def _seen(self) -> dict[Path, View]:
        return {}

    def view_of(self, image: LabelledImage, picture: Picture | None = None) -> View:
        if image.path not in self._seen:
            self._seen[image.path] = self.views.classify(picture or picture_of(image))
        return self._seen[image.path]

    def labelled(
        self, recipe: AnyRecipe, fractures: Path | None = None, needs_fractured: bool = True
    ) -> list[LabelledImage]:
        labels, fractures = (n and self.recipe_folder / n for n in (recipe.labels, fractures))
        images = load_dataset(self.dataset, labels, fractures, needs_fractured)
        for remark in () if self.fold else remarks_on(images):
            self.tell(remark)
        return self._split(images)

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
        return self._split([LabelledImage(p, p.stem.split("-")[0], fractured=False) for p in paths])

    def shapes(self, file: Path | None) -> dict[str, Shapes]:
        return read_shapes(self.recipe_folder / file) if file else {}

    def in_scope(self, images: list[LabelledImage], recipe: RegionalRecipe) -> list[LabelledImage]:
        """Those of the recipe's views, less the training images that it does without."""
        for column in recipe.without:
            if not any(column in image.row for image in images):
                raise InputError(f"The recipe does without '{column}', and no such column exists.")
        try:
            kept = [
                image
                for image in images
                if image.split != "train"
                or not any(yes_or_no(image.row, c) for c in recipe.without)
            ]
        except ValueError as error:
            raise InputError(f"In the sheet, {error}.") from error
        tracked = self.track(kept, "Choosing the views")
        shown = side_by_side(partial(self._shows, recipe=recipe), tracked, best_hardware().lanes)
        chosen = list(compress(kept, list(shown)))
        if not chosen:
            raise InputError(f"No image shows what the recipe is for: {', '.join(recipe.regions)}.")
        return chosen

    def examples(self, images: list[LabelledImage], zoom: float = 1) -> list[Example]:
        tracked = self.track(images, "Reading images") if images else ()
        read = side_by_side(lambda i: Example.of(i, picture_of(i)), tracked, best_hardware().lanes)
        return [replace(example, zoom=zoom) for example in read]

    def first_network(self, kind: type[N], recipe: AnyRecipe, *arguments: Any) -> N:
        torch.manual_seed(recipe.seed)
        network = kind(*arguments)
        if self.start is None:
            load_imagenet_weights(network.encoder)
            return network
        whole = self.start.manifest.task == recipe.task
        taker, giver = (n if whole else n.encoder for n in (network, self.start.network))
        given, wanted = giver.state_dict(), taker.state_dict()
        fits = all(name in given and given[name].shape == wanted[name].shape for name in wanted)
        if not fits or (whole and len(given) != len(wanted)):
            raise InputError(
                f"The starting bundle, for '{self.start.manifest.task}', "
                f"has another network than this recipe for '{recipe.task}'."
            )
        taker.load_state_dict(given, strict=False)
        return network

    def train(
        self,
        network: Network,
        task: Task,
        recipe: AnyRecipe,
        images: list[LabelledImage],
        name: str = "checkpoint",
    ) -> None:
        labels = [(i.path.name, i.row, i.boxes, repr(i.classes)) for i in images]
        run = json.dumps([recipe.settings(), self.start and self.start.name, labels])
        name += f"-fold-{self.fold[0] + 1}" if self.fold else ""
        checkpoint = Checkpoint(self.out / f"{name}.pt", hashlib.sha256(run.encode()).hexdigest())
        steps = fit(network, task, recipe, checkpoint)
        done_before = next(steps, recipe.steps)
        for _ in self.track(chain(repeat(0, done_before), steps), "Training", recipe.steps):
            pass

    def history(self, recipe: AnyRecipe, network: Network) -> dict[str, Any]:
        """The manifest's account of where the weights came from, and of what they are for."""
        before = self.start.manifest if self.start else None
        origin = f"Starting weights: {network.encoder.layout.checkpoint}"
        own = recipe.credits or (f"The labelled folder '{self.dataset.resolve().name}'",)
        credits = (*(before.training_data if before else ()), *own)
        if not any(credit.startswith(origin) for credit in credits):
            credits += (origin,)
        shared = {"task", "trunk", "long_side", "regions", "projections", "preprocessing"}
        return recipe.model_dump(include=shared) | {
            "training_data": tuple(dict.fromkeys(credits)),
            "recipes": (*(before.recipes if before else ()), recipe.settings()),
        }

    def _split(self, images: list[LabelledImage]) -> list[LabelledImage]:
        images = with_splits(images)
        return with_fold_as_val(images, *self.fold) if self.fold else images

    def _shows(self, image: LabelledImage, recipe: RegionalRecipe) -> bool:
        """By the sheet where it says, else by the view filter."""
        region = image.region if image.region in list(Region) else None
        return (
            set(recipe.regions) == set(Region)
            or (region or self.view_of(image).region) in recipe.regions
        ) and (
            set(recipe.projections) == set(Projection)
            or (image.projection or self.view_of(image).projection) in recipe.projections
        )


def picture_of(image: LabelledImage) -> Picture:
    try:
        return read(image.path).picture()
    except (UnreadableError, OutOfScopeError, UnusableError) as error:
        raise InputError(f"{image.path} cannot be used: {error}.") from error
