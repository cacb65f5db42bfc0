from pathlib import Path
from typing import Annotated

import typer

from models.memory import reuse_memory
from node.cli.terminal import Bundles, messages, output, printable, track


def train(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a shipped recipe.")],
    dataset: Annotated[Path, typer.Argument(help="A folder with a sheet of labels and images.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where the bundle goes. By default trained/RECIPE."),
    ] = None,
    start_from: Annotated[
        str | None, typer.Option(metavar="DIR", help="A bundle to fine-tune, or 'shipped'.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the recipe's.")] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, max=20, help="Also cross-validate, by patient.")
    ] = None,
    bundles: Bundles = None,
) -> None:
    """Train a bundle. Run the same command again to resume."""
    from models.training.recipe import find_recipe, load_recipe

    file = find_recipe(recipe)
    loaded = load_recipe(file, **({"steps": steps} if steps else {}))

    from models.bundles.selection import Selection
    from pipelines.bundling.training import starting_bundle, train_bundle
    from pipelines.bundling.workshop import Workshop

    reuse_memory(megabytes=2000)
    out, others = out or Path("trained", file.stem), Selection(bundles)
    start = starting_bundle(loaded, start_from, others)
    bundle = train_bundle(
        Workshop(file.parent, dataset, out, start, others, track, _tell), loaded, folds
    )
    _tell(f"Wrote {bundle.name} to {out}")
    accuracy = bundle.manifest.accuracy
    for name, value in accuracy.items():
        output.print(f"{name}: {value:g}")
    if "general_auc" in accuracy and accuracy["auc"] <= accuracy["general_auc"]:
        messages.print(
            "It does not beat the general detector on these images. Do not put it in use."
        )


def _tell(words: str) -> None:
    messages.print(printable(words))
