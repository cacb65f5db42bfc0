import numpy as np
import pytest

from models.geometry import Size
from models.picture import for_display
from tests.support.images import leg_pixels


def displayed(pixels):
    return for_display(pixels.astype(np.float32), Size.of(pixels))


@pytest.mark.parametrize(
    "margins", [((0, 0), (300, 300)), ((90, 0), (0, 0)), ((80, 120), (200, 50))]
)
def test_white_margins_turn_black_and_leave_the_field(margins):
    leg = leg_pixels()[:, 20:-20]
    (top, _), (left, _) = margins
    picture = displayed(np.pad(leg, margins, constant_values=255))
    assert picture.field == pytest.approx(
        [left, top, left + leg.shape[1], top + leg.shape[0]], abs=16
    )
    assert picture.pixels[5, 5] == 0


def test_white_anatomy_that_fades_out_is_no_margin():
    thigh = np.tile(np.clip(np.linspace(1.3, 0, 400), 0, 1), (300, 1))
    picture = displayed(thigh)
    assert picture.field == (0, 0, 400, 300)
    assert picture.pixels[150, 20] == 1


def test_a_bone_that_leaves_the_field_is_no_margin():
    bone = np.zeros((400, 300))
    bone[:, 110:190] = 1
    assert displayed(bone).pixels[:, 150].min() == 1
