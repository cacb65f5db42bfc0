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


def test_the_batched_map_is_the_formula(analyser):
    look = search(analyser, LEG)[1][0].looks[0]
    network = Selection().load("detector").network
    expected = by_the_formula(network, look, COPIES)
    assert expected.std() > 0
    assert smooth_grad_cam(Runner(network, FULL_PRECISION_CPU), look) == pytest.approx(
        expected, abs=0.01 * expected.max()
    )
    on_this_hardware = smooth_grad_cam(analyser.searcher.detector.runner, look)
    assert np.corrcoef(on_this_hardware.ravel(), expected.ravel())[0, 1] > 0.95


def test_the_heat_lies_on_the_finding(analyser, fractured):
    picture, candidates = search(analyser, fractured)
    heat = heat_map(analyser.searcher.detector.runner, picture, candidates[:1])
    row, column = np.unravel_index(heat.argmax(), heat.shape)
    assert candidates[0].box.contains(column, row)


def test_a_rerun_draws_the_same_picture(analyser, fractured):
    first, second = (analyser.analyse(fractured, draw=True) for _ in range(2))
    assert first.result.findings
    assert np.array_equal(first.drawing, second.drawing)
