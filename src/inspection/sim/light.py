"""Shades a surface: Lambert and Blinn-Phong terms, looked up by slope."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.domain.view import Floats
from inspection.sim.design import Material
from inspection.sim.surface import Surface

_STEEPEST = 2.5
_STEPS = 48
_RING_LAMPS = 16


@dataclass(frozen=True)
class Light:
    """A ring round the lens, and a lamp at `azimuth_rad` that gives `side_share` of the light."""

    side_share: float
    azimuth_rad: float
    elevation_rad: float
    ambient: float


class Shader:
    """One material under one light, whose azimuth is in the part's frame.

    Brightness is tabulated over slope once, so a ring of lamps costs no more per pixel than one.
    """

    def __init__(self, light: Light, material: Material) -> None:
        self._material = material
        slopes = np.linspace(-_STEEPEST, _STEEPEST, 2 * _STEPS + 1, dtype=np.float32)
        dx, dy = np.meshgrid(slopes, slopes)
        normals = _unit(np.stack([-dx, -dy, np.ones_like(dx)], axis=-1))

        around = light.azimuth_rad + np.arange(_RING_LAMPS) * (2 * math.pi / _RING_LAMPS)
        rise = np.full(_RING_LAMPS, math.tan(light.elevation_rad))
        lamps = _unit(np.stack([np.cos(around), np.sin(around), rise], axis=-1))
        halfway = _unit(lamps + np.array([0, 0, 1]))
        power = np.full(_RING_LAMPS, (1 - light.side_share) / _RING_LAMPS, np.float32)
        power[0] += light.side_share

        diffuse = np.maximum(normals @ lamps.T, 0) @ power + light.ambient * normals[..., 2]
        specular = np.exp(material.shininess * (normals @ halfway.T - 1)) @ power
        specular *= material.specular / specular.max()
        # The exposure is set for the flat face, which then shows the material's own colour.
        flat = diffuse[_STEPS, _STEPS] + material.metallic * specular[_STEPS, _STEPS]
        self._diffuse, self._specular = diffuse / flat, specular / flat

    def shade(self, surface: Surface, texture: Floats) -> Floats:
        """The light that leaves a surface, times its cover: (BGR, rows, columns), white at 1."""
        scale = surface.grid.px_per_unit
        height = cv2.scaleAdd(texture, 1.5, surface.height)
        to_table = scale / 8 * _STEPS / _STEEPEST
        columns = cv2.Sobel(height, -1, 1, 0, scale=to_table, delta=_STEPS)
        rows = cv2.Sobel(height, -1, 0, 1, scale=to_table, delta=_STEPS)
        body, shine = (
            np.asarray(
                cv2.remap(table, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
                np.float32,
            )
            for table in (self._diffuse, self._specular)
        )

        # Less light reaches whatever lies below its surroundings.
        span = 2 * round(12 * scale) + 1
        reaching = cv2.addWeighted(height, 0.05, cv2.blur(height, (span, span)), -0.05, 1.0)
        reaching = np.asarray(np.clip(reaching, 0.45, 1.0), np.float32)
        reaching *= texture + 1
        reaching *= surface.cover

        shine *= surface.gloss
        shine *= reaching
        body *= reaching
        body += self._material.metallic * shine
        shine *= 0.35 * (1 - self._material.metallic)
        radiance: Floats = surface.albedo * body
        radiance += shine
        return radiance


def _unit(vectors: Floats) -> Floats:
    unit: Floats = (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)
    return unit
