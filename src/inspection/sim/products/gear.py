"""A spur gear: a toothed outline, a recessed web, a hub and a bore."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from inspection.domain.view import Floats
from inspection.sim import damage
from inspection.sim.design import Blow, Damage, Dice, Product, metal
from inspection.sim.surface import Grid, Surface, annulus, from_element, point_at, ramp, smoothstep
from inspection.sim.texture import clouds


@dataclass(frozen=True)
class Gear(Product):
    """Teeth rise from `root` to `outer`, and narrow from `root_width` to `tip_width`.

    A `flank_power` of 1 gives straight flanks, and 2 convex ones, much like an involute's.
    """

    element_counts: ClassVar[range] = range(12, 121)

    root: float
    root_width: float
    tip_width: float
    flank_power: float
    web: tuple[float, float]
    web_depth: float
    web_shade: float
    bevel: float

    @classmethod
    def draw(cls, dice: Dice, elements: int | None) -> Gear:
        """Another count of teeth scales the diameter, and keeps the teeth as they are."""
        usual, on_light = dice.one_of(30, 18, 21, 24, 36, 40, 47), dice.one_of(False, True)
        teeth, pitch = elements or usual, math.tau * dice.between(440, 415, 448) / usual
        outer = pitch * teeth / math.tau
        root = outer - pitch * dice.between(0.66, 0.45, 0.72)
        bore = dice.between(0.3, 0.2, 0.5)
        return cls(
            outer=outer,
            inner=root * bore,
            elements=teeth,
            material=metal(dice, on_light=on_light),
            on_light=on_light,
            root=root,
            root_width=pitch * dice.between(0.56, 0.48, 0.6),
            tip_width=pitch * dice.between(0.22, 0.12, 0.3),
            flank_power=dice.one_of(2.0, 1.0, 1.5),
            web=(root * (bore + 0.15), root * dice.between(0.86, 0.8, 0.92)),
            web_depth=dice.one_of(1, 1, 0) * dice.between(10, 5, 16),
            web_shade=dice.between(0.18, 0.0, 0.3),
            bevel=dice.between(6, 3, 8),
        )

    def sculpt(self, grid: Grid) -> Surface:
        """The gear's face."""
        outline = np.minimum(self._outline(grid), grid.radius - self.inner)
        surface = Surface.plate(grid, outline, self.material.colour, self.bevel)
        web = smoothstep(annulus(grid, *self.web) / 16)
        surface.height -= self.web_depth * web
        surface.albedo *= 1 - self.web_shade * web
        return surface

    def _outline(self, grid: Grid, wear: float = 0.0) -> Floats:
        """How deep each pixel lies inside the teeth. `wear` is the share lost at the tips."""
        rise = ramp((grid.radius - self.root) / (self.outer - self.root))
        width = self.root_width + (self.tip_width - self.root_width) * rise**self.flank_power
        aside = np.abs(from_element(grid.angle, self.elements)) * (math.tau / self.elements)
        flank = (width * (1 - wear * np.sqrt(rise)) / 2 - aside * grid.radius) * 0.93
        tip = self.outer - 0.4 * wear * (self.outer - self.root) - grid.radius
        depth: Floats = np.maximum(np.minimum(flank, tip), self.root - grid.radius)
        return depth

    def _one_tooth(self, sound: Surface, blow: Blow) -> tuple[Surface, Floats]:
        """A window round a tooth, and how far each pixel lies outside that tooth's sector."""
        angle, length = self.any_element(blow.rng), self.outer - self.root
        middle = point_at(self.outer - length / 2, angle)
        patch = damage.window(sound, middle, max(length, self.root_width))
        along, across = patch.grid.local(0, 0, angle)
        return patch, np.abs(across) - along * math.tan(math.pi / self.elements)

    def _missing_tooth(self, sound: Surface, blow: Blow) -> Surface:
        patch, beside = self._one_tooth(sound, blow)
        stump = self.root + blow.rng.uniform(0, 0.15) * (self.outer - self.root)
        jagged = clouds(blow.rng, beside.shape, 12 * patch.grid.px_per_unit, 1.5)
        patch.trim(np.maximum(stump + np.abs(jagged) - patch.grid.radius, 4 * beside), bevel=3.0)
        return patch

    def _chipped_tooth(self, sound: Surface, blow: Blow) -> Surface:
        corner = blow.rng.choice([-0.5, 0.5]) * self.tip_width / self.outer
        at = point_at(self.outer - 3, self.any_element(blow.rng) + corner)
        return damage.bite(sound, at, blow.radius(11, 0.6 * (self.outer - self.root)), blow)

    def _worn_tooth(self, sound: Surface, blow: Blow) -> Surface:
        patch, beside = self._one_tooth(sound, blow)
        worn = self._outline(patch.grid, wear=0.25 + 0.3 * blow.size)
        below_root = self.root - patch.grid.radius
        patch.trim(np.maximum(worn, 4 * np.maximum(beside, below_root + 2)), self.bevel)
        return patch

    defects: ClassVar[Mapping[str, Damage]] = {
        "missing_tooth": _missing_tooth,
        "chipped_tooth": _chipped_tooth,
        "worn_tooth": _worn_tooth,
    }
