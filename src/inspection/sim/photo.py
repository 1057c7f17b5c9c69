"""Turns a shaded part into a photo: pose, table, shadow, dust, lens and sensor."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.domain.view import Floats, Image
from inspection.sim.rig import Rig
from inspection.sim.surface import point_at, ramp
from inspection.sim.texture import clouds, stretch, white_noise

_COARSE_PX = 160
"""Shadows and uneven light are smooth, so they are drawn on a frame this wide and enlarged."""


@dataclass(frozen=True)
class Placement:
    """Where a part lies in a square frame. `matrix` takes offsets on the part to the photo's."""

    frame_px: int
    px_per_unit: float
    centre_xy: Floats
    turn_rad: float
    growth: float
    matrix: Floats

    @classmethod
    def draw(
        cls, rng: np.random.Generator, rig: Rig, outer: float, frame_px: int, px_per_unit: float
    ) -> Placement:
        """Any angle, and an offset that keeps the whole part in the frame."""
        turn, growth = rng.uniform(0, 2 * math.pi), rng.uniform(0.997, 1.003)
        play = min(rig.play * px_per_unit, 0.5 * (frame_px / 2 - outer * px_per_unit))
        centre = (frame_px - 1) / 2 + rng.uniform(-play, play, 2)
        short = np.array(point_at(1, rig.tilt_towards_rad))
        squash = np.eye(2) - (1 - math.cos(rig.tilt_rad)) * np.outer(short, short)
        rotation = np.array([point_at(1, turn), point_at(1, turn + math.pi / 2)]).T
        return cls(frame_px, px_per_unit, centre, turn, growth, growth * squash @ rotation)

    def to_photo(self, x: float, y: float) -> tuple[float, float]:
        """The pixel at which a point of the part appears."""
        column, row = self.centre_xy + self.matrix @ (x, y) * self.px_per_unit
        return float(column), float(row)

    def warp(self, plane: Floats) -> Floats:
        """A map over the whole part's grid, as it lies in the frame."""
        shift = self.centre_xy - self.matrix @ np.full(2, plane.shape[0] // 2)
        affine = np.column_stack([self.matrix, shift])
        return np.asarray(cv2.warpAffine(plane, affine, (self.frame_px, self.frame_px)))


@dataclass(frozen=True)
class Speck:
    """A grain of dust in the photo. It is no defect."""

    centre_xy: tuple[float, float]
    radius_px: float
    level: float


def scatter_dust(
    rng: np.random.Generator, rig: Rig, placement: Placement, inner: float, outer: float
) -> tuple[Speck, ...]:
    """Light and dark specks on the part and just beside it: none on some parts, many on others."""
    specks = []
    for _ in range(rng.poisson(rig.dust * rng.uniform(0, 2))):
        radius = math.sqrt(rng.uniform((0.9 * inner) ** 2, (1.03 * outer) ** 2))
        centre = placement.to_photo(*point_at(radius, rng.uniform(0, 2 * math.pi)))
        level = rng.uniform(0.75, 1.0) if rng.random() < 0.5 else rng.uniform(0.03, 0.2)
        specks.append(Speck(centre, rng.uniform(1, 3) * placement.px_per_unit, level))
    return tuple(specks)


def photograph(
    rng: np.random.Generator,
    rig: Rig,
    placement: Placement,
    radiance: Floats,
    cover: Floats,
    dust: tuple[Speck, ...],
) -> Image:
    """The uint8 BGR photo of a part that `Shader.shade` has lit."""
    cover = placement.warp(cover)
    table = _table(rng, rig, cover, placement.px_per_unit)
    table *= 1 - cover
    planes: list[Floats] = [
        np.asarray(cv2.scaleAdd(table, level, placement.warp(plane)), np.float32)
        for plane, level in zip(radiance, rig.background, strict=True)
    ]
    for speck in dust:
        _draw_speck(planes, speck)
    lighting = stretch(_lighting(rig), cover.shape)
    for plane in planes:
        plane *= lighting
    return develop(planes, rig, placement.px_per_unit, rng)


def develop(
    planes: list[Floats], rig: Rig, px_per_unit: float, rng: np.random.Generator | None = None
) -> Image:
    """What lens and sensor make of blue, green and red light. There is no noise without `rng`."""
    sigma = max(rig.blur * px_per_unit, 0.4)
    channels = []
    for plane, gain in zip(planes, rig.gain, strict=True):
        blurred = cv2.GaussianBlur(plane, (2 * math.ceil(2 * sigma) + 1,) * 2, sigma)
        noise = white_noise(rng, plane.shape) if rng else np.zeros_like(plane)
        channels.append(
            cv2.addWeighted(blurred, 255 * gain, noise, 255 * rig.noise, 0, dtype=cv2.CV_8U)
        )
    curve = np.rint(255 * np.linspace(0, 1, 256) ** rig.gamma).astype(np.uint8)
    return cv2.LUT(cv2.merge(channels), curve)


def _table(rng: np.random.Generator, rig: Rig, cover: Floats, px_per_unit: float) -> Floats:
    """The table's brightness as a share of its colour, with the part's shadow on it."""
    coarse = (_COARSE_PX, _COARSE_PX)
    level = max(rig.background)
    blotches = clouds(np.random.default_rng(rig.pattern), coarse, 30) + clouds(rng, coarse, 60, 0.5)

    length = rig.shadow_length * px_per_unit * _COARSE_PX / cover.shape[0]
    dx, dy = point_at(-length * rig.light.side_share, rig.light.azimuth_rad)
    outline = cv2.resize(cover, coarse, interpolation=cv2.INTER_LINEAR)
    shadow = cv2.warpAffine(outline, np.array([[1, 0, dx], [0, 1, dy]]), coarse)
    shadow = cv2.GaussianBlur(shadow, (0, 0), max(0.7 * length, 1.0))

    smooth = (1 + rig.unevenness / math.sqrt(level) * blotches) * (1 - rig.shadow * shadow)
    table = stretch(smooth, cover.shape)
    table += clouds(rng, cover.shape, 4 * px_per_unit, rig.table_grain / math.sqrt(level))
    return table


def _lighting(rig: Rig) -> Floats:
    """Vignetting, and light that fades with distance from the lamp, over the coarse frame."""
    axis = np.linspace(-1, 1, _COARSE_PX, dtype=np.float32)
    x, y = axis[None, :], axis[:, None]
    dx, dy = point_at(rig.falloff, rig.light.azimuth_rad)
    lighting: Floats = (1 - rig.vignette * (x * x + y * y) / 2) * (1 + dx * x + dy * y)
    return lighting


def _draw_speck(planes: list[Floats], speck: Speck) -> None:
    (x, y), reach, side = speck.centre_xy, speck.radius_px + 2, planes[0].shape[0]
    top, bottom, left, right = (
        int(np.clip(edge, 0, side)) for edge in (y - reach, y + reach, x - reach, x + reach)
    )
    rows, columns = np.ogrid[top:bottom, left:right]
    # A speck smaller than a pixel only tints it.
    share = ramp(speck.radius_px + 0.5 - np.hypot(columns - x, rows - y)) * min(speck.radius_px, 1)
    for plane in planes:
        patch = plane[top:bottom, left:right]
        patch += 0.85 * share * (speck.level - patch)
