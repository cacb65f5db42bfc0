from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.anatomy import Region
from models.geometry import Box
from pipelines.conclusion import Conclusion, Part, combine
from pipelines.results import Finding, ImageResult, Side, Status, Verdict


def view(verdict, side=None):
    findings = (Finding(Box(0, 0, 1, 1), 0.5, verdict, side=side),)
    return ImageResult(
        Status.ANALYSED, region=Region.WRIST, laterality=side, verdict=verdict, findings=findings
    )


POSITIVE, DOUBTFUL, NEGATIVE = map(view, Verdict)
BROKEN = ImageResult(Status.FAILED, "truncated")
TOO_SMALL = ImageResult(Status.SKIPPED, "too small")
CHEST = ImageResult(Status.SKIPPED, "chest", in_scope=False)


@pytest.mark.parametrize(
    ("results", "conclusion"),
    [
        ([NEGATIVE, NEGATIVE], Conclusion.NEGATIVE),
        ([NEGATIVE, CHEST], Conclusion.NEGATIVE),
        ([NEGATIVE, BROKEN], Conclusion.INCOMPLETE),
        ([NEGATIVE, TOO_SMALL], Conclusion.INCOMPLETE),
        ([BROKEN], Conclusion.INCOMPLETE),
        ([CHEST], Conclusion.NOT_ANALYSED),
        ([NEGATIVE, DOUBTFUL, BROKEN], Conclusion.DOUBTFUL),
    ],
)
def test_conclusions(results, conclusion):
    assert combine(results).conclusion is conclusion


@given(st.lists(st.sampled_from([DOUBTFUL, NEGATIVE, BROKEN, CHEST])), st.integers(0, 20))
def test_a_positive_view_is_never_outweighed(others, position):
    assert (
        combine([*others[:position], POSITIVE, *others[position:]]).conclusion
        is Conclusion.POSITIVE
    )


def test_left_and_right_stay_apart():
    results = [
        view(Verdict.NEGATIVE, Side.RIGHT),
        view(Verdict.NEGATIVE, Side.LEFT),
        view(Verdict.POSITIVE, Side.LEFT),
    ]
    assert combine(results).parts == (
        Part((Region.WRIST,), Side.LEFT, Verdict.POSITIVE, views=2),
        Part((Region.WRIST,), Side.RIGHT, Verdict.NEGATIVE, views=1),
    )


def test_neighbouring_regions_share_a_verdict_and_distant_ones_do_not():
    results = [
        replace(POSITIVE, region=Region.HAND),
        replace(NEGATIVE, region=Region.KNEE),
        NEGATIVE,
    ]
    assert combine(results).parts == (
        Part((Region.WRIST, Region.HAND), None, Verdict.POSITIVE, views=2),
        Part((Region.KNEE,), None, Verdict.NEGATIVE, views=1),
    )
