"""From a file to its findings, classes and drawn heat map, in a warm process."""

from functools import partial

from benchmarks.speed import baseline
from benchmarks.speed.inputs import large_images, saved_study
from benchmarks.speed.table import compared, in_turns, seconds_of
from pipelines.analyser import Analyser

IMAGES = 12


def rows(data, folder):
    ours = partial(Analyser().analyse, draw=True)
    for name, fractured in (("with a heat map", True), ("without a finding", False)):
        # Choosing them also warms both, and leaves both the same number of heat maps to make.
        paths = [
            path
            for path in saved_study(large_images(data, fractured, IMAGES), folder)
            if bool(count := len(ours(path).result.findings)) == fractured
            and len(baseline.analyse(path).result.findings) == count
        ]
        timed = [partial(seconds_of, each) for each in (ours, baseline.analyse)]
        own, theirs = in_turns(timed, paths)
        yield compared(f"Pipeline on one such image {name}", "s", own, "Baseline", theirs)
