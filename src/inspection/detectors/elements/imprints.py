"""Lift a real defect off its part, so that it can be printed on good elements at any size."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from inspection.domain.shape import FINER, SMALLEST_DEFECT_PX
from inspection.domain.view import Floats, Image
from inspection.imaging.elements import usual_look

_REACH_PX, _NEAR_PX = 32, 12
_LEAST_RADIUS_PX = SMALLEST_DEFECT_PX / 2 * FINER


@dataclass(frozen=True)
class Imprint:
    """How a defect changed its element: a square of signed BGR, zero away from the defect."""

    change: Floats
    radius_px: float

    def printed(self, pixels: Image, rng: np.random.Generator, row: int, column: int) -> bool:
        """Add it in place, turned, mirrored and mostly smaller. False if it came out too faint."""
        radius = _LEAST_RADIUS_PX * (1.2 * self.radius_px / _LEAST_RADIUS_PX) ** rng.random() ** 2
        zoom = 1.15 * radius / self.radius_px
        change: Floats = self.change[:, :: rng.choice((-1, 1))] * np.float32(rng.uniform(0.7, 1.2))
        side = 2 * round(len(change) * zoom / 2) + 1
        change = cv2.resize(change, (side, side), interpolation=cv2.INTER_AREA)
        turn = cv2.getRotationMatrix2D((side // 2, side // 2), rng.uniform(0, 360), 1)
        change = cv2.warpAffine(change, turn, (side, side))
        window = _window(pixels, row, column, side // 2)
        before = pixels[window]
        pixels[window] = np.clip(before + change, 0, 255)
        return bool((cv2.absdiff(pixels[window], before).max(axis=2) > 15).sum() >= 3 * FINER**2)


def _window(pixels: Image, row: int, column: int, reach: int) -> tuple[Image, Image]:
    steps = np.arange(-reach, reach + 1)
    return (row + steps).clip(0, len(pixels) - 1)[:, None], (column + steps) % pixels.shape[1]


def lift(pixels: Image, elements: int, row: float, column: float) -> Imprint | None:
    """The defect near a place in a view; None if there is no more than a speck."""
    change = pixels.astype(np.float32) - usual_look(pixels, elements)
    strength = cv2.GaussianBlur(np.abs(change).max(axis=2), (0, 0), 1)
    grain = float(np.quantile(strength[::2, ::5], 0.9))
    window = _window(pixels, round(row), round(column), _REACH_PX)
    change, strength = change[window], strength[window]
    near = (slice(_REACH_PX - _NEAR_PX, _REACH_PX + _NEAR_PX + 1),) * 2
    marked = strength > max(0.35 * float(strength[near].max()), 2 * grain)
    grown = cv2.dilate(marked.astype(np.uint8), np.ones((5, 5), np.uint8))
    labels = cv2.connectedComponents(grown)[1]
    own = labels == labels[near].flat[strength[near].argmax()]
    points = cv2.findNonZero((marked & own).astype(np.uint8))
    if points is None:
        return None
    (x, y), radius = cv2.minEnclosingCircle(points)
    if radius < 0.85 * _LEAST_RADIUS_PX:
        return None
    change = change * cv2.blur(own.astype(np.float32), (3, 3))[..., None]
    side = 2 * int(radius + 4) + 1
    return Imprint(cv2.getRectSubPix(change, (side, side), (round(x), round(y))), radius)
