"""Mixed studies, all sent at once. The baseline only analyses: it receives and reports nothing."""

import random
import time

from benchmarks.speed import baseline
from benchmarks.speed.inputs import saved_study, val_images
from benchmarks.speed.site import send, warm_node
from benchmarks.speed.table import compared, seconds_of
from tests.support.images import grey

STUDIES, VIEWS = 200, (1, 2, 2, 3)


def rows(data, folder):
    chance = random.Random(0)
    sources = [image.path for image in val_images(data)]
    chance.shuffle(sources)
    studies = [
        saved_study([grey(sources.pop()) for _ in range(chance.choice(VIEWS))], folder)
        for _ in range(STUDIES)
    ]
    paths = [path for study in studies for path in study]
    ours = [_through_a_node(paths, folder)]
    for path in paths[:8]:
        baseline.analyse(path)
    theirs = [sum(seconds_of(baseline.analyse, path) for path in paths)]
    ours.append(_through_a_node(paths, folder))
    own, peers = ([60 * STUDIES / seconds for seconds in each] for each in (ours, theirs))
    work = f"Backlog of {STUDIES} studies, with {len(paths)} images"
    yield compared(work, "studies/min", own, "Baseline", peers)


def _through_a_node(paths, folder):
    with warm_node(folder) as (node, pacs):
        started = time.perf_counter()
        send(node.address, paths)
        return pacs.wait_for_reports(STUDIES) - started
