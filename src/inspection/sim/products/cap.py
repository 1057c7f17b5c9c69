"""A smooth round cap with concentric rings and no bore."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from inspection.sim import damage
from inspection.sim.design import Blow, Damage, Dice, Product, metal
from inspection.sim.surface import Grid, Surface, point_at, smoothstep


@dataclass(frozen=True)
class Ring:
    """A bead, or a groove if `height` is negative. `shade` lightens or darkens it by that share."""

    radius: float
    half_width: float
    height: float
    shade: float


@dataclass(frozen=True)
class Cap(Product):
    """`dome` is the slope at the rim. Inside the last ring lies a panel, darker by `panel`."""

    element_counts: ClassVar[range] = range(0)

    rings: tuple[Ring, ...]
    dome: float
    panel: float
    panel_radius: float
    bevel: float

    @classmethod
    def draw(cls, dice: Dice, elements: int | None) -> Cap:
        """Even designs are dark on white and nearly fill the frame; odd ones are light on dark."""
        on_light = dice.design % 2 == 0
        outer = dice.between(474, 462, 482) if on_light else dice.between(420, 380, 450)
        material = metal(dice, on_light=on_light)
        material = replace(material, grain=material.grain / 3, streaks=material.streaks / 3)
        if on_light:
            blue, green, red = (0.55 * level for level in material.colour)
            material = replace(material, colour=(blue, green, red), metallic=0.2, specular=1.2)
        count = dice.one_of(4, 2, 3, 5)
        step = outer * dice.between(0.52, 0.4, 0.68) / count
        rings = []
        for index in range(count):
            half_width = step * dice.between(0.36 - 0.05 * index, 0.16, 0.36)
            rings.append(
                Ring(
                    radius=0.93 * outer - step * (index + dice.between(0.5, 0.4, 0.6)),
                    half_width=half_width,
                    height=half_width * dice.between(0.4, 0.25, 0.55) * dice.one_of(1, -1),
                    shade=dice.between(0.3, 0.1, 0.35) * dice.one_of((-1) ** index, 1, -1),
                )
            )
        return cls(
            outer=outer,
            inner=0.0,
            elements=0,
            material=material,
            on_light=on_light,
            rings=tuple(rings),
            dome=dice.between(0.12, -0.1, 0.25),
            panel=dice.between(0.45, 0.0, 0.5 if on_light else 0.25),
            panel_radius=0.93 * outer - step * count,
            bevel=dice.between(22, 10, 26),
        )

    def sculpt(self, grid: Grid) -> Surface:
        """A shallow dome that carries the rings."""
        surface = Surface.plate(grid, self.outer - grid.radius, self.material.colour, self.bevel)
        surface.height -= self.dome / (2 * self.outer) * grid.radius**2
        surface.albedo *= 1 - self.panel * smoothstep((self.panel_radius - grid.radius) / 10)
        for ring in self.rings:
            profile = smoothstep(1 - np.abs(grid.radius - ring.radius) / ring.half_width)
            surface.height += ring.height * profile
            surface.albedo *= 1 + ring.shade * profile
        return surface

    def _chip(self, sound: Surface, blow: Blow, radius: float) -> Surface:
        """Half of all chips break the outline; the others take a flake off the top of the rim."""
        angle = blow.rng.uniform(0, math.tau)
        if blow.rng.random() < 0.5:
            return damage.bite(sound, point_at(self.outer - 0.1 * radius, angle), radius, blow)
        return damage.spall(sound, point_at(self.outer - 0.7 * radius, angle), radius, blow)

    def _chip_large(self, sound: Surface, blow: Blow) -> Surface:
        return self._chip(sound, blow, blow.radius(50, 110))

    def _chip_small(self, sound: Surface, blow: Blow) -> Surface:
        return self._chip(sound, blow, blow.radius(14, 35))

    def _contamination(self, sound: Surface, blow: Blow) -> Surface:
        radius = blow.radius(16, 80)
        distance = (self.outer - radius) * math.sqrt(blow.rng.random())
        return damage.stain(sound, point_at(distance, blow.rng.uniform(0, math.tau)), radius, blow)

    def _missing_ring(self, sound: Surface, blow: Blow) -> Surface:
        lost = self.rings[blow.rng.integers(len(self.rings))]
        kept = tuple(ring for ring in self.rings if ring is not lost)
        return replace(self, rings=kept).sculpt(sound.grid)

    defects: ClassVar[Mapping[str, Damage]] = {
        "chip_large": _chip_large,
        "chip_small": _chip_small,
        "contamination": _contamination,
        "missing_ring": _missing_ring,
    }
