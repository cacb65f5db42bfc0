from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from models.bundles.manifest import Thresholds
from models.errors import InputError
from models.evaluation.bootstrap import Bootstrap
from models.evaluation.calibration import (
    choose_thresholds,
    expected_calibration_error,
    fit_calibration,
)
from models.evaluation.case import Case
from models.evaluation.localisation import Matches
from models.evaluation.ranking import Ranking
from models.evaluation.summary import summarise
from models.geometry import Box

TRUE, ELSEWHERE = Box(0, 0, 10, 10), Box(50, 50, 60, 60)


def case(name, probability, boxes=(), detections=()):
    reason = "blank" if probability is None else None
    return Case(Path(name), name, bool(boxes), tuple(boxes), probability, reason, tuple(detections))


@given(st.integers(0, 10_000))
def test_ranking_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    scores, truth, weights = (
        rng.random(40).round(1),
        np.arange(40) % 3 == 0,
        rng.integers(1, 4, (1, 40)),
    )
    ranking = Ranking(scores, truth)
    assert ranking.auc(weights)[0] == pytest.approx(
        roc_auc_score(truth, scores, sample_weight=weights[0])
    )
    false, true, _ = roc_curve(truth, scores, sample_weight=weights[0], drop_intermediate=False)
    assert ranking.sensitivity_at(0.9, weights)[0] == pytest.approx(true[false <= 0.1 + 1e-9].max())


def test_average_precision_and_froc_by_hand():
    cases = [
        case("hit, then the same again", 0.9, [TRUE], [(TRUE, 0.9), (TRUE, 0.8)]),
        case("late hit", 0.7, [TRUE], [(TRUE, 0.7)]),
        case("healthy", 0.95, [], [(ELSEWHERE, 0.95)]),
    ]
    matches, once = Matches(cases, 0.5), np.ones((1, 3))
    assert matches.average_precision(once)[0] == pytest.approx((51 * 1 + 50 * 2 / 3) / 101)
    assert [matches.found_at(rate, once)[0] for rate in (0.2, 0.4, 0.7)] == [0, 0.5, 1]


def test_calibration_error_by_hand():
    probabilities, truth = np.array([0.15, 0.15, 0.95, 0.95]), np.array([False, False, True, False])
    assert expected_calibration_error(probabilities, truth, np.ones((1, 4)))[0] == pytest.approx(
        0.3
    )


def test_calibration_recovers_the_true_curve_and_thresholds_keep_their_promises():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 20_000)
    probabilities = 1 / (1 + np.exp(-(2 * logits - 3)))
    truth = rng.random(len(logits)) < probabilities
    calibration = fit_calibration(logits, truth)
    assert (calibration.slope, calibration.intercept) == pytest.approx((2, -3), abs=0.15)
    thresholds = choose_thresholds(probabilities, truth)
    assert np.mean(probabilities[truth] >= thresholds.doubtful) >= 0.92
    assert np.mean(probabilities[~truth] < thresholds.positive) >= 0.98
    with pytest.raises(InputError, match="no better than chance"):
        fit_calibration(-logits, truth)


def test_views_of_one_patient_do_not_narrow_the_interval():
    right = np.repeat(np.arange(30) % 2, 8)
    by_image = Bootstrap([str(n) for n in range(240)]).share(right, np.ones(240))
    by_patient = Bootstrap([str(n // 8) for n in range(240)]).share(right, np.ones(240))
    assert by_patient.value == by_image.value == 0.5
    assert by_patient.high - by_patient.low > 2 * (by_image.high - by_image.low)


def test_a_skipped_fracture_is_a_miss_and_one_class_has_no_auc():
    cases = [case("a", 0.9, [TRUE], [(TRUE, 0.9)]), case("b", None, [TRUE])]
    summary = summarise(cases, Thresholds(doubtful=0.2, positive=0.7))
    assert summary.figures["sensitivity_at_doubtful"].value == 0.5
    assert summary.figures["fracture_marked_at_positive"].value == 0.5
    assert summary.figures["auc"] is summary.figures["specificity_at_positive"] is None
    assert summary.not_analysed == {"blank": 1}


def test_three_right_of_three_is_no_certainty():
    estimate = Bootstrap(list("abcdef")).share(np.ones(6), [1, 1, 1, 0, 0, 0])
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((1, 0.2924, 1))
