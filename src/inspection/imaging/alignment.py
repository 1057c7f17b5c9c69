"""Lay a part's elements on the taught ones: in phase, and for another count in radius too."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np

from inspection.domain.shape import Shape, view_span
from inspection.domain.view import Floats, Image, PolarGeometry
from inspection.imaging.elements import match_phase, signature, spectrum
from inspection.imaging.locate import Pose
from inspection.imaging.unwrap import geometry_of, resample

_PROBE_RINGS = 24
_BAND_RINGS = 128
_APART, _EDGE = 0.02, 0.035  # in outer radii


def probe(image: Image, geometry: PolarGeometry, columns: int, rings: int = _PROBE_RINGS) -> Floats:
    """The spectrum round each of a few rings: enough to count elements and find their phase."""
    grey = cv2.cvtColor(resample(image, geometry, rings, columns), cv2.COLOR_BGR2GRAY)
    # A column's centre lies half a column past its start.
    half_column = np.exp(-1j * np.pi / columns * np.arange(columns // 2 + 1))
    coefficients: Floats = spectrum(grey.astype(np.float32)) * half_column.astype(np.complex64)
    return coefficients


def _columns_for(elements: int) -> int:
    return 512 if elements <= 32 else 1024 if elements <= 64 else 2048


def element_signature(image: Image, geometry: PolarGeometry, elements: int) -> Floats:
    """The look of the part's elements from where `geometry` starts."""
    return signature(probe(image, geometry, _columns_for(elements)), elements)


def find_band(image: Image, pose: Pose, elements: int) -> tuple[float, float]:
    """The radii, as shares of the outer one, between which the elements lie."""
    coefficients = probe(image, geometry_of(pose), _columns_for(elements), _BAND_RINGS)
    lines = np.arange(1, 4)[:, None] * elements + np.arange(-1, 2)
    strength = np.linalg.norm(coefficients[:, lines.ravel()], axis=1)
    strength = np.concatenate([[0], strength / (0.35 * np.quantile(strength, 0.9) + 1e-9), [0]])
    first, last = np.flatnonzero(strength >= min(1, strength.max()))[[0, -1]]
    rows = (
        np.interp(1, strength[first - 1 : first + 1], [first - 1, first]),
        np.interp(1, strength[last : last + 2][::-1], [last + 1, last]),
    )
    radii = np.interp((np.array(rows) - 0.5) / _BAND_RINGS, (0, 1), view_span(pose.bore_ratio))
    inner, outer = np.clip(radii, pose.bore_ratio, 1).tolist()
    return inner, outer


def align(
    image: Image, pose: Pose, shape: Shape, *, resized: bool = False
) -> tuple[PolarGeometry, float]:
    """The geometry that starts at an element's start, and how well the elements match (to 1).

    A `resized` part has the taught elements on another diameter.
    """
    geometry = _band_on_band(image, pose, shape) if resized else geometry_of(pose, shape)
    if shape.elements == 1:
        return geometry, 1.0
    phase, match = match_phase(element_signature(image, geometry, shape.elements), shape.signature)
    start_rad = 2 * np.pi * phase / shape.elements
    return replace(geometry, start_rad=start_rad, elements=shape.elements), match


def _band_on_band(image: Image, pose: Pose, shape: Shape) -> PolarGeometry:
    """Choose the rows so that the part's bore, band and edge fall where the taught ones do."""
    band = find_band(image, pose, shape.elements)
    scale = (band[1] - band[0]) / (shape.band[1] - shape.band[0])
    marks = {shape.bore_ratio: pose.bore_ratio, 1.0: 1.0}
    for usual, radius in zip(shape.band, band, strict=True):
        if shape.bore_ratio + _APART < usual < 1 - _APART:
            marks[usual] = radius
    for low, high in pairwise(sorted(marks.items())):
        marks |= _between(low, high, scale)
    for end, edge in zip(view_span(shape.bore_ratio), (shape.bore_ratio, 1.0), strict=True):
        marks[end] = marks[edge] + (end - edge) * scale
    own, radii = geometry_of(pose), sorted(marks)
    rows = np.interp([marks[radius] for radius in radii], view_span(pose.bore_ratio), (0, 1))
    rings = tuple(map(tuple, own.rings_at(rows).tolist()))
    return replace(own, ring_rows=tuple(float(shape.row_at(r)) for r in radii), rings=rings)


def _between(
    low: tuple[float, float], high: tuple[float, float], scale: float
) -> dict[float, float]:
    """More marks (taught radius: radius on the part), so that the edges at both keep their width.

    A stretched face would look flawed, so one that is too narrow is crossed three times instead:
    outwards, back and outwards again.
    """
    keep = min(_EDGE, 0.25 * (high[0] - low[0]), 0.25 * (high[1] - low[1]) / scale)
    start, stop = (low[0] + keep, low[1] + keep * scale), (high[0] - keep, high[1] - keep * scale)
    marks = dict((start, stop))
    rows, face = stop[0] - start[0], stop[1] - start[1]
    if rows * scale > 1.25 * face > 0:
        leg = min((rows * scale + face) / 4, face)
        share = leg / (4 * leg - face)
        marks |= {start[0] + share * rows: start[1] + leg, stop[0] - share * rows: stop[1] - leg}
    return marks
