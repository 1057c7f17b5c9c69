"""Lay a part's elements on the taught ones: in phase, and for another count in radius too."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from inspection.domain.shape import Shape, view_span
from inspection.domain.view import Floats, Image, PolarGeometry
from inspection.imaging.elements import match_phase, signature, spectrum
from inspection.imaging.locate import Pose
from inspection.imaging.unwrap import geometry_of, resample

_PROBE_RINGS = 24
_BAND_RINGS = 128
_APART = 0.02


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
    """Stretch the rows so that the part's bore, band and edge fall where the taught ones do."""
    own, taught = geometry_of(pose), geometry_of(pose, shape)
    rings = dict(zip(taught.ring_rows, own.rings, strict=True))
    for radius, usual in zip(find_band(image, pose, shape.elements), shape.band, strict=True):
        if shape.bore_ratio + _APART < usual < 1 - _APART:
            row = np.interp(radius, view_span(pose.bore_ratio), (0, 1))
            rings[shape.row_at(usual)] = tuple(own.rings_at(np.array(row)).tolist())
    rows = tuple(sorted(rings))
    return replace(own, ring_rows=rows, rings=tuple(rings[row] for row in rows))
