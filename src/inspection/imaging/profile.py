"""Tell a part's own edge from a ring round it, such as a nest or a hard shadow."""

from __future__ import annotations

import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.ellipse import Ellipse
from inspection.imaging.pixels import sample
from inspection.imaging.search import Rough

_RADII = np.linspace(0.02, 0.97, 64)
_SCALES = np.linspace(1, 0.8, 21)
_LEAST_FIT, _CLEARLY_BETTER = 0.8, 0.002


def radial_profile(image: Image, outer: Ellipse) -> Floats:
    """Mean brightness from the centre to near the edge, less its mean and of length 1."""
    return _unit(sample(image, *outer.rays(48, _RADII)).sum(axis=0, dtype=np.float32).sum(axis=1))


def _unit(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-9)


def own_edge(small: Image, rough: Rough, taught: Floats) -> Ellipse:
    """The outermost ring, unless the `taught` profile fits one further in clearly better."""
    outer = rough.outer
    fits = (
        _unit(np.interp(_SCALES[:, None] * _RADII, _RADII, radial_profile(small, outer))) @ taught
    )
    if fits.argmax() == 0 or fits.max() < _LEAST_FIT:
        return outer
    radius = float(_SCALES[fits.argmax()]) * outer.radius
    inner = rough.search.every_ring(0.96 * radius, min(1.04 * radius, 0.985 * outer.radius))
    fitted = [(float(radial_profile(small, ring) @ taught), ring) for ring in inner]
    return max([(fits[0] + _CLEARLY_BETTER, outer), *fitted], key=lambda pair: pair[0])[1]
