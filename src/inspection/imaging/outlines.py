"""Closed outlines in the reduced photo (circular-parts paper, 2.1.1), and their symmetry."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.edges import nearest_edges
from inspection.imaging.elements import fold, fundamental
from inspection.imaging.ellipse import Ellipse, harmonics, robust_fit
from inspection.imaging.pixels import quantile, strongest_channel

ANGLES = 720
_MIN_RADIUS_PX = 4.0
_MAX_ASPECT = 1.8
_MOST_OUTLINES = 5


@dataclass(frozen=True)
class Outline:
    """A closed contour (n, xy), and its radius at `ANGLES` even angles in `frame`.

    `frame` has the contour's area and second moments, so a stretch of the photo is undone in it.
    `lobes` is 0 for a smooth outline. `misfit` is how far it is from that symmetry, in radii.
    """

    points_xy: Floats
    frame: Ellipse
    radii: Floats
    lobes: int
    misfit: float

    @property
    def symmetric(self) -> bool:
        """Whether this could be the edge of a round, toothed or lobed part."""
        return self.misfit < 0.018 + 0.4 / self.frame.radius and self.frame.aspect < _MAX_ASPECT


def frame_colour(small: Image) -> Image:
    """The median colour along the photo's edges, which is the background's."""
    rim = np.concatenate([small[0, ::4], small[-1, ::4], small[::4, 0], small[::4, -1]])
    return np.sort(rim, axis=0)[len(rim) // 2]


def contours(small: Image) -> Iterator[list[Floats]]:
    """The largest closed contours, under one way after another to tell part from background.

    Otsu's threshold is the paper's way. A second threshold nearer the background catches a part
    with faces both near and far from it, and closed edges hold on uneven backgrounds.
    """
    background = frame_colour(small)
    away = strongest_channel(
        cv2.absdiff(small, cv2.repeat(background[None, None], *small.shape[:2]))
    )
    away = cv2.GaussianBlur(away, (3, 3), 0)
    level, far = cv2.threshold(away, 0, 255, cv2.THRESH_OTSU)
    yield _largest(far)
    lower = cv2.threshold(np.minimum(away, int(level)), 0, 255, cv2.THRESH_OTSU)[0]
    yield _largest(cv2.threshold(away, max(lower, 6), 255, cv2.THRESH_BINARY)[1])
    high = max(1.2 * level, 24)
    edges = cv2.Canny(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), high / 2, high)
    yield _largest(cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))


def _largest(mask: Image) -> list[Floats]:
    found = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    sized = [(cv2.contourArea(c), c) for c in found if len(c) > 5 * _MIN_RADIUS_PX]
    sized.sort(key=lambda pair: -pair[0])
    least = np.pi * _MIN_RADIUS_PX**2
    return [c[:, 0].astype(np.float32) for area, c in sized[:_MOST_OUTLINES] if area > least]


def moment_frame(points_xy: Floats) -> Ellipse:
    """The ellipse with a polygon's centroid, stretch and area."""
    m = cv2.moments(points_xy.astype(np.float32))
    area = m["m00"] or 1e-9
    spread = np.array([[m["mu20"], m["mu11"]], [m["mu11"], m["mu02"]]]) / area + 1e-6 * np.eye(2)
    frame = Ellipse.from_spread(np.array([m["m10"], m["m01"]]) / area, spread)
    return frame.scaled(np.sqrt(area / np.pi) / frame.radius)


def _radii(points_xy: Floats, frame: Ellipse) -> Floats:
    """The outermost radius at each of `ANGLES` angles, in `frame`."""
    own = frame.to_own(points_xy) @ np.array([1, 1j])
    count, closed = len(own), np.append(own, own[0])
    dense = np.interp(np.arange(0, count, count / (2 * ANGLES)), np.arange(count + 1), closed)
    bins = np.rint(np.angle(dense) * (ANGLES / 2 / np.pi)).astype(np.intp) % ANGLES
    radii = np.zeros(ANGLES)
    np.maximum.at(radii, bins, np.abs(dense))
    hit = np.flatnonzero(radii)
    return radii if len(hit) == ANGLES else np.interp(np.arange(ANGLES), hit, radii[hit])


def _typical(values: Floats) -> float:
    """The magnitude that three quarters of `values` stay under: a defect does not move it."""
    return quantile(np.abs(values), 0.75)


def describe(points_xy: Floats) -> Outline:
    """Measure a contour's symmetry."""
    frame = moment_frame(points_xy)
    radii = _radii(points_xy, frame)
    ripple = _typical(radii - 1)
    if ripple > 0.7 / frame.radius:
        lobes = fundamental(np.abs(np.fft.rfft(radii - 1)[: ANGLES // 4]) ** 2)
        if lobes:
            nominal = fold(radii, lobes)
            misfit = _typical(radii - nominal)
            if misfit < 0.5 * _typical(nominal - nominal.mean()):
                return Outline(points_xy, frame, radii, lobes, misfit)
    return Outline(points_xy, frame, radii, 0, ripple)


def refine_lobed(image: Image, points_xy: Floats, lobes: int, reach_px: float) -> Outline:
    """Move a contour onto the photo's edge, and find the frame in which it repeats best."""
    points = cv2.GaussianBlur(np.concatenate([points_xy[-4:], points_xy, points_xy[:4]]), (1, 5), 0)
    tangents = (points[5:-3] - points[3:-5]).astype(np.float32)
    normals = (
        tangents[:, ::-1] * np.array([1, -1], np.float32) / (np.hypot(*tangents.T)[:, None] + 1e-6)
    )
    points, normals = points[4:-4], normals * reach_px
    place = np.linspace(-1, 1, 2 * int(np.clip(reach_px, 4, 10)) + 1, dtype=np.float32)
    x, y = points[:, :1] + normals[:, :1] * place, points[:, 1:] + normals[:, 1:] * place
    points = points + normals * nearest_edges(image, x, y, across=1)[0][:, None]
    frame = moment_frame(points)
    one, cos, sin, cos2, sin2 = harmonics(ANGLES).T
    for widths in ((0.05, 0.02), (0.02, 0.008)):
        radii = _radii(points, frame)
        nominal = fold(radii, lobes)
        # Moving a slanted edge sideways changes its radius too.
        slant = np.gradient(nominal) * (ANGLES / 2 / np.pi) / nominal
        shift = [cos + slant * sin, sin - slant * cos]
        stretch = [nominal * (cos2 + slant * sin2), nominal * (sin2 - slant * cos2)]
        basis = np.stack([one, *shift, *stretch], axis=1)
        terms = robust_fit(basis, radii - nominal, 1 / (1 + slant**2), widths)
        frame = frame.moved(np.array([1, *terms[1:]]))
    radii = _radii(points, frame)
    return Outline(points, frame, radii, lobes, _typical(radii - fold(radii, lobes)))
