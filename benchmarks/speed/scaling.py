"""Ten times the work through a node, from the first C-STORE to the last result."""

import time
from functools import partial
from statistics import median

from benchmarks.speed.inputs import LARGE, large_images, resized, saved_study
from benchmarks.speed.memory import imported_megabytes, peak_megabytes
from benchmarks.speed.site import send, warm_node
from benchmarks.speed.table import in_turns, row, spread

TURNS = 3


def rows(data, folder):
    views = large_images(data, True, 2)
    huge = [resized(view, *(round(side * 10**0.5) for side in LARGE)) for view in views]
    libraries = imported_megabytes("node.working.worker", "pipelines.analyser")
    for name, larger in (("pixels", huge), ("images", views * 10)):
        with warm_node(folder) as (node, pacs):
            timed = [partial(_seconds, node, pacs, folder, each) for each in (views, larger)]
            usual, tenfold = in_turns(timed, range(TURNS))
            above = peak_megabytes(node.worker_pid()) - libraries
        yield row(
            f"Such a study with ten times the {name}",
            spread(tenfold, "s"),
            f"The usual one: {spread(usual, 's')}",
            f"{median(tenfold) / median(usual):.1f} times as long",
        )
        yield row("The worker's peak memory meanwhile, above its imports", spread([above], "MB"))


def _seconds(node, pacs, folder, views, _):
    paths, before = saved_study(views, folder), pacs.reports
    started = time.perf_counter()
    send(node.address, paths)
    return pacs.wait_for_reports(before + 1) - started
