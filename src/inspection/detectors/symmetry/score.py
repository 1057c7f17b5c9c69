"""Score an unwrapped part with the two networks that `fit` exported."""

from __future__ import annotations

from collections.abc import Mapping

import cv2
import numpy as np

from inspection.detectors.regions import find_defects
from inspection.detectors.runtime import Network
from inspection.domain.finding import CNN, Finding
from inspection.domain.model import Limit, Weights
from inspection.domain.shape import Shape
from inspection.domain.view import POLAR, Floats, Image, View

SURFACE, RINGS = "surface", "rings"
CELL_PX = 8
WRAP_PX = 32
"""Columns repeated on each side, so that the seam is judged like any other angle."""
_TOP_CELLS = 6
_IGNORED = -50.0


def wrapped(pixels: Image) -> Image:
    """A view as the feature network takes it: a batch of one, with the seam closed."""
    return cv2.copyMakeBorder(pixels, 0, 0, WRAP_PX, WRAP_PX, cv2.BORDER_WRAP)[None]


def feature_network(onnx: bytes, shape: Shape) -> Network:
    """Compiled for the views of `shape`."""
    return Network(onnx, [(1, shape.rows, shape.columns + 2 * WRAP_PX, 3)])


def valid_cells(valid: Image) -> Image:
    """The cells that have a valid pixel near their centre."""
    near = cv2.dilate(valid.astype(np.uint8), np.ones((CELL_PX - 1,) * 2, np.uint8))
    return near[::CELL_PX, ::CELL_PX] > 0


def masked(heat: Floats, valid: Image) -> Floats:
    """`heat`, cold wherever the view is not valid."""
    return np.where(valid_cells(valid), heat, np.float32(_IGNORED))


def surface_score(heat: Floats) -> float:
    """The mean of the hottest few cells."""
    return float(np.sort(heat, axis=None)[-_TOP_CELLS:].mean())


def rings_score(distance: Floats) -> float:
    """How unusual the most unusual row is, all the way round."""
    return float(distance.mean(axis=1).max())


class SymmetryDetector:
    """Checks `surface`, for local defects, and `rings`, for those that go all the way round."""

    stage = CNN

    def __init__(self, weights: Weights, shape: Shape) -> None:
        self._features = feature_network(weights.networks["features"], shape)
        self._head = Network(weights.networks["head"], self._features.output_shapes)

    def __call__(self, views: Mapping[str, View], limits: Mapping[str, Limit]) -> Finding:
        view = views[POLAR]
        heat, distance = self._head(*self._features(wrapped(view.pixels)))
        heat = masked(heat, view.valid)
        scores = {SURFACE: surface_score(heat), RINGS: rings_score(distance)}
        level = limits[SURFACE].limit
        failed = scores[SURFACE] >= level
        defects = (
            find_defects(heat, level, view.geometry, SURFACE, cell_px=CELL_PX) if failed else ()
        )
        return Finding(CNN, scores, defects, heat={SURFACE: heat})
