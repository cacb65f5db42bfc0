"""Times Hairline and its peers in turns, and prints a table of medians, ranges and ratios.

Usage: python -m benchmarks.speed DATA [PART...] [--avx2]
"""

import os
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from models.memory import reuse_memory

PARTS = (
    *("turnaround", "pipeline", "backlog", "receiving", "decoding"),
    *("commands", "scaling", "agreement"),
)
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}


def main(
    data: Path,
    parts: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(PARTS)}.")] = None,
    avx2: Annotated[bool, typer.Option(help="Hold every network to AVX2.")] = False,
):
    if unknown := set(parts or ()) - set(PARTS):
        raise typer.BadParameter(f"{min(unknown)} is not one of {', '.join(PARTS)}")
    if avx2:
        os.environ.update(AVX2)  # Read when torch loads.
    from models.hardware import best_hardware

    reuse_memory(megabytes=2000)  # For the baseline's sake; Hairline's commands do the like.
    print(f"{len(os.sched_getaffinity(0))} cores; {best_hardware()}\n")
    print("| Work | Hairline | Peer | Ratio |\n|---|---|---|---|")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for row in import_module(f"benchmarks.speed.{part}").rows(data.resolve(), Path(folder)):
                print(row, flush=True)


if __name__ == "__main__":
    typer.run(main)
