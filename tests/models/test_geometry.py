import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.geometry import Box, Geometry, Size

views = st.builds(
    Geometry.looking_at,
    centre=st.tuples(st.floats(140, 160), st.floats(90, 110)),
    scale=st.floats(0.25, 2.5),
    size=st.just(Size(192, 160)),
    degrees=st.floats(0, 360),
    mirrored=st.booleans(),
    stretch=st.floats(0.8, 1.25),
)


@given(views, views, st.tuples(st.floats(0, 4000), st.floats(0, 4000)))
def test_points_come_back_from_a_chain_of_views(first, second, point):
    chained = first.then(second)
    assert chained.forward(point) == pytest.approx(second.forward(first.forward(point)), abs=1e-6)
    assert chained.back(chained.forward(point)) == pytest.approx(point, abs=1e-6)


@given(views)
def test_pixels_go_where_points_go(view):
    ys, xs = np.indices((200, 300)) + 0.5
    spot = np.exp(-((xs - 153) ** 2 + (ys - 96) ** 2) / 50).astype(np.float32)
    warped = view.warp(spot)
    rows, columns = np.indices(warped.shape) + 0.5
    centroid = [np.average(columns, weights=warped), np.average(rows, weights=warped)]
    assert centroid == pytest.approx(view.forward((153, 96)), abs=0.15)


def test_shrinking_does_not_alias_grid_lines():
    lines = np.tile(np.float32([0, 1]), (400, 200))
    assert Geometry.resizing(Box(0, 0, 400, 400), Size(100, 100)).warp(lines) == pytest.approx(0.5)


def test_overlap():
    assert Box(0, 0, 2, 2).iou(Box(1, 0, 3, 2)) == pytest.approx(1 / 3)
    assert Box(0, 0, 1, 1).iou(Box(2, 2, 3, 3)) == 0
