"""Find an outline in the full photo to a fraction of a pixel."""

from __future__ import annotations

import cv2
import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.pixels import inside, sample, strongest_channel

_STEP = np.array([-1, 0, 1], np.float32)


def slopes(strips: Image, *, across: int) -> Floats:
    """The step in brightness along each row of colour `strips`, averaged `across` rows."""
    smooth = np.array([1, 2, 1], np.float32) / 4 if across == 3 else np.ones(1, np.float32)
    return strongest_channel(cv2.sepFilter2D(strips, cv2.CV_32F, _STEP, smooth))


def peak_shift(before: Floats, peak: Floats, after: Floats) -> Floats:
    """How far the top of the parabola through three samples lies from the middle one."""
    shift: Floats = np.clip(
        (after - before) / np.maximum(4 * peak - 2 * (before + after), 1e-6), -1, 1
    )
    return shift


def nearest_edges(image: Image, x: Floats, y: Floats, *, across: int) -> tuple[Floats, Floats]:
    """The best edge along each row of positions: its place (-1 to 1) and its strength.

    The middle of a row is where the edge is expected, and edges near it are preferred.
    """
    steps = x.shape[1]
    slope = slopes(sample(image, x, y), across=across)
    place = np.linspace(-1, 1, steps, dtype=np.float32)
    best = (slope * (1 - 0.6 * place**2))[:, 1:-1].argmax(axis=1) + 1
    rows = np.arange(len(best))
    peak = slope[rows, best]
    shift = peak_shift(slope[rows, best - 1], peak, slope[rows, best + 1])
    seen = inside(image, x[rows, best + 1], y[rows, best + 1])
    return (best + shift) * (2 / (steps - 1)) - 1, (peak + 1e-3) * seen
