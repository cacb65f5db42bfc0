"""Two-view studies through a node, from the last C-STORE's answer to the last result's arrival."""

import time

from pydicom import dcmread

from benchmarks.speed.inputs import large_images, saved_study
from benchmarks.speed.site import warm_node
from benchmarks.speed.table import row, spread
from node.delivering.sending import UNCOMPRESSED, associate, send

STUDIES = 9
EVERY_OBJECT = 'results = ["sr", "capture", "gsps", "seg"]'


def rows(data, folder):
    fractured, healthy = (large_images(data, each, 2 * STUDIES) for each in (True, False))
    for name, views, more in (
        ("with a fracture", fractured, ""),
        ("with a fracture, and all four kinds of result", fractured, EVERY_OBJECT),
        ("without a fracture", healthy, ""),
    ):
        studies = [saved_study(pair, folder) for pair in zip(views[::2], views[1::2], strict=False)]
        with warm_node(folder, more) as (node, pacs):
            seconds = [_turnaround(node, pacs, paths) for paths in studies]
        yield row(f"Two-view 2304 x 2880 study {name}", spread(seconds, "s"))


def _turnaround(node, pacs, paths):
    images, before = [dcmread(path) for path in paths], pacs.reports
    with associate("PACS", node.address, [(images[0].SOPClassUID, UNCOMPRESSED)]) as association:
        for image in images:
            send(association, image)
        sent_at = time.perf_counter()
    return pacs.wait_for_reports(before + 1) - sent_at
