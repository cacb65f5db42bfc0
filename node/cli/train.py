from pathlib import Path
from typing import Annotated

import typer

from node.cli.terminal import Bundles, messages, output, track


def train(
    recipe: Annotated[str, typer.Argument(help="A TOML file, or the name of a shipped recipe.")],
    dataset: Annotated[Path, typer.Argument(help="A folder with labels.csv and images.")],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the bundle and its checkpoints go.")
    ],
    start_from: Annotated[
        str | None, typer.Option(metavar="DIR", help="A bundle to fine-tune, or 'shipped'.")
    ] = None,
    bundles: Bundles = None,
) -> None:
    """Train a bundle. Run the same command again to resume."""
    from models.training.recipe import find_recipe, load_recipe

    recipe_file = find_recipe(recipe)
    task = load_recipe(recipe_file).task

    from models.bundles.bundle import SHIPPED
    from pipelines.bundling.training import train_bundle

    start = SHIPPED / task if start_from == "shipped" else Path(start_from) if start_from else None
    bundle = train_bundle(recipe_file, dataset, out, start, bundles, track)
    messages.print(f"Wrote {bundle.name} to {out}")
    for name, value in bundle.manifest.accuracy.items():
        output.print(f"{name}: {value:g}")
