"""A ball bearing: two races, a cage of balls, and a shield ring inside the outer race."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from inspection.domain.view import Floats
from inspection.sim import damage
from inspection.sim.design import BRASS, STEEL, Blow, Damage, Dice, Product, metal
from inspection.sim.surface import (
    Colour,
    Grid,
    Surface,
    annulus,
    from_element,
    point_at,
    shoulder,
    smoothstep,
)

_FLOOR = -30.0
_BALL_CENTRE = -24.0


@dataclass(frozen=True)
class Bearing(Product):
    """Balls of radius `ball` run on a circle of radius `track`, between inner race and shield.

    `floor` is the colour of the raceway, which is seen between the balls.
    """

    element_counts: ClassVar[range] = range(6, 25)

    track: float
    ball: float
    shield: tuple[float, float]
    shield_colour: Colour
    cage_width: float
    cage_colour: Colour
    floor: Colour
    bevel: float

    @classmethod
    def draw(cls, dice: Dice, elements: int | None) -> Bearing:
        """Another count of balls scales their track, and keeps their size and spacing."""
        usual, on_light = dice.one_of(9, 7, 8, 10, 11, 12), dice.one_of(False, True)
        ball, shield = dice.between(52, 40, 56), dice.between(58, 46, 68)
        outside = ball + shield + dice.between(48, 36, 56)
        track = (dice.between(440, 425, 448) - outside) * (elements or usual) / usual
        material = metal(dice, on_light=on_light)

        def shade(tint: Colour, share: float) -> Colour:
            blue, green, red = (share * material.colour[1] * each for each in tint)
            return blue, green, red

        return cls(
            outer=track + outside,
            inner=track - ball - dice.between(56, 38, 58) * min(track / 200, 1),
            elements=elements or usual,
            material=material,
            on_light=on_light,
            track=track,
            ball=ball,
            shield=(track + ball, track + ball + shield),
            shield_colour=shade(STEEL, dice.between(0.8, 0.7, 1.15)),
            cage_width=ball * dice.between(0.8, 0.5, 1.1),
            cage_colour=shade(dice.one_of(BRASS, STEEL), dice.between(0.95, 0.7, 1.1)),
            floor=shade(STEEL, dice.between(0.45, 0.3, 0.6)),
            bevel=dice.between(8, 5, 11),
        )

    def sculpt(self, grid: Grid, *, empty: damage.Point | None = None) -> Surface:
        """Built from the raceway up, each piece hiding what lies under it; `empty` has no ball."""
        colour, radius = self.material.colour, grid.radius
        surface = Surface.plate(grid, annulus(grid, self.inner, self.outer), colour, self.bevel)

        def lay(depth: Floats, height: Floats | float, colour: Colour, gloss: float) -> None:
            share = grid.inside(depth)
            surface.height += share * (height - surface.height)
            surface.paint(share, colour, gloss)

        gap = annulus(grid, self.track - self.ball, self.shield[1])
        surface.height += shoulder(np.maximum(-gap, 0), self.bevel)
        lay(gap, _FLOOR, self.floor, 0.2)

        turn = from_element(grid.angle, self.elements) * (math.tau / self.elements)
        from_ball = np.hypot(radius * np.cos(turn) - self.track, radius * np.sin(turn))
        band = self.cage_width / 2 - np.abs(radius - self.track)
        cage = np.minimum(np.maximum(band, self.ball + 7 - from_ball), from_ball - self.ball + 1)
        cage = np.minimum(cage, gap)
        rivet = np.hypot((math.pi / self.elements - np.abs(turn)) * radius, radius - self.track)
        head = 4 * smoothstep(1 - rivet / (0.3 * self.cage_width))
        lay(cage, shoulder(cage, 5) + head - 16, self.cage_colour, 1.0)
        if empty:
            from_ball[np.hypot(*grid.local(*empty, 0.0)) < self.ball + 4] = 2 * self.ball
        sphere = np.sqrt(np.maximum(self.ball**2 - from_ball**2, 0))
        lay(self.ball - 2 - from_ball, _BALL_CENTRE + 0.7 * sphere, colour, 2.2)

        shield = annulus(grid, *self.shield)
        bead = 3 * smoothstep(shield / (0.3 * (self.shield[1] - self.shield[0])))
        lay(shield, shoulder(shield, 4) + bead - 7, self.shield_colour, 1.0)
        return surface

    def _missing_ball(self, sound: Surface, blow: Blow) -> Surface:
        at = point_at(self.track, self.any_element(blow.rng))
        return self.sculpt(sound.grid.around(*at, self.ball + 10), empty=at)

    def _dented_shield(self, sound: Surface, blow: Blow) -> Surface:
        width = self.shield[1] - self.shield[0]
        radius = self.shield[0] + width * blow.rng.uniform(0.4, 0.6)
        at = point_at(radius, blow.rng.uniform(0, math.tau))
        return damage.dent(sound, at, blow.radius(10, 0.55 * width), blow)

    defects: ClassVar[Mapping[str, Damage]] = {
        "missing_ball": _missing_ball,
        "dented_shield": _dented_shield,
    }
