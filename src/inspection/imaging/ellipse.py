"""A circle as a tilted or stretched camera sees it, and its robust fit."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from inspection.domain.view import Floats


@dataclass(frozen=True)
class Ellipse:
    """The points `centre + matrix @ (cos, sin)`, in photo pixels (xy).

    `matrix` is symmetric, so it stretches without turning. In the ellipse's own frame it is the
    unit circle.
    """

    centre: Floats
    matrix: Floats

    @classmethod
    def from_spread(cls, centre: Floats, spread: Floats) -> Ellipse:
        """The ellipse whose matrix, squared, is `spread`."""
        (a, b), (_, d) = spread.tolist()
        root = math.sqrt(max(a * d - b * b, 1e-12))
        return cls(centre, np.array([[a + root, b], [b, d + root]]) / math.sqrt(a + d + 2 * root))

    @cached_property
    def radius(self) -> float:
        """Of the circle with the same area."""
        (a, b), (_, d) = self.matrix.tolist()
        return math.sqrt(abs(a * d - b * b))

    @property
    def aspect(self) -> float:
        """The long axis over the short one."""
        (a, b), (_, d) = self.matrix.tolist()
        mean, half = (a + d) / 2, math.hypot((a - d) / 2, b)
        return (mean + half) / max(mean - half, 1e-9)

    def scaled(self, factor: float) -> Ellipse:
        """The same centre and shape at another size."""
        return Ellipse(self.centre, self.matrix * factor)

    def moved(self, terms: Floats) -> Ellipse:
        """The ellipse whose radius in this one's frame is `harmonics(n) @ terms`."""
        size, x, y, cos2, sin2 = terms
        matrix = self.matrix @ np.array([[size + cos2, sin2], [sin2, size - cos2]])
        return Ellipse.from_spread(self.centre + self.matrix @ (x, y), matrix @ matrix.T)

    def to_own(self, points_xy: Floats) -> Floats:
        """Photo pixels (..., xy) in this ellipse's frame."""
        (a, b), (_, d) = self.matrix.tolist()
        own: Floats = (points_xy - self.centre) @ (np.array([[d, -b], [-b, a]]) / (a * d - b * b))
        return own

    def rays(self, count: int, radii: Floats) -> tuple[Floats, Floats]:
        """Photo x and y (count, k) at `radii`, (k,) or (count, k), along evenly spaced rays."""
        along = (harmonics(count)[:, 1:3] @ self.matrix).astype(np.float32)
        x, y = self.centre.tolist()
        radii = radii.astype(np.float32)
        return x + along[:, :1] * radii, y + along[:, 1:] * radii


@cache
def harmonics(count: int) -> Floats:
    """(count, 5): 1, cos, sin, cos 2x and sin 2x at evenly spaced angles."""
    x = np.arange(count) * (2 * np.pi / count)
    return np.stack([np.ones(count), np.cos(x), np.sin(x), np.cos(2 * x), np.sin(2 * x)], axis=1)


def weighted_fit(basis: Floats, values: Floats, weights: Floats) -> Floats:
    """Least squares, pulled faintly towards zero so that too few points still give an answer."""
    weighted = basis.T * weights
    normal = weighted @ basis
    normal.flat[:: len(normal) + 1] += 1e-4
    terms: Floats = cv2.solve(normal, (weighted @ values)[:, None], flags=cv2.DECOMP_CHOLESKY)[1]
    return terms[:, 0]


def robust_fit(basis: Floats, values: Floats, weights: Floats, widths: tuple[float, ...]) -> Floats:
    """Fit from zero, ignoring values further from the last fit than each of `widths` in turn."""
    terms = np.zeros(basis.shape[1])
    for width in widths:
        near = np.maximum(1 - ((values - basis @ terms) / width) ** 2, 0)
        terms = weighted_fit(basis, values, weights * near**2)
    return terms
