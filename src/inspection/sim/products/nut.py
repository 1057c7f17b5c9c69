"""A hexagonal nut, or one whose lobes lean like a pinwheel's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import cv2
import numpy as np

from inspection.domain.view import Floats
from inspection.sim import damage
from inspection.sim.design import ZINC, Blow, Damage, Dice, Product, metal
from inspection.sim.surface import Grid, Surface, annulus, from_element, point_at, ramp, smoothstep

_SHAPES = ((4, True), (6, False), (3, True), (5, True), (6, True))
"""The count of corners, and whether they are lobes. Designs take these in turn."""

_WRONG_TINTS = ((0.5, 0.95, 1.3), (0.6, 0.75, 1.35), (1.4, 0.9, 0.65), (0.5, 0.5, 0.5))


@dataclass(frozen=True)
class Nut(Product):
    """Lobes stand out from a disc of radius `body`; a collar of radius `collar` rings the bore.

    `lobe_width` is a share of the pitch. Lobes turn by `twist` radians from root to tip.
    """

    element_counts: ClassVar[range] = range(3, 9)

    lobed: bool
    body: float
    collar: float
    collar_height: float
    lobe_width: float
    twist: float
    bevel: float

    @classmethod
    def draw(cls, dice: Dice, elements: int | None) -> Nut:
        """Another count of corners keeps the diameter."""
        corners, lobed = _SHAPES[dice.design % len(_SHAPES)]
        pinwheel = dice.design % len(_SHAPES) == 0
        on_light = dice.one_of(False, True) and not pinwheel
        material = metal(dice, on_light=on_light)
        if pinwheel:
            blue, green, red = (material.colour[1] * share for share in ZINC)
            mottle, size = dice.between(0.075, 0.05, 0.09), dice.between(22, 14, 34)
            material = replace(
                material, colour=(blue, green, red), mottle=mottle, mottle_size=size, streaks=0.01
            )
        corners, outer = elements or corners, dice.between(440, 400, 450)
        body = outer * (dice.between(0.72, 0.66, 0.78) if lobed else math.cos(math.pi / corners))
        return cls(
            outer=outer,
            inner=body * dice.between(0.42, 0.34, 0.55),
            elements=corners,
            material=material,
            on_light=on_light,
            lobed=lobed,
            body=body,
            collar=body * dice.between(0.72, 0.68, 0.85),
            collar_height=dice.between(14, 8, 20),
            lobe_width=dice.between(0.56, 0.4, 0.62),
            twist=dice.between(0.9, 0.4, 1.1) * dice.one_of(1, -1) / corners,
            bevel=dice.between(12, 7, 18),
        )

    def sculpt(self, grid: Grid) -> Surface:
        """The face that should be up: a raised collar, and lobes that slope away from it."""
        surface = self._blank(grid, self.twist)
        surface.height += self.collar_height * smoothstep((self.collar - grid.radius) / 24)
        surface.height -= (0.12 if self.lobed else 0.45) * np.maximum(grid.radius - self.body, 0)
        surface.albedo *= 1 + 0.12 * smoothstep((self.collar - 18 - grid.radius) / 8)
        return surface

    def _blank(self, grid: Grid, twist: float) -> Surface:
        """The plate with its countersunk, threaded bore."""
        outline = self._lobes(grid, twist) if self.lobed else self._polygon(grid)
        outline = np.minimum(outline, annulus(grid, self.inner, self.outer))
        surface = Surface.plate(grid, outline, self.material.colour, self.bevel)
        sunk = np.maximum(self.inner + 26 - grid.radius, 0)
        surface.height += 1.2 * ramp(sunk / 4) * np.sin(sunk * 0.6) - 0.4 * sunk
        return surface

    def _polygon(self, grid: Grid) -> Floats:
        flats = (np.arange(self.elements) + 0.5) * (math.tau / self.elements)
        depth: Floats = 1.02 * self.body - np.max([grid.local(0, 0, a)[0] for a in flats], axis=0)
        return depth

    def _lobes(self, grid: Grid, twist: float) -> Floats:
        """One flank of each lobe is undercut and the other is a long ramp."""
        pitch = math.tau / self.elements
        out = (grid.radius - self.body) / (self.outer - self.body)
        turn = from_element(grid.angle - twist * (out - 1), self.elements) * pitch
        half_width = pitch / 2 * self.lobe_width * (1.25 - 0.55 * ramp(out))
        flank = (half_width - np.abs(turn)) * grid.radius * 0.85
        lobe = -_smooth_max(-flank, grid.radius - self.outer, 30)
        return _smooth_max(lobe, self.body - grid.radius, 24)

    def _on_the_face(self, blow: Blow, reach: float) -> damage.Point:
        radius = blow.rng.uniform(self.inner + 20, self.body - 0.5 * reach)
        return point_at(radius, blow.rng.uniform(0, math.tau))

    def _bent(self, sound: Surface, blow: Blow) -> Surface:
        """A tip pushed up, which in the photo is inwards and a little to one side."""
        angle, reach = self.any_element(blow.rng), blow.radius(0.2 * self.outer, 0.34 * self.outer)
        tip = point_at(self.outer, angle)
        patch = damage.window(sound, tip, 1.4 * reach)
        along, across = patch.grid.local(*tip, angle)
        near = smoothstep((1.5 * reach - np.hypot(along, across)) / (0.5 * reach))
        lift = np.maximum(along + reach, 0) * near
        push = min(0.2 * blow.force, 0.4) * patch.grid.px_per_unit
        dx, dy = point_at(push, angle + blow.rng.uniform(-0.7, 0.7))
        rows, columns = np.indices(lift.shape, np.float32)
        columns, rows = columns + dx * lift, rows + dy * lift
        for plane in (patch.height, patch.cover, *patch.albedo):
            plane[:] = cv2.remap(plane, columns, rows, cv2.INTER_LINEAR)
        patch.height += min(0.55 * blow.force, 1.2) * lift
        return patch

    def _stain(self, sound: Surface, blow: Blow) -> Surface:
        radius = blow.radius(14, 55)
        return damage.stain(sound, self._on_the_face(blow, radius), radius, blow)

    def _scratch(self, sound: Surface, blow: Blow) -> Surface:
        radius = blow.radius(25, 100)
        return damage.scratch(sound, self._on_the_face(blow, radius), radius, blow)

    def _flipped(self, sound: Surface, blow: Blow) -> Surface:
        """The other face: mirrored, with a shallow recess where the collar would be."""
        grid = sound.grid
        surface = self._blank(grid, -self.twist)
        recess = (self.collar + self.body) / 2 - 10
        surface.height -= 0.5 * self.collar_height * smoothstep((recess - grid.radius) / 12)
        surface.albedo *= 0.92
        return surface

    def _wrong_colour(self, sound: Surface, blow: Blow) -> Surface:
        surface = sound.copy()
        tint = np.array(_WRONG_TINTS[blow.rng.integers(len(_WRONG_TINTS))], np.float32)
        surface.albedo *= tint[:, None, None] ** min(0.7 * blow.force, 1.0)
        return surface

    defects: ClassVar[Mapping[str, Damage]] = {
        "bent": _bent,
        "stain": _stain,
        "scratch": _scratch,
        "flipped": _flipped,
        "wrong_colour": _wrong_colour,
    }


def _smooth_max(first: Floats, second: Floats, fillet: float) -> Floats:
    """The larger of two depths, with the corner between their shapes rounded."""
    larger: Floats = np.maximum(first, second)
    return larger + fillet / 4 * ramp(1 - np.abs(first - second) / fillet) ** 2
