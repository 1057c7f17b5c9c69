"""Random fields: a part's own grain, mottle and tool marks, and a sensor's noise."""

from __future__ import annotations

import math
from statistics import NormalDist

import cv2
import numpy as np

from inspection.domain.view import Floats
from inspection.sim.design import Material
from inspection.sim.surface import Grid, ramp

_NORMAL = np.array([NormalDist().inv_cdf((i + 0.5) / 256) for i in range(256)], np.float32)


def white_noise(rng: np.random.Generator, shape: tuple[int, ...], sd: float = 1.0) -> Floats:
    """Normal noise of 256 levels, which is several times quicker to draw than the real thing."""
    count = math.prod(shape)
    octets = rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
    return np.asarray(cv2.LUT(octets.reshape(shape), _NORMAL * sd), np.float32)


def stretch(field: Floats, shape: tuple[int, ...]) -> Floats:
    """A coarse field enlarged smoothly to (rows, columns)."""
    return np.asarray(cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC))


def clouds(
    rng: np.random.Generator, shape: tuple[int, ...], cell_px: float, sd: float = 1.0
) -> Floats:
    """Smooth noise whose blobs are about `cell_px` across."""
    # Blobs finer than a pixel average out in it.
    fine = min(cell_px, 1.0)
    coarse = tuple(math.ceil(side * fine / cell_px) + 1 for side in shape)
    return stretch(white_noise(rng, coarse, sd * fine), shape)


def finish(rng: np.random.Generator, grid: Grid, material: Material, light_rad: float) -> Floats:
    """One part's texture, as the share by which each pixel is lighter than the material."""
    shape, scale = grid.radius.shape, grid.px_per_unit
    half = (shape[0] // 2, shape[1] // 2)
    mottle = clouds(rng, half, material.mottle_size * scale / 2, 0.8 * material.mottle)
    mottle += clouds(rng, half, material.mottle_size * scale / 6, 0.6 * material.mottle)
    bearing = grid.angle[1::2, 1::2] - light_rad
    mottle += material.sheen * np.cos(2 * bearing) * ramp(grid.radius[1::2, 1::2] / 150)
    texture = stretch(mottle, shape)
    texture += clouds(rng, shape, 2.0 * scale, material.grain)
    texture += _tool_marks(rng, grid, material)
    return texture


def _tool_marks(rng: np.random.Generator, grid: Grid, material: Material) -> Floats:
    """Circles from a lathe, or straight streaks from rolling, at any angle to the elements."""
    lines = white_noise(rng, (math.ceil(grid.x.size / max(2.5 * grid.px_per_unit, 1.5)), 12))
    lines *= material.streaks
    middle = lines.shape[0] / 2
    if material.turned:
        across = grid.radius * (middle / float(grid.x.max()))
        along = np.abs(grid.angle) * 2
    else:
        along, across = grid.local(0.0, 0.0, rng.uniform(0, math.pi))
        along *= 5 / float(grid.x.max())
        across *= middle / float(grid.x.max())
        along += 6
        across += middle
    marks = cv2.remap(lines, along, across, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(marks)
