"""Renders one simulated part, with its mask and its true geometry."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from inspection.domain.errors import DataError
from inspection.domain.view import Image
from inspection.sim.design import Dice, Product
from inspection.sim.light import Shader
from inspection.sim.photo import Placement, Speck, develop, photograph, scatter_dust
from inspection.sim.products.bearing import Bearing
from inspection.sim.products.cap import Cap
from inspection.sim.products.gear import Gear
from inspection.sim.products.nut import Nut
from inspection.sim.products.washer import Washer
from inspection.sim.rig import Rig
from inspection.sim.surface import Grid, Surface
from inspection.sim.texture import finish
from inspection.sim.visibility import visible_damage

_PRODUCTS: dict[str, type[Product]] = {
    "washer": Washer,
    "gear": Gear,
    "bearing": Bearing,
    "nut": Nut,
    "cap": Cap,
}

DEFECTS: dict[str, tuple[str, ...]] = {
    kind: tuple(product.defects) for kind, product in _PRODUCTS.items()
}
SMALLEST_PX = 256
LARGEST_PX = 3200


@dataclass(frozen=True)
class TrueDefect:
    """The smallest circle round the mask, and the element nearest its centre (from 0, if any)."""

    kind: str
    centre_xy: tuple[float, float]
    radius_px: float
    element: int | None


@dataclass(frozen=True)
class Truth:
    """A part's geometry in its photo. Pixel centres are whole numbers; angles run clockwise from x.

    The outer radius reaches the tips of teeth or lobes, and the inner is 0 with no bore. Under a
    tilted camera both are long half-axes, and the short ones are `axis_ratio` of them, along
    `short_axis_rad`. `elements` is 0 where nothing repeats. `angle_rad` points at element 0.
    """

    centre_xy: tuple[float, float]
    outer_radius_px: float
    inner_radius_px: float
    axis_ratio: float
    short_axis_rad: float
    elements: int
    angle_rad: float
    defects: tuple[TrueDefect, ...]
    dust: tuple[Speck, ...]


@dataclass(frozen=True)
class SimPart:
    """`image` is uint8 BGR. `mask` is uint8: 255 on the defect, else 0."""

    image: Image
    mask: Image
    defect: str | None
    truth: Truth


def render_part(
    kind: str,
    *,
    seed: int,
    defect: str | None = None,
    design: int = 0,
    elements: int | None = None,
    size_px: int = 1000,
) -> SimPart:
    """Photograph one part. `design` picks the product and the rig, `seed` the part and the shot.

    One seed gives the same pose, texture, dust and noise with any defect or none.
    """
    check_options(kind, seed=seed, design=design, elements=elements, size_px=size_px)
    if defect is not None and defect not in DEFECTS[kind]:
        raise DataError(f"a {kind} has no defect {defect!r}; use {', '.join(DEFECTS[kind])}")
    product, frame_px = _product(kind, design, elements, size_px)
    surface = _sound_surface(product, size_px)
    scale = surface.grid.px_per_unit
    rng, damage_rng = (np.random.default_rng([stream, design, seed]) for stream in (2, 3))

    rig = Rig.draw(Dice(design, stream=1), on_light=product.on_light).shot(rng)
    placement = Placement.draw(rng, rig, product.outer, frame_px, scale)
    dust = scatter_dust(rng, rig, placement, product.inner, product.outer)
    light = replace(rig.light, azimuth_rad=rig.light.azimuth_rad - placement.turn_rad)
    shader = Shader(light, product.material)
    texture = finish(rng, surface.grid, product.material, light.azimuth_rad)

    def look(patch: Surface) -> Image:
        radiance = shader.shade(patch, texture[patch.grid.window])
        table = np.array(rig.background, np.float32)[:, None, None] * (1 - rig.shadow)
        return develop(list(radiance + table * (1 - patch.cover)), rig, scale)

    mask = np.zeros((frame_px, frame_px), np.uint8)
    if defect:
        patch, marked = visible_damage(product, defect, surface, damage_rng, look)
        surface = surface.patched(patch)
        footprint = np.zeros_like(surface.cover)
        footprint[patch.grid.window] = marked
        mask[placement.warp(footprint) > 0.4] = 255

    image = photograph(rng, rig, placement, shader.shade(surface, texture), surface.cover, dust)
    truth = Truth(
        centre_xy=placement.to_photo(0, 0),
        outer_radius_px=product.outer * scale * placement.growth,
        inner_radius_px=product.inner * scale * placement.growth,
        axis_ratio=math.cos(rig.tilt_rad),
        short_axis_rad=rig.tilt_towards_rad,
        elements=product.elements,
        angle_rad=math.atan2(placement.matrix[1, 0], placement.matrix[0, 0]) % math.tau,
        defects=(_true_defect(defect, mask, placement, product.elements),) if defect else (),
        dust=dust,
    )
    return SimPart(image, mask, defect, truth)


def check_options(kind: str, *, seed: int, design: int, elements: int | None, size_px: int) -> None:
    """Raise DataError unless `render_part` can draw such a part."""
    if kind not in _PRODUCTS:
        raise DataError(f"cannot simulate {kind!r}; use {', '.join(_PRODUCTS)}")
    for name, number in (("seed", seed), ("design", design)):
        if number < 0:
            raise DataError(f"the {name} is {number}; use 0 or more")
    if not SMALLEST_PX <= size_px <= LARGEST_PX:
        raise DataError(f"the size is {size_px} px; use {SMALLEST_PX} to {LARGEST_PX}")
    counts = _PRODUCTS[kind].element_counts
    if elements is not None and elements not in counts:
        way_out = f"use {counts[0]} to {counts[-1]}" if counts else "leave the count out"
        raise DataError(f"a {kind} cannot have {elements} elements; {way_out}")
    _, frame_px = _product(kind, design, elements, size_px)
    if frame_px > LARGEST_PX:
        raise DataError(
            f"a {kind} with {elements} elements needs a frame of {frame_px} px, and the limit is "
            f"{LARGEST_PX}; use fewer elements or a smaller size"
        )


def _product(kind: str, design: int, elements: int | None, size_px: int) -> tuple[Product, int]:
    """The product and the side of its frame, which grows with a part larger than the usual one."""
    usual, product = (_PRODUCTS[kind].draw(Dice(design, stream=0), n) for n in (None, elements))
    return product, round(size_px * max(product.outer / usual.outer, 1))


@lru_cache(maxsize=3)
def _sound_surface(product: Product, size_px: int) -> Surface:
    """Shared between shots and threads, so never changed in place."""
    return product.sculpt(Grid.covering(product.outer + 4, size_px / 1000))


def _true_defect(kind: str, mask: Image, placement: Placement, elements: int) -> TrueDefect:
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    (column, row), radius = cv2.minEnclosingCircle(np.concatenate(outlines))
    x, y = np.linalg.solve(placement.matrix, np.array([column, row]) - placement.centre_xy)
    element = round(math.atan2(y, x) / math.tau * elements) % elements if elements else None
    return TrueDefect(kind, (column, row), radius + 0.5, element)
