import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from node.cli.loading import load_analyser
from node.cli.terminal import Bundles, OptionalConfig, messages, output, printable, track

if TYPE_CHECKING:
    from models.evaluation.summary import Summary

COLUMNS = {
    "auc": "AUC",
    "sensitivity_at_doubtful": "Se\ndoubt.",
    "specificity_at_doubtful": "Sp\ndoubt.",
    "sensitivity_at_positive": "Se\npos.",
    "specificity_at_positive": "Sp\npos.",
}


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="A folder with a sheet of labels and images.")],
    split: Annotated[
        str | None,
        typer.Option(help="A split's name, or 'all'. By default test, else val, else all."),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the JSON and HTML files go.")
    ] = Path("hairline-evaluation"),
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the figures as JSON, not as tables.")
    ] = False,
    labels: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A second sheet, with more columns.")
    ] = None,
    fractures: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A sheet with each fracture's class.")
    ] = None,
    config: OptionalConfig = None,
    bundles: Bundles = None,
) -> None:
    """Measure the pipeline on a labelled folder."""
    from models.datasets.dataset import load_dataset, remarks_on
    from models.datasets.splits import in_split, with_splits

    images = load_dataset(dataset, labels, fractures)
    for remark in remarks_on(images):
        messages.print(printable(remark))
    if split and not any(image.split for image in images):
        images = with_splits(images)  # The same ones that `train` makes.
    splits = {image.split for image in images}
    split = (split or next((name for name in ("test", "val") if name in splits), "all")).lower()
    images = in_split(images, split)
    out.mkdir(parents=True, exist_ok=True)

    analyser = load_analyser(config, bundles)

    from models.evaluation.page import render_page
    from models.evaluation.summary import summarise
    from pipelines.evaluating import run_case
    from pipelines.reading.reader import read
    from pipelines.side_by_side import side_by_side

    run = partial(run_case, analyser)
    cases = list(side_by_side(run, track(images, "Evaluating"), analyser.hardware.lanes))
    summary = summarise(cases, analyser.thresholds)
    figures = {
        "dataset": str(dataset),
        "split": split,
        "bundles": analyser.bundle_names,
        **asdict(summary),
    }
    with_cases = figures | {"cases": [asdict(case) for case in cases]}
    (out / "evaluation.json").write_text(json.dumps(with_cases, default=str), encoding="utf-8")
    page = render_page(
        f"{dataset.resolve().name} ({split})", summary, cases, lambda path: read(path).picture()
    )
    (out / "evaluation.html").write_text(page, encoding="utf-8", errors="replace")
    if as_json:
        print(json.dumps(figures))
    else:
        _print_tables(summary, split)
    messages.print(printable(f"Wrote {out / 'evaluation.html'} and {out / 'evaluation.json'}"))


def _print_tables(summary: "Summary", split: str) -> None:
    from models.evaluation.titles import TITLES

    output.print(
        printable(
            f"Split '{split}': {summary.images} images in {summary.groups} groups, "
            f"{summary.fractured} fractured"
        )
    )
    overall = Table("Measure", "Value (95% interval)", box=box.SIMPLE_HEAD)
    for name, estimate in summary.figures.items():
        if estimate:
            overall.add_row(TITLES[name], str(estimate))
    for reason, count in summary.not_analysed.items():
        overall.add_row(f"Not analysed: {reason}", str(count))
    subgroups = Table(
        "Subgroup",
        "Images\n(fractured)",
        *COLUMNS.values(),
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
    )
    for stratum, members in summary.breakdown.items():
        for value, subgroup in members.items():
            cells = [
                f"{estimate.value:.3f}" if (estimate := subgroup.figures[name]) else "-"
                for name in COLUMNS
            ]
            subgroups.add_row(
                printable(f"{stratum}: {value}"),
                f"{subgroup.images} ({subgroup.fractured})",
                *cells,
            )
        subgroups.add_section()
    output.print(overall, subgroups, soft_wrap=False)
