"""The polar transform (circular-parts paper, equations 1 and 2).

We depart from the paper in two ways. Only the annulus is resampled. And where the paper unwraps
round the midpoint of the two circles' centres, each row here has its own centre, from the inner
circle's to the outer's, so that both edges are straight in the view.
"""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from inspection.domain.shape import INNER_MARGIN, OUTER_MARGIN, Shape, view_span
from inspection.domain.view import POLAR, Floats, Image, PolarGeometry, View
from inspection.imaging.background import background_round, replace_background
from inspection.imaging.elements import match_phase, signature, spectrum
from inspection.imaging.ellipse import Ellipse
from inspection.imaging.locate import Pose
from inspection.imaging.pixels import colour, inside

_PROBE_RINGS = 24


def geometry_of(pose: Pose, bore_ratio: float) -> PolarGeometry:
    """Rows from just inside the bore, or from the centre, to just outside the part."""
    first, last = view_span(bore_ratio)
    inner = pose.bore.scaled(first / bore_ratio) if pose.bore else pose.outer.scaled(first)
    rings = [(first, inner), (1, pose.outer), (last, pose.outer.scaled(last))]
    if pose.bore:
        rings.insert(1, (bore_ratio, pose.bore))
    return PolarGeometry(
        tuple(float((radius - first) / (last - first)) for radius, _ in rings),
        tuple(_six(ring) for _, ring in rings),
        start_rad=0.0,
        elements=1,
    )


def _six(ring: Ellipse) -> tuple[float, ...]:
    return (*ring.centre.tolist(), *ring.matrix.ravel().tolist())


def _positions(geometry: PolarGeometry, rows: int, columns: int) -> tuple[Floats, Floats]:
    """`geometry.to_photo` at every pixel's centre, as two matrix products."""
    rings = geometry.rings_at((np.arange(rows) + 0.5) / rows).astype(np.float32)
    angle = geometry.start_rad + (np.arange(columns) + 0.5) * (2 * np.pi / columns)
    basis = np.array([np.ones(columns), np.cos(angle), np.sin(angle)], np.float32)
    x, y = (cv2.gemm(rings[:, terms], basis, 1, None, 0) for terms in ([0, 2, 3], [1, 4, 5]))
    return x, y


def resample(
    image: Image, geometry: PolarGeometry, rows: int, columns: int, fine: int = 1
) -> Image:
    """The unwrapped part in BGR, each pixel the mean of `fine` by `fine` samples."""
    x, y = _positions(geometry, fine * rows, fine * columns)
    pixels = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return colour(cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA))


def probe(image: Image, geometry: PolarGeometry, columns: int) -> Floats:
    """The spectrum round each of a few rings: enough to count elements and find their phase."""
    grey = cv2.cvtColor(resample(image, geometry, _PROBE_RINGS, columns), cv2.COLOR_BGR2GRAY)
    # A column's centre lies half a column past its start.
    half_column = np.exp(-1j * np.pi / columns * np.arange(columns // 2 + 1))
    return spectrum(grey.astype(np.float32)) * half_column.astype(np.complex64)


def element_signature(image: Image, geometry: PolarGeometry, elements: int) -> Floats:
    """The look of the part's elements from where `geometry` starts."""
    return signature(probe(image, geometry, 512 if elements < 32 else 2048), elements)


def align(image: Image, pose: Pose, shape: Shape) -> tuple[PolarGeometry, float]:
    """The geometry that starts at an element's start, and how well the elements match (to 1)."""
    geometry = geometry_of(pose, shape.bore_ratio)
    if shape.elements == 1:
        return geometry, 1.0
    phase, match = match_phase(element_signature(image, geometry, shape.elements), shape.signature)
    start_rad = 2 * np.pi * phase / shape.elements
    return replace(geometry, start_rad=start_rad, elements=shape.elements), match


def outside_ring(pose: Pose) -> Ellipse:
    """Where the background round the part is read."""
    return pose.outer.scaled(1 + 1.5 * OUTER_MARGIN)


def unwrap(image: Image, pose: Pose, shape: Shape, geometry: PolarGeometry) -> View:
    """The view of an 8-bit photo that detectors judge, on the taught background."""
    radii = shape.radii
    pitch = float(radii[1] - radii[0])
    fine = 2 if pitch * pose.outer.radius < 8 else 4
    pixels = resample(image, geometry, shape.rows, shape.columns, fine)
    radii = radii.astype(np.float32)[:, None]
    beyond = (radii - np.tile(shape.outline, shape.elements).astype(np.float32)) / pitch
    regions = [(beyond, outside_ring(pose))]
    if pose.bore:
        within = (shape.bore_ratio - radii) / pitch
        regions.append((within, pose.bore.scaled(1 - 2 * INNER_MARGIN / shape.bore_ratio)))
    for depth, ring in regions:
        found = background_round(image, ring)
        share = np.clip(depth + 0.5, 0, 1)
        replace_background(pixels, share, found, geometry.start_rad, shape.background)
    valid = beyond < OUTER_MARGIN / pitch
    if pose.clipped:
        seen = inside(image, *_positions(geometry, shape.rows, shape.columns))
        _bridge(pixels, seen | (beyond > 0.5))
        valid &= seen | (beyond > 0.5)
    return View(POLAR, pixels, valid, geometry)


def _bridge(pixels: Image, seen: Image) -> None:
    """Fill what the frame cut off from both sides along its row, so that the cut is no edge."""
    columns = np.arange(pixels.shape[1])
    for row in np.flatnonzero(~seen.all(axis=1)):
        known = np.flatnonzero(seen[row])
        for channel in pixels[row].T:
            channel[:] = np.interp(columns, known, channel[known], period=len(columns))
