"""A knurled washer: radial teeth coined into a band of its face."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from inspection.sim import damage
from inspection.sim.design import Blow, Damage, Dice, Product, metal
from inspection.sim.surface import (
    Grid,
    Surface,
    annulus,
    from_element,
    point_at,
    ramp,
    smoothstep,
)

_TEETH = 45


@dataclass(frozen=True)
class Washer(Product):
    """Teeth run from `band_inner` to `band_outer`, and lean by `sweep` per unit of radius.

    `rising` is the share of a pitch taken by one flank: 0.5 is symmetric, 0.8 a ratchet.
    `land` is the share of each flank that is flat, and `roundness` 1 makes a wave of the rest.
    """

    element_counts: ClassVar[range] = range(24, 121)

    band_inner: float
    band_outer: float
    tooth_height: float
    rising: float
    land: float
    roundness: float
    sweep: float
    cone: float
    bevel: float
    tarnish: float

    @classmethod
    def draw(cls, dice: Dice, elements: int | None) -> Washer:
        """Another count of teeth scales the diameter, and keeps the band's width and the pitch."""
        teeth, on_light = elements or _TEETH, dice.one_of(False, True)
        outer = dice.between(440, 430, 448) * teeth / _TEETH
        band_outer = outer - dice.one_of(1, 0, 1) * dice.between(14, 8, 30)
        band_inner = band_outer - dice.between(125, 80, 150)
        return cls(
            outer=outer,
            inner=min(outer * dice.between(0.5, 0.34, 0.62), band_inner - 14),
            elements=teeth,
            material=metal(dice, on_light=on_light),
            on_light=on_light,
            band_inner=band_inner,
            band_outer=band_outer,
            tooth_height=dice.between(11, 6, 14),
            rising=dice.one_of(0.5, 0.5, 0.65, 0.8),
            land=dice.one_of(0.15, 0.0, 0.0, 0.3, 0.5),
            roundness=dice.one_of(0.3, 0.0, 1.0),
            sweep=dice.one_of(0, 0, 1) * dice.between(0, -0.35, 0.35),
            cone=dice.between(0.05, -0.05, 0.14),
            bevel=dice.between(7, 4, 11),
            tarnish=dice.between(0.12, 0.0, 0.35),
        )

    def sculpt(self, grid: Grid) -> Surface:
        """A shallow cone whose grooves are darker than its crests."""
        outline = annulus(grid, self.inner, self.outer)
        surface = Surface.plate(grid, outline, self.material.colour, self.bevel)
        lean = self.sweep * (grid.radius - self._band_middle) / self._band_middle
        past_crest = from_element(grid.angle - lean, self.elements) % 1
        flank = np.minimum(past_crest / (1 - self.rising), (1 - past_crest) / self.rising)
        groove = ramp((flank - self.land / 2) / (1 - self.land))
        groove += self.roundness * (smoothstep(groove) - groove)
        groove *= smoothstep(annulus(grid, self.band_inner, self.band_outer) / 14)
        surface.height -= self.tooth_height * groove + self.cone * grid.radius
        surface.albedo *= 1 - self.tarnish * groove
        return surface

    @property
    def _band_middle(self) -> float:
        return (self.band_inner + self.band_outer) / 2

    def _on_a_tooth(self, blow: Blow, stray: float) -> damage.Point:
        """A point of the band, at most `stray` pitches from a crest."""
        margin = max(0.7 * blow.radius(), 14)
        radius = blow.rng.uniform(self.band_inner + margin, self.band_outer - margin)
        angle = self.any_element(blow.rng) + self.sweep * (radius / self._band_middle - 1)
        pitch = 2 * math.pi / self.elements
        return point_at(radius, angle + blow.rng.uniform(-stray, stray) * pitch)

    def _chip(self, sound: Surface, blow: Blow) -> Surface:
        if blow.rng.random() < 0.35:
            rim = point_at(self.outer - 0.25 * blow.radius(), blow.rng.uniform(0, 2 * math.pi))
            return damage.bite(sound, rim, blow.radius(), blow)
        return damage.spall(sound, self._on_a_tooth(blow, 0.15), blow.radius(), blow)

    def _dent(self, sound: Surface, blow: Blow) -> Surface:
        return damage.dent(sound, self._on_a_tooth(blow, 0.4), blow.radius(), blow)

    def _flattened(self, sound: Surface, blow: Blow) -> Surface:
        (x, y), radius = self._on_a_tooth(blow, 0.0), blow.radius()
        patch = damage.window(sound, (x, y), radius)
        along, across = patch.grid.local(x, y, math.atan2(y, x) + math.atan(self.sweep))
        half_pitch = math.pi * math.hypot(x, y) / self.elements
        reach = np.hypot(along / radius, across / min(radius, half_pitch))
        pressed = smoothstep((1.05 - reach) / 0.35)
        drop = self.tooth_height * min(blow.force * (0.2 + radius / 70), 0.95)
        excess = np.maximum(patch.height + self.cone * patch.grid.radius + drop, 0)
        patch.height -= pressed * excess
        damage.discolour(patch, pressed * ramp(excess), blow, 0.1)
        return patch

    def _scratch(self, sound: Surface, blow: Blow) -> Surface:
        return damage.scratch(sound, self._on_a_tooth(blow, 0.5), blow.radius(), blow)

    defects: ClassVar[Mapping[str, Damage]] = {
        "chip": _chip,
        "dent": _dent,
        "flattened": _flattened,
        "scratch": _scratch,
    }
