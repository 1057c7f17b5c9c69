import numpy as np
import pytest

from inspection.domain.finding import Defect
from inspection.domain.verdict import Verdict
from inspection.imaging.overlay import draw_overlay


def rejected(*outline):
    defect = Defect("dent", {"x_px": 300, "y_px": 300}, {}, outline)
    return Verdict("a.png", "reject", 2.5, "a dent in the rim", (defect,))


def is_red(pixels):
    return (pixels[..., 2] > 200) & (pixels[..., 1] < 100)


def test_the_outline_is_drawn_where_the_defect_is_and_hides_nothing_inside():
    photo = np.full((600, 800, 3), 90, np.uint8)
    overlay = draw_overlay(photo, rejected((500, 200), (600, 200), (600, 260), (500, 260)))
    assert is_red(overlay[[200, 260, 230, 230], [550, 550, 500, 600]]).all()
    assert (overlay[206:254, 506:594] == 90).all()
    assert (overlay[270:600] == 90).all()
    assert (photo == 90).all()


@pytest.mark.parametrize("outline", [(), ((299, 299), (301, 299), (301, 301))])
def test_a_tiny_defect_is_ringed(outline):
    overlay = draw_overlay(np.full((640, 640), 90, np.uint8), rejected(*outline))
    assert (overlay[294:306, 294:306] == 90).all()
    assert is_red(overlay[300, 314])


@pytest.mark.parametrize("shape", [(100, 100), (512, 512, 4), (2048, 2448, 3)])
def test_the_verdict_is_written_at_the_same_relative_size(shape):
    overlay = draw_overlay(np.zeros(shape, np.uint8), Verdict("a", "accept", 0.3, ""))
    lettered_rows = (overlay.min(axis=2) > 200).any(axis=1).sum()
    assert 0.02 < lettered_rows / overlay.shape[1] < 0.05


def test_twelve_bits_in_sixteen_are_not_drawn_black():
    photo = np.full((500, 500), 2048, np.uint16)
    photo[0, 0] = 4095
    overlay = draw_overlay(photo, Verdict.error("a", "pièce 齿 \udcff\0 " * 50))
    assert overlay[250, 250].tolist() == [128, 128, 128]


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1)])
def test_any_shape_can_be_drawn(shape):
    assert draw_overlay(np.zeros(shape, np.uint8), rejected()).shape[2] == 3
