"""Tell a part's own edge from a ring round it, such as a nest or a hard shadow."""

from __future__ import annotations

import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.ellipse import Ellipse
from inspection.imaging.pixels import sample

_RADII = np.linspace(0.02, 0.97, 64)
_SCALES = np.linspace(1, 0.8, 21)
_CLEARLY_BETTER = 0.004


def radial_profile(image: Image, outer: Ellipse) -> Floats:
    """Mean brightness from the centre to near the edge, less its mean and of length 1."""
    return _unit(sample(image, *outer.rays(48, _RADII)).mean(axis=(0, 2)))


def _unit(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9)


def best_scale(image: Image, outer: Ellipse, taught: Floats) -> float:
    """The share of `outer` at which the part's rings fit the `taught` profile: 1 unless clear."""
    fits = (
        _unit(np.interp(_SCALES[:, None] * _RADII, _RADII, radial_profile(image, outer))) @ taught
    )
    best = int(fits.argmax())
    return float(_SCALES[best]) if fits[best] > max(fits[0] + _CLEARLY_BETTER, 0.8) else 1.0
