"""The truth is checked against the pixels, since other tests rely on it."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspection.domain.errors import DataError
from inspection.sim.parts import DEFECTS, render_part

EVERY_DEFECT = [(kind, defect) for kind, defects in DEFECTS.items() for defect in defects]
numbers = st.integers(0, 2**40)
examples = settings(max_examples=15, deadline=None, derandomize=True)


def round_the_part(part, radius_px, samples=1440):
    """Grey levels on the part's circle of that radius, clockwise from element 0."""
    truth = part.truth
    short = np.array([np.cos(truth.short_axis_rad), np.sin(truth.short_axis_rad)])
    squash = np.eye(2) - (1 - truth.axis_ratio) * np.outer(short, short)
    x, y = np.linalg.solve(squash, [np.cos(truth.angle_rad), np.sin(truth.angle_rad)])
    angles = np.arctan2(y, x) + np.linspace(0, 2 * np.pi, samples, endpoint=False)
    points = (
        truth.centre_xy + radius_px * np.column_stack([np.cos(angles), np.sin(angles)]) @ squash
    )
    grey = cv2.cvtColor(part.image, cv2.COLOR_BGR2GRAY)
    return cv2.remap(grey, points[None].astype(np.float32), None, cv2.INTER_LINEAR)[0].astype(float)


def test_default_washer_is_the_papers():
    part = render_part("washer", seed=1)
    assert (part.image.shape, part.image.dtype) == ((1000, 1000, 3), np.uint8)
    assert (part.mask.shape, part.mask.dtype, part.mask.max()) == ((1000, 1000), np.uint8, 0)
    assert (part.defect, part.truth.defects, part.truth.elements) == (None, (), 45)
    assert 2 * part.truth.outer_radius_px == pytest.approx(880, abs=3)


@pytest.mark.parametrize("design", range(8))
def test_outline_and_bore_are_where_the_truth_says(design):
    part = render_part("washer", seed=design, design=design, size_px=500)
    offsets = np.arange(-5, 6)
    # An unlit bevel merges with a dark table, so there the steepest edge lies a little inside.
    tolerance = 1 if part.image[0, 0, 1] > 100 else 3
    for radius in (part.truth.outer_radius_px, part.truth.inner_radius_px):
        rays = np.array([round_the_part(part, radius + offset) for offset in offsets])
        edges = offsets[np.abs(np.gradient(rays, axis=0)).argmax(axis=0)]
        assert np.abs(np.median(edges.reshape(8, -1), axis=1)).max() <= tolerance


@pytest.mark.parametrize(("kind", "inset"), [("gear", 9), ("nut", 9), ("bearing", 66)])
@pytest.mark.parametrize("design", [0, 6])
def test_element_count_and_angle_match_the_pixels(kind, inset, design):
    part = render_part(kind, seed=3, design=design, size_px=500)
    levels = round_the_part(part, part.truth.outer_radius_px - inset)
    spectrum = np.fft.rfft(levels)
    assert 3 + np.abs(spectrum[3:]).argmax() == part.truth.elements
    assert abs(np.angle(spectrum[part.truth.elements])) < 0.1 * 2 * np.pi


@pytest.mark.parametrize(("teeth", "frame_px"), [(36, 400), (45, 400), (54, 480)])
def test_another_tooth_count_scales_the_diameter_and_keeps_the_band(teeth, frame_px):
    part = render_part("washer", seed=2, elements=teeth, size_px=400)
    outer = part.truth.outer_radius_px
    assert part.image.shape == (frame_px, frame_px, 3)
    assert outer == pytest.approx(176 * teeth / 45, rel=0.004)
    ripple = np.array(
        [abs(np.fft.rfft(round_the_part(part, outer - inset))[teeth]) for inset in range(3, 64)]
    )
    toothed = 3 + np.flatnonzero(ripple > 0.25 * np.median(ripple))
    assert (toothed.min(), toothed.max()) == pytest.approx((6, 55), abs=2)


@pytest.mark.parametrize(("kind", "defect"), EVERY_DEFECT)
@examples
@given(seed=numbers, design=numbers)
def test_a_defect_shows_inside_its_mask_and_nowhere_else(kind, defect, seed, design):
    good, bad = (
        render_part(kind, seed=seed, design=design, defect=each, size_px=256)
        for each in (None, defect)
    )
    change = cv2.absdiff(good.image, bad.image).max(axis=-1)
    assert set(np.unique(bad.mask)) == {0, 255}
    assert (change[bad.mask > 0] >= 12).sum() >= 3
    far = cv2.dilate(bad.mask, np.ones((15, 15), np.uint8)) == 0
    assert change[far].max(initial=0) <= 12
    (truth,) = bad.truth.defects
    rows, columns = np.nonzero(bad.mask)
    reach = np.hypot(columns - truth.centre_xy[0], rows - truth.centre_xy[1]).max()
    assert (bad.defect, truth.kind) == (defect, defect)
    assert reach == pytest.approx(truth.radius_px, abs=0.6)


@pytest.mark.parametrize("defect", DEFECTS["washer"])
def test_washer_defects_span_7_to_35_px_at_full_size(defect):
    parts = (render_part("washer", seed=seed, defect=defect, size_px=500) for seed in range(30))
    radii = [2 * part.truth.defects[0].radius_px for part in parts]
    assert 5 <= min(radii) <= 10
    assert 28 <= max(radii) <= 40


@pytest.mark.parametrize("seed", range(4))
def test_the_named_element_is_the_missing_one(seed):
    part = render_part("gear", seed=seed, defect="missing_tooth", size_px=300)
    teeth = round_the_part(part, part.truth.outer_radius_px - 8, samples=30)
    assert np.flatnonzero(teeth < 60).tolist() == [part.truth.defects[0].element]


def test_a_flipped_nut_is_mirrored():
    good, flipped = (
        round_the_part(render_part("nut", seed=0, defect=defect, size_px=300), 105) > 50
        for defect in (None, "flipped")
    )
    assert (good == flipped[::-1]).mean() > 0.95
    assert (good == flipped).mean() < 0.7


def test_dust_varies_is_light_and_dark_and_ignores_the_label():
    parts = [render_part("washer", seed=seed, size_px=256) for seed in range(20)]
    counts = [len(part.truth.dust) for part in parts]
    assert min(counts) <= 3 and max(counts) >= 15
    dented = render_part("washer", seed=0, defect="dent", size_px=256)
    assert dented.truth.dust == parts[0].truth.dust

    dusty = render_part("washer", seed=int(np.argmax(counts)))
    grey = cv2.cvtColor(dusty.image, cv2.COLOR_BGR2GRAY)
    contrast = grey.astype(int) - cv2.medianBlur(grey, 11)
    specks = [contrast[round(s.centre_xy[1]), round(s.centre_xy[0])] for s in dusty.truth.dust]
    assert min(specks) < -40 and max(specks) > 40


@pytest.mark.parametrize("kind", DEFECTS)
@examples
@given(seed=numbers, design=numbers)
def test_the_whole_part_is_in_the_frame(kind, seed, design):
    truth = render_part(kind, seed=seed, design=design, size_px=256).truth
    assert np.abs(np.subtract(truth.centre_xy, 127.5)).max() + truth.outer_radius_px < 127


@pytest.mark.parametrize(
    ("kind", "elements"),
    [("washer", 24), ("washer", 120), ("gear", 12), ("bearing", 6), ("nut", 3), ("nut", 8)],
)
@pytest.mark.parametrize("design", range(3))
def test_extreme_element_counts_keep_a_bore_and_every_defect(kind, elements, design):
    for defect in DEFECTS[kind]:
        part = render_part(
            kind, seed=0, defect=defect, design=design, elements=elements, size_px=256
        )
        assert part.truth.elements == elements
        assert part.truth.inner_radius_px > 3
        assert part.mask.any()


def test_five_megapixels_show_the_same_part_as_a_thumbnail():
    large, small = (render_part("washer", seed=4, size_px=size).image for size in (2304, 256))
    reduced = cv2.resize(large, (256, 256), interpolation=cv2.INTER_AREA)
    assert np.corrcoef(reduced.ravel(), small.ravel())[0, 1] > 0.97


def test_a_seed_repeats_across_threads_and_after_other_parts():
    def photo(defect):
        return render_part("nut", seed=9, defect=defect, size_px=256).image.tobytes()

    order = [None, *DEFECTS["nut"]]
    first = [photo(defect) for defect in order]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(photo, order * 2)) == first * 2
    assert len(set(first)) == len(order)


def test_designs_differ_in_rig_and_product():
    parts = [render_part("washer", seed=0, design=design, size_px=256) for design in range(12)]
    corners = [part.image[:8, :8].mean() for part in parts]
    bores = [part.truth.inner_radius_px / part.truth.outer_radius_px for part in parts]
    ratios = [part.truth.axis_ratio for part in parts]
    assert min(corners) < 25 and max(corners) > 190
    assert np.ptp(bores) > 0.15
    assert min(ratios) < 0.98 and max(ratios) == 1
    nuts = [render_part("nut", seed=0, design=design, size_px=256) for design in range(5)]
    assert [nut.truth.elements for nut in nuts] == [4, 6, 3, 5, 6]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("bolt", {}, "use washer, gear"),
        ("washer", {"defect": "rust"}, "use chip, dent"),
        ("washer", {"seed": -1}, "seed is -1"),
        ("washer", {"design": -1}, "design is -1"),
        ("washer", {"size_px": 255}, "use 256 to 3200"),
        ("washer", {"size_px": 10**6}, "use 256 to 3200"),
        ("washer", {"elements": 0}, "use 24 to 120"),
        ("washer", {"elements": 90, "size_px": 2000}, "frame of 4000 px"),
        ("cap", {"elements": 4}, "leave the count out"),
    ],
)
def test_bad_options_name_the_way_out(kind, options, message):
    with pytest.raises(DataError, match=message):
        render_part(kind, **{"seed": 0, **options})
