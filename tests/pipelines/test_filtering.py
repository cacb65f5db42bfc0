from importlib.resources import files

import numpy as np
import pytest
from pydicom import dcmread
from sklearn.datasets import load_sample_image

from models.anatomy import Projection, Region
from pipelines.filtering import gatekeeper
from pipelines.filtering.claims import named_out_of_scope
from pipelines.filtering.gatekeeper import INVERTED
from pipelines.reading.header import Header
from pipelines.results import Status
from tests.support.images import CHEST, LEG, grey, leg_pixels, radiograph, saved


@pytest.fixture
def result_of(analyser, tmp_path):
    return lambda dataset: analyser.analyse(saved(dataset, tmp_path / "image")).result


def assert_skipped(result, reason=""):
    assert (result.status, result.probability, result.verdict) == (Status.SKIPPED, None, None)
    assert reason in result.reason


def test_a_real_cr_from_another_scanner_is_recognised(analyser):
    result = analyser.analyse(LEG).result
    assert result.region in (Region.LOWER_LEG, Region.ANKLE)
    assert (result.projection, result.hardware, result.cast, result.notes) == (
        Projection.FRONTAL,
        False,
        False,
        (),
    )


@pytest.mark.parametrize(
    ("body_part", "in_scope"), [("CHEST", False), ("", False), ("SHOULDER", True)]
)
def test_a_chest_is_skipped_whatever_its_header_says(result_of, body_part, in_scope):
    chest = dcmread(CHEST)
    chest.BodyPartExamined = body_part
    result = result_of(chest)
    assert_skipped(result, "chest")
    assert result.in_scope is in_scope


@pytest.mark.parametrize("name", ["693_UNCR.dcm", "MR2_UNCR.dcm", "US1_UNCR.dcm"])
def test_other_modalities_are_skipped_under_a_radiograph_header(result_of, name):
    values = dcmread(files("data_store") / "data" / name).pixel_array.astype(float)
    values = values.mean(axis=2) if values.ndim == 3 else values
    assert_skipped(
        result_of(radiograph((255 * (values - values.min()) / np.ptp(values)).astype(np.uint8)))
    )


def test_a_photograph_is_skipped_in_colour_and_in_grey(result_of):
    photograph = load_sample_image("flower.jpg")
    assert_skipped(result_of(radiograph(photograph)), "colour")
    assert_skipped(result_of(radiograph(photograph[..., 1].copy())))


def test_teeth_are_skipped(analyser, data):
    for path in sorted((data / "out-of-scope/dental").iterdir())[::20]:
        assert_skipped(analyser.analyse(path).result)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda leg: leg[::8, ::8].copy(), "too small"),
        (lambda leg: np.full_like(leg, 90), "blank"),
        (lambda leg: leg // 40 * 40, ""),
        (lambda leg: np.clip(leg * 2.0, 0, 255).astype(np.uint8), ""),
        (lambda leg: np.clip(leg * 9.0, 0, 255).astype(np.uint8), ""),
    ],
    ids=["small", "blank", "few greys", "white bone", "white limb"],
)
def test_a_spoilt_limb_is_skipped_and_never_negative(result_of, spoil, reason):
    result = result_of(radiograph(spoil(leg_pixels())))
    assert_skipped(result, reason)
    assert result.in_scope


def test_a_wrongly_inverted_image_is_put_right(result_of, fractured):
    plain, inverted = (
        result_of(radiograph(pixels)) for pixels in (grey(fractured), 255 - grey(fractured))
    )
    assert inverted.notes == (INVERTED,)
    assert inverted.probability == pytest.approx(plain.probability, abs=0.03)


def test_clear_pixels_outrank_a_wrong_header_and_say_so(result_of, healthy):
    result = result_of(radiograph(grey(healthy), BodyPartExamined="CHEST"))
    assert result.notes == (
        f"The header names the chest, but the pixels show the {result.region}.",
    )


def test_a_limb_skipped_for_its_header_leaves_its_study_incomplete(result_of, monkeypatch):
    monkeypatch.setattr(gatekeeper, "SURE", 1.0)
    result = result_of(radiograph(leg_pixels(), BodyPartExamined="LSPINE"))
    assert_skipped(result, "the header names the spine")
    assert result.in_scope


def test_no_view_of_a_double_picture_is_lost(result_of, fractured, healthy):
    for pair, half in (((fractured, healthy), 0), ((healthy, fractured), 1)):
        result = result_of(radiograph(np.hstack([grey(path) for path in pair])))
        assert result.findings[0].box.centre[0] // (result.size.width / 2) == half


@pytest.mark.parametrize(
    ("body_part", "named"),
    [
        ("CSPINE", "the spine"),
        ("l-spine", "the spine"),
        ("SKULL", "the skull"),
        ("Teeth", "teeth"),
        ("FEMUR HEAD", None),
        ("EXTREMITY", None),
        ("", None),
    ],
)
def test_body_parts_that_a_header_names(body_part, named):
    assert named_out_of_scope(Header(body_part)) == named
