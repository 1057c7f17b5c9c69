"""The pseudo-signals of a band's stripes (equation 3), and their features."""

from __future__ import annotations

import cv2
import numpy as np

from inspection.domain.recipe import Stripes
from inspection.domain.shape import Shape
from inspection.domain.view import Floats, Image

_TINY = 1e-12


def signals(grey: Image, count: int) -> Floats:
    """(count, columns): the mean of each of `count` stripes of equal height."""
    means: Floats = cv2.resize(
        grey.astype(np.float32), (grey.shape[1], count), interpolation=cv2.INTER_AREA
    )
    return means.astype(float)


def signal_features(signal: Floats, elements: int, harmonics: int) -> Floats:
    """(stripes, 6 + harmonics) of signals (stripes, columns) that go once round the part.

    In order: RMS, standard deviation, skewness, kurtosis, the magnitude of equation 4 at each
    multiple of `elements`, and the mean and median frequency. The frequencies leave out the mean
    level and, unlike the paper's, count cycles per element, so they hold for another count.
    """
    centred = signal - signal.mean(axis=1, keepdims=True)
    squares = centred * centred
    variance = squares.mean(axis=1)
    magnitude = np.abs(np.fft.rfft(centred, axis=1)) / signal.shape[1]
    power = np.cumsum(magnitude**2, axis=1)
    frequency = np.arange(magnitude.shape[1]) / elements
    return np.column_stack(
        [
            np.sqrt((signal * signal).mean(axis=1)),
            np.sqrt(variance),
            (squares * centred).mean(axis=1) / (variance**1.5 + _TINY),
            (squares * squares).mean(axis=1) / (variance**2 + _TINY),
            magnitude[:, elements * np.arange(1, harmonics + 1)],
            (magnitude**2 * frequency).sum(axis=1) / (power[:, -1] + _TINY),
            frequency[(power >= power[:, -1:] / 2).argmax(axis=1)],
        ]
    )


def part_features(pixels: Image, shape: Shape, settings: Stripes) -> Floats:
    """All stripes' features in one vector, from a view of the whole part: 70 by default."""
    first, last = (shape.row_at(radius) * len(pixels) for radius in settings.band or shape.band)
    top = min(max(round(first), 0), len(pixels) - 1)
    grey = cv2.cvtColor(pixels[top : max(round(last), top + 1)], cv2.COLOR_BGR2GRAY)
    return signal_features(
        signals(grey, settings.count), shape.elements, settings.harmonics
    ).ravel()
