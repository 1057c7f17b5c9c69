import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.domain.errors import PartError
from inspection.imaging.locate import locate

SEEDED = settings(max_examples=25, deadline=None, derandomize=True)
LIGHTS = st.sampled_from([(200, 30), (40, 210), (150, 90)])


@SEEDED
@given(
    x=st.floats(230, 290),
    y=st.floats(220, 260),
    radius=st.floats(50, 170),
    bore=st.sampled_from([0, 0.25, 0.5, 0.7]),
    aspect=st.floats(1, 1.4),
    tilt=st.floats(0, 3.14),
    light=LIGHTS,
    slope=st.floats(-40, 40),
)
def test_any_ellipse_is_found_to_a_fraction_of_a_pixel(
    draw, x, y, radius, bore, aspect, tilt, light, slope
):
    image = draw(
        (x, y),
        radius,
        bore,
        aspect=aspect,
        tilt=tilt,
        part=light[0],
        background=light[1],
        slope=slope,
    )
    pose = locate(image)
    assert pose.lobes == 0
    assert pose.centre == pytest.approx((x, y), abs=0.3)
    assert pose.outer.radius == pytest.approx(radius, abs=0.3)
    assert pose.outer.aspect == pytest.approx(aspect, abs=0.01)
    assert pose.bore_ratio == pytest.approx(bore, abs=0.01)


@SEEDED
@given(lobes=st.integers(3, 60), turn=st.floats(0, 6.28), aspect=st.floats(1, 1.2), light=LIGHTS)
def test_lobes_are_counted(draw, lobes, turn, aspect, light):
    pose = locate(
        draw(lobes=lobes, depth=0.15, turn=turn, aspect=aspect, part=light[0], background=light[1])
    )
    assert pose.lobes == lobes
    assert pose.outer.centre == pytest.approx((250, 230), abs=0.5)
    assert pose.outer.radius == pytest.approx(170, abs=2.5)


def test_the_centre_lies_between_the_two_circles(draw):
    pose = locate(draw(bore_shift=(6, -8)))
    assert pose.eccentricity_px == pytest.approx(10, abs=0.3)
    assert pose.centre == pytest.approx((253, 226), abs=0.3)


@pytest.mark.parametrize("lobes", [0, 24])
def test_a_shadow_does_not_move_the_part(draw, lobes):
    pose = locate(draw(lobes=lobes, part=70, background=220, shadow=0.5))
    assert pose.lobes == lobes
    assert pose.outer.centre == pytest.approx((250, 230), abs=1)


def test_a_part_may_fill_the_frame_or_be_small_in_it(draw):
    assert locate(draw((199.5, 199.5), 198, size=(400, 400))).outer.radius == pytest.approx(
        198, abs=0.3
    )
    small = locate(draw((1300, 200), 60, size=(1000, 1500)))
    assert small.centre == pytest.approx((1300, 200), abs=0.3)
    assert small.bore_ratio == pytest.approx(0.4, abs=0.01)


def test_wide_flash_leaves_a_gap_in_the_edge(draw):
    flash = cv2.ellipse(draw(), (250, 230), (172, 172), 0, 0, 60, 200, 24)
    assert locate(draw()).gaps == 0
    assert locate(flash).gaps == pytest.approx(1 / 6, abs=0.03)


def test_a_recess_is_not_taken_for_a_bore(draw):
    image = draw(bore=0)
    cv2.circle(image, (250, 230), 60, 130, -1)
    assert locate(image).bore is None


def test_depth_and_channels_make_no_difference(draw):
    grey = draw()
    forms = [
        grey[..., None],
        np.dstack([grey] * 3),
        np.dstack([grey] * 4),
        grey.astype(np.uint16) * 257,
    ]
    for image in (*forms, grey.astype(np.uint16) * 16):
        assert locate(image).outer.radius == pytest.approx(locate(grey).outer.radius, abs=0.02)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda draw: np.zeros((300, 300), np.uint8), "black"),
        (lambda draw: np.full((300, 300), 180, np.uint8), "blank"),
        (lambda draw: np.random.default_rng(0).integers(0, 255, (300, 300), np.uint8), "no part"),
        (
            lambda draw: cv2.rectangle(
                np.zeros((300, 300), np.uint8), (30, 100), (270, 160), 200, -1
            ),
            "no part",
        ),
        (lambda draw: draw((150, 230)), "cut off"),
        (lambda draw: draw((80, 230)), "cut off"),
        (lambda draw: draw((10, 230)), "cut off"),
        (lambda draw: draw((100, 230), lobes=20), "cut off"),
        (lambda draw: np.hstack([draw(), draw()]), "more than one"),
        (lambda draw: np.hstack([draw(), draw(radius=70)]), "more than one"),
        (lambda draw: np.hstack([draw(), draw()[:, :250]]), "more than one"),
        (lambda draw: np.maximum(draw((140, 230), 115), draw((368, 230), 115)), "more than one"),
        (lambda draw: draw().astype(np.float32), "uint8"),
        (lambda draw: None, "uint8"),
        (lambda draw: np.zeros((8, 8), np.uint8), "each side"),
    ],
)
def test_anything_but_one_whole_part_is_refused(draw, make, reason):
    with pytest.raises(PartError, match=reason):
        locate(make(draw))
