"""What the speed costs in accuracy: all of `val`, beside the same networks in eager float32."""

import numpy as np

from benchmarks.speed import baseline
from benchmarks.speed.inputs import val_images
from benchmarks.speed.table import row, spread
from models.bundles.selection import Selection
from models.evaluation.summary import summarise
from pipelines.analyser import Analyser
from pipelines.evaluating import case_of
from pipelines.explaining import smooth_grad_cam
from pipelines.reading.reader import read
from tests.support.heat import by_the_formula

HEAT_MAPS = 30


def rows(data, _):
    analyser, images = Analyser(), val_images(data)

    def results():
        return [analyser.analyse(image.path, min_probability=0).result for image in images]

    ours = results()
    with baseline.eager():
        theirs = results()
    own, reference = (
        summarise(list(map(case_of, images, each)), analyser.thresholds).figures
        for each in (ours, theirs)
    )
    for name, key in (("AUC", "auc"), ("AP50", "ap50")):
        yield row(f"{name} on `val`", f"{own[key].value:.4f}", f"Eager: {reference[key].value:.4f}")
    same = sum(one.verdict == other.verdict for one, other in zip(ours, theirs, strict=True))
    yield row("The same verdict as eager", f"{same} of {len(images)}")

    found = [i for i, result in zip(images, ours, strict=True) if result.reported_findings]
    chosen = found[:: len(found) // HEAT_MAPS][:HEAT_MAPS]
    correlations = [_correlation(analyser, image.path) for image in chosen]
    work = f"Correlation of {HEAT_MAPS} heat maps with the formula over {baseline.COPIES} copies"
    yield row(work, spread(correlations, "").replace("  ", " "))


def _correlation(analyser, path):
    picture = read(path).picture()
    search = analyser.searcher.search(picture, analyser.views.classify(picture))
    look = search.candidates[0].strongest_look
    expected = by_the_formula(Selection().load("detector").network, look, baseline.COPIES)
    found = smooth_grad_cam(search.detector.runner, look)
    return np.corrcoef(found.ravel(), expected.ravel())[0, 1]
