"""Commands, each from a new process."""

import os
import time
from contextlib import suppress

from benchmarks.speed.inputs import large_images, saved_study
from benchmarks.speed.table import row, seconds_of, spread
from node.delivering.problems import PeerError
from node.delivering.sending import echo
from node.demo.pacs import StandInPacs
from tests.support.running import NodeProcess, hairline
from tests.support.servers import wait_for

TURNS = 5


def rows(data, folder):
    yield row("`hairline --help`", spread([_seconds("--help") for _ in range(TURNS)], "s"))
    paths = saved_study(large_images(data, True, TURNS), folder)
    seconds = [_seconds("analyze", path, "--out", folder / "out") for path in paths]
    yield row("`analyze --out` on one such image", spread(seconds, "s"))
    seconds = [
        _seconds("analyze", path, env=os.environ | {"XDG_CACHE_HOME": str(folder / path.stem)})
        for path in paths
    ]
    yield row("`analyze`, the first time on a machine", spread(seconds, "s"))
    seconds = [_until_echo(folder / str(turn)) for turn in range(TURNS)]
    yield row("`serve` on an empty folder, until it answers C-ECHO", spread(seconds, "s"))
    seconds = _seconds("evaluate", data / "fracatlas", "--out", folder / "evaluation")
    yield row("`evaluate` on FracAtlas's `val`", spread([seconds], "s"))


def _seconds(*arguments, **options):
    return seconds_of(hairline, *arguments, check=True, **options)


def _until_echo(folder):
    def answers():
        with suppress(PeerError):
            return echo("PACS", node.address)

    folder.mkdir()
    node, started = NodeProcess(folder, StandInPacs().peer), time.perf_counter()
    with node.launch("serve") as process:
        try:
            wait_for(answers)
            return time.perf_counter() - started
        finally:
            process.terminate()
