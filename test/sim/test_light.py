import math
from dataclasses import replace

import numpy as np
import pytest

from inspection.sim.design import Dice, metal
from inspection.sim.light import Light, Shader
from inspection.sim.surface import Grid, Surface

MATT = replace(metal(Dice(0, stream=0), on_light=False), specular=0.0)


def brightness(light, slope_x, material=MATT):
    """A tilted plate's green level, as a share of the material's own."""
    grid = Grid.covering(40, px_per_unit=0.5)
    plate = Surface.plate(grid, 1000 - grid.radius, material.colour, bevel=1)
    plate.height += slope_x * grid.x
    radiance = Shader(light, material).shade(plate, np.zeros_like(plate.height))
    return radiance[1, 22, 22] / material.colour[1]


@pytest.mark.parametrize("slope", [-0.8, -0.3, 0.0, 0.3, 0.8])
def test_a_lamp_follows_lamberts_law(slope):
    elevation = math.radians(50)
    expected = math.sin(elevation - math.atan(slope)) / math.sin(elevation)
    assert brightness(Light(1.0, 0.0, elevation, 0.0), slope) == pytest.approx(expected, abs=0.005)


def test_a_ring_light_favours_no_direction():
    ring = Light(0.0, 0.3, math.radians(50), 0.0)
    assert brightness(ring, 0.5) == pytest.approx(math.cos(math.atan(0.5)), abs=0.005)
    assert brightness(ring, -0.5) == pytest.approx(brightness(ring, 0.5), abs=0.001)


def test_the_highlight_is_at_the_mirror_angle():
    lamp = Light(1.0, 0.0, math.radians(50), 0.0)
    shiny = replace(MATT, specular=5.0, shininess=50.0)
    slopes = np.linspace(-1, 1, 41)
    brightest = slopes[np.argmax([brightness(lamp, slope, shiny) for slope in slopes])]
    assert brightest == pytest.approx(-math.tan(math.radians(20)), abs=0.05)
