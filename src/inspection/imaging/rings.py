"""The Hough search for a part's circles (circular-parts paper, 2.1.2), and their refinement.

We depart from the paper by voting in the frame of a first rough outline, where ellipses are
circles and only centres near that outline's need a vote.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.edges import nearest_edges, peak_shift, slopes
from inspection.imaging.ellipse import Ellipse, harmonics, robust_fit, weighted_fit
from inspection.imaging.pixels import inside, quantile, sample

RAYS = 96
FINE_RAYS = 240
MIN_SUPPORT = 0.62
OFF_CENTRE_PX = 10.0
"""How far an outer ring's centre may lie from the seed's, in the reduced photo."""
_EDGES_PER_RAY = 14
_BIN_PX = 1.5


@cache
def _centres() -> Floats:
    """Candidate centres (n, xy) in the unit disc."""
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2), axis=-1).reshape(-1, 2)
    return grid[np.hypot(*grid.T) <= 1.05].astype(np.float32)


class RingSearch:
    """The edges along rays from a rough centre in the reduced photo, and the rings they form."""

    def __init__(self, small: Image, seed: Ellipse) -> None:
        self.unit = seed.scaled(1 / seed.radius)
        reach = min(0.62 * max(small.shape[:2]), 9 * seed.radius)
        x, y = self.unit.rays(RAYS, np.arange(int(reach) + 8, dtype=np.float32))
        in_frame = inside(small, x, y)
        self.frame_px = in_frame.sum(axis=1)
        slope = slopes(sample(small, x, y), across=1)
        # An edge counts by how far it stands out from the slope round it, so that the soft edge
        # of a shadow and the grain of a belt do not.
        sharp = slope - cv2.blur(slope, (9, 1))
        peaks = (slope >= cv2.dilate(slope, np.ones((1, 3), np.uint8))) & in_frame
        sharp = np.where(peaks, sharp, 0)[:, 1:-1]
        keep = min(_EDGES_PER_RAY, sharp.shape[1])
        at = np.argpartition(sharp, -keep, axis=1)[:, -keep:] + 1
        rows = np.arange(RAYS)[:, None]
        self.radii = at + peak_shift(slope[rows, at - 1], slope[rows, at], slope[rows, at + 1])
        grain = quantile(slope[::4][in_frame[::4]], 0.5)
        self.weights = np.clip(sharp[rows, at - 1] / (3 + 2 * grain) - 0.25, 0, 1)

    def rings(
        self, low_px: float, high_px: float, *, off_px: float, inwards: bool
    ) -> Iterator[Ellipse]:
        """Well-supported rings, in order of size, with a centre within `off_px` of the seed's."""
        votes, centres = self._votes(low_px, high_px, off_px)
        padded = np.concatenate([[0], votes, [0]])
        peaks = (votes > padded[:-2]) & (votes >= padded[2:]) & (votes > 0.25 * RAYS)
        return self._followed(
            np.flatnonzero(peaks)[:: -1 if inwards else 1], centres, low_px, high_px
        )

    def every_ring(self, low_px: float, high_px: float) -> Iterator[Ellipse]:
        """One for each radius with support, for rings too close together to make peaks."""
        votes, centres = self._votes(low_px, high_px, OFF_CENTRE_PX)
        return self._followed(np.flatnonzero(votes > 0.25 * RAYS), centres, low_px, high_px)

    def _votes(self, low_px: float, high_px: float, off_px: float) -> tuple[Floats, Floats]:
        """For each bin of radius, the votes of its best centre, and that centre."""
        voting = (
            (self.weights > 0.2) & (self.radii > low_px - off_px) & (self.radii < high_px + off_px)
        )
        ray, centres = np.nonzero(voting)[0], _centres() * np.float32(off_px)
        if len(ray) < RAYS // 4:
            return np.zeros(1), centres[:1]
        points = (harmonics(RAYS)[ray, 1:3] * self.radii[voting][:, None]).astype(np.float32)
        x, y = np.ascontiguousarray(points.T)
        distance = cv2.magnitude(x - centres[:, :1], y - centres[:, 1:])
        bins = int(distance.max() / _BIN_PX) + 3
        cells = (distance * np.float32(1 / _BIN_PX)).astype(np.intp)
        cells += np.arange(len(centres))[:, None] * bins
        weights = np.tile(self.weights[voting].astype(float), len(centres))
        votes = np.bincount(cells.ravel(), weights, len(centres) * bins).reshape(-1, bins)
        votes = votes[:, :-1] + votes[:, 1:]
        return votes.max(axis=0), centres[votes.argmax(axis=0)]

    def _followed(
        self, bins: Floats, centres: Floats, low_px: float, high_px: float
    ) -> Iterator[Ellipse]:
        for index in bins.tolist():
            radius = (index + 1) * _BIN_PX
            if low_px - _BIN_PX <= radius <= high_px + _BIN_PX and (
                ring := self._follow(radius, centres[index])
            ):
                yield ring

    def enclosed(self, ring: Ellipse) -> bool:
        """Whether most rays cross a clear edge beyond `ring`, as they do inside a larger part."""
        along = harmonics(RAYS)[:, 1:3] @ self.unit.to_own(ring.centre)
        beyond = self.radii > (1.06 * ring.radius + 2 + along)[:, None]
        return bool((self.weights * beyond).max(axis=1).mean() > 0.45)

    def _follow(self, radius: float, centre: Floats) -> Ellipse | None:
        """Let a voted circle become the ellipse that its edges lie on, if enough of them do."""
        basis = harmonics(RAYS)
        along = basis[:, 1:3] @ centre
        start = along + np.sqrt(np.maximum(radius**2 - centre @ centre + along**2, 1))
        curve, rows = start, np.arange(RAYS)
        for width in (2 + 0.02 * radius, 2.5, 1.5):
            near = self.weights * np.maximum(1 - ((self.radii - curve[:, None]) / width) ** 2, 0)
            best = near.argmax(axis=1)
            edges, weights = self.radii[rows, best], near[rows, best]
            curve = start + basis @ weighted_fit(basis, edges - start, weights**2)
        seen = curve < self.frame_px - 1
        if seen.mean() < 0.4 or weights[seen].mean() < MIN_SUPPORT or curve.min() < 2:
            return None
        x, y = self.unit.rays(RAYS, curve[:, None])
        (cx, cy), (width, height), angle_deg = cv2.fitEllipse(np.hstack([x, y]))
        cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
        axes = np.array([[cos, -sin], [sin, cos]]) * (width / 2, height / 2)
        return Ellipse.from_spread(np.array([cx, cy]), axes @ axes.T)


def refine_ring(image: Image, ring: Ellipse, reach_px: float) -> tuple[Ellipse, Floats, float]:
    """The ring on the strongest edge within `reach_px`; how far off it each ray's edge is, in
    pixels; and the share of rays, in the frame, that found next to no edge.
    """
    reach = min(reach_px / ring.radius, 0.5)
    steps = 2 * int(min(max(reach_px, 5), 12)) + 1
    x, y = ring.rays(FINE_RAYS, 1 + np.linspace(-reach, reach, steps))
    place, strength = nearest_edges(image, x, y, across=3)
    weights = np.minimum(strength / (quantile(strength, 0.5) + 1e-6), 1)
    basis = harmonics(FINE_RAYS)
    terms = robust_fit(basis, place, weights, (1.5, 0.6, 0.3))
    residual_px = np.where(weights > 0, place - basis @ terms, 0) * (reach * ring.radius)
    gaps = np.count_nonzero((weights > 0) & (weights < 0.2)) / FINE_RAYS
    return ring.moved(terms * reach + (1, 0, 0, 0, 0)), residual_px, gaps
