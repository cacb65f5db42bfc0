"""The speed benchmark's baseline must do the same job, or its ratios mean nothing."""

import numpy as np
import pytest

from benchmarks.speed import baseline
from benchmarks.speed.inputs import saved_study
from benchmarks.speed.table import compared
from tests.support.images import grey


def test_the_baseline_finds_classes_and_draws_the_same_fracture(analyser, fractured, tmp_path):
    (path,) = saved_study([grey(fractured)], tmp_path)
    ours, theirs = analyser.analyse(path, draw=True), baseline.analyse(path)
    own, other = ours.result.findings[0], theirs.result.findings[0]
    assert (other.verdict, other.ao) == (own.verdict, own.ao)
    assert other.probability == pytest.approx(own.probability, abs=0.02)
    assert other.box.iou(own.box) > 0.8
    assert np.corrcoef(theirs.drawing[:1000].ravel(), ours.drawing[:1000].ravel())[0, 1] > 0.95


def test_a_ratio_is_above_one_where_hairline_is_faster():
    assert compared("Time", "s", [1, 2, 9], "Peer", [6]).endswith("| Peer: 6 s | 3.00 |")
    assert compared("Rate", "images/s", [1, 2, 9], "Peer", [4]).endswith("| 0.50 |")
