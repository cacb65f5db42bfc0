from dataclasses import replace

import numpy as np
import pytest

from models.bundles.selection import Selection
from models.hardware import FULL_PRECISION_CPU
from models.running.runner import Runner
from pipelines.explaining import COPIES, heat_map, smooth_grad_cam
from pipelines.reading.reader import read
from tests.support.heat import by_the_formula
from tests.support.images import LEG


def search(analyser, path):
    picture = read(path).picture()
    return picture, analyser.searcher.search(picture, analyser.views.classify(picture)).candidates


@pytest.mark.parametrize("peak", [None, (0, 47), (1, 4), (20, 21), (44, 3)])
def test_the_batched_map_is_the_formula(analyser, peak):
    look = search(analyser, LEG)[1][0].looks[0]
    look = replace(look, peak=peak or look.peak)
    network = Selection().load("detector").network
    expected = by_the_formula(network, look, COPIES)
    assert expected.std() > 0
    assert smooth_grad_cam(Runner(network, FULL_PRECISION_CPU), look) == pytest.approx(
        expected, abs=0.001 * expected.max()
    )


def test_this_hardwares_map_is_like_the_formula_over_25_copies(analyser, fractured):
    look = search(analyser, fractured)[1][0].looks[0]
    expected = by_the_formula(Selection().load("detector").network, look, 25)
    found = smooth_grad_cam(analyser.searcher.detector.runner, look)
    assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.95


def test_the_heat_lies_on_the_finding(analyser, fractured):
    picture, candidates = search(analyser, fractured)
    heat = heat_map(analyser.searcher.detector.runner, picture, candidates[:1])
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    assert candidates[0].box.contains(column, row)


def test_a_rerun_draws_the_same_picture(analyser, fractured):
    first, second = (analyser.analyse(fractured, draw=True) for _ in range(2))
    assert first.result.findings
    assert np.array_equal(first.drawing, second.drawing)
