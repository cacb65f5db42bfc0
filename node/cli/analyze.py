import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from models.errors import InputError
from node.cli.files import files_in, unused_path
from node.cli.loading import load_analyser
from node.cli.terminal import Bundles, OptionalConfig, output, printable, track
from node.logs import cause

if TYPE_CHECKING:
    from pipelines.results import ImageResult

STYLES = {"positive": "bold red", "doubtful": "yellow", "negative": "", "None": "dim"}


def analyze(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="DICOM, PNG or JPEG files, or folders.", readable=False
        ),
    ],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON line for each file.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each heat map here, as a PNG.")
    ] = None,
    min_probability: Annotated[
        float,
        typer.Option(
            min=0, max=1, show_default=False, help="Also list weaker candidates, down to this."
        ),
    ] = 1,
    config: OptionalConfig = None,
    bundles: Bundles = None,
) -> None:
    """Analyse files, with no server. Exits 1 if any file failed."""
    files = list(files_in(paths, out))
    if not files:
        raise InputError(f"There are no files in {', '.join(map(str, paths))}.")
    if out:
        out.mkdir(parents=True, exist_ok=True)

    analyser = load_analyser(config, bundles)

    from PIL import Image

    from pipelines.analysis import Analysis
    from pipelines.results import ImageResult, Status
    from pipelines.side_by_side import side_by_side

    def analyse(path: Path) -> Analysis:
        try:
            return analyser.analyse(path, draw=out is not None, min_probability=min_probability)
        except Exception as error:  # noqa: BLE001 - the other files still get their lines
            return Analysis(ImageResult(Status.FAILED, f"a fault in Hairline: {cause(error)}"))

    analyses, any_failed = side_by_side(analyse, files, analyser.hardware.lanes), False
    for path, analysis in zip(track(files, "Analysing"), analyses, strict=True):
        result, preview = analysis.result, None
        any_failed |= result.status is Status.FAILED
        if out and analysis.drawing is not None:
            preview = unused_path(out, f"{path.stem}-hairline", ".png")
            Image.fromarray(analysis.drawing).save(preview, compress_level=1)
        if as_json:
            print(
                json.dumps(
                    {"path": str(path), **result.to_json(), "preview": preview and str(preview)}
                ),
                flush=True,
            )
        else:
            output.print(
                printable(f"{path}: {_sentences(result)}"), style=STYLES[str(result.verdict)]
            )
    raise typer.Exit(int(any_failed))


def _sentences(result: "ImageResult") -> str:
    from pipelines import wording

    view = wording.describe_view(result)
    weaker = [
        f"Weaker candidate {f.probability:.1%} at {list(f.box)}."
        for f in result.findings
        if f not in result.reported_findings
    ]
    return " ".join(
        [
            wording.describe_image(result),
            *([f"({view})"] if view else []),
            *wording.notes_of(result),
            *weaker,
        ]
    )
