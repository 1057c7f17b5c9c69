import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.imaging.alignment import align
from inspection.imaging.gauges import dimensions
from inspection.imaging.locate import locate
from inspection.imaging.survey import face_elements, survey
from inspection.imaging.unwrap import unwrap
from inspection.sim.parts import render_part

SEEDED = settings(max_examples=15, deadline=None, derandomize=True)


def shape_of(image, elements):
    pose = locate(image)
    return survey([(image, pose)], bore_ratio=pose.bore_ratio, elements=elements)


def view_of(image, shape):
    pose = locate(image, bore_ratio=shape.bore_ratio)
    return unwrap(image, pose, shape, align(image, pose, shape)[0])


@SEEDED
@given(angle=st.floats(0.1, 6.2), share=st.floats(0.5, 0.9), zoom=st.sampled_from([1, 4]))
def test_a_mark_in_the_view_leads_back_to_the_photo(draw, angle, share, zoom):
    image = cv2.resize(draw(aspect=1.1), None, fx=zoom, fy=zoom)
    mark = np.rint(
        zoom * (np.array([250, 230]) + 160 * share * np.array([np.cos(angle), np.sin(angle)]))
    )
    cv2.circle(image, mark.astype(int).tolist(), 3 * zoom, 255, -1)
    view = view_of(image, shape_of(image, 1))
    centre = (np.argwhere(view.pixels[..., 0] > 230).mean(axis=0) + 0.5) / view.valid.shape
    assert view.geometry.to_photo(*centre) == pytest.approx(mark, abs=0.6 * zoom)


@SEEDED
@given(count=st.integers(3, 120), turn=st.floats(0, 6.28))
def test_elements_on_the_face_are_counted(draw, count, turn):
    image = draw(stripes=count, turn=turn)
    assert face_elements(image, locate(image)) == count


@pytest.mark.parametrize(
    ("kind", "design"), [("washer", 2), ("bearing", 0), ("cap", 0), ("cap", 1)]
)
def test_side_light_neither_hides_nor_invents_elements(kind, design):
    part = render_part(kind, seed=0, design=design, size_px=600)
    assert face_elements(part.image, locate(part.image)) == (part.truth.elements or 1)


@SEEDED
@given(turn=st.floats(0, 6.28))
def test_like_phase_lands_in_like_columns(draw, turn):
    first = draw(stripes=20, lobes=5)
    shape = shape_of(first, 5)
    difference = cv2.absdiff(
        view_of(first, shape).pixels, view_of(draw(stripes=20, lobes=5, turn=turn), shape).pixels
    )
    assert difference.mean() < 3


def test_the_band_of_elements_is_found(draw):
    assert shape_of(draw(stripes=30), 30).band == pytest.approx((0.65, 0.9), abs=0.01)


def test_the_background_is_replaced_but_a_burr_stays(draw):
    shape = shape_of(draw(), 1)
    other = draw(background=90, slope=60)
    assert cv2.absdiff(view_of(other, shape).pixels, view_of(draw(), shape).pixels).mean() < 2
    cv2.circle(other, (250, 402), 6, 200, -1)
    assert view_of(other, shape).pixels[-2].max() > 120


def test_dimensions(draw):
    image = draw(aspect=1.02, bore_shift=(3, 4))
    found = dimensions(locate(image), shape_of(image, 1))
    expected = {
        "outer_diameter_px": 340,
        "inner_diameter_px": 136,
        "eccentricity_px": 5,
        "roundness_px": 3.4,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=0.4)


def test_a_missing_tooth_is_not_counted():
    good, bad = (
        render_part("gear", seed=0, defect=d, size_px=600) for d in (None, "missing_tooth")
    )
    teeth = good.truth.elements
    counts = [
        dimensions(locate(p.image), shape_of(good.image, teeth))["elements"] for p in (good, bad)
    ]
    assert counts == [teeth, teeth - 1]
