"""The camera, light and table of a design, and how they differ from one shot to the next."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from inspection.sim.design import Dice
from inspection.sim.light import Light
from inspection.sim.surface import Colour


@dataclass(frozen=True)
class Rig:
    """Lengths are in the units of `Grid`, angles in the photo, and levels from 0 to 1.

    `tilt_rad` shortens the part along `tilt_towards_rad`. `dust` is the mean count of specks.
    `pattern` seeds the table's blotches, which stay where they are from shot to shot.
    """

    light: Light
    background: Colour
    unevenness: float
    table_grain: float
    pattern: int
    shadow: float
    shadow_length: float
    vignette: float
    falloff: float
    tilt_rad: float
    tilt_towards_rad: float
    play: float
    blur: float
    noise: float
    gain: Colour
    gamma: float
    drift: float
    dust: float

    @classmethod
    def draw(cls, dice: Dice, *, on_light: bool) -> Rig:
        """The rig that the dice choose."""
        level = dice.between(0.95, 0.8, 0.97) if on_light else dice.between(0.07, 0.03, 0.15)
        blue, green, red = (level * dice.between(1, 0.97, 1.03) for _ in range(3))
        return cls(
            light=Light(
                side_share=dice.one_of(0.6, 0.0, 0.0, 1.0, 1.0, 0.7),
                azimuth_rad=dice.between(-2.2, -math.pi, math.pi),
                elevation_rad=math.radians(dice.between(54, 42, 76)),
                ambient=dice.between(0.2, 0.1, 0.5),
            ),
            background=(blue, green, red),
            unevenness=dice.between(0.015, 0.005, 0.035),
            table_grain=dice.between(0.006, 0.0, 0.02),
            pattern=int(dice.rng.integers(2**32)),
            shadow=dice.between(0.2, 0.05, 0.4),
            shadow_length=dice.between(12, 5, 22),
            vignette=dice.between(0.1, 0.0, 0.28),
            falloff=dice.between(0.04, 0.0, 0.14),
            tilt_rad=math.radians(dice.one_of(0, 1) * dice.between(0, 5, 16)),
            tilt_towards_rad=dice.between(0, 0, math.pi),
            play=dice.between(25, 8, 40),
            blur=dice.between(0.8, 0.5, 1.5),
            noise=dice.between(0.008, 0.003, 0.02),
            gain=(dice.between(1, 0.94, 1.05), 1.0, dice.between(1, 0.94, 1.05)),
            gamma=dice.between(1, 0.85, 1.15),
            drift=dice.between(0.03, 0.01, 0.06),
            dust=dice.between(10, 4, 25),
        )

    def shot(self, rng: np.random.Generator) -> Rig:
        """The rig as it is for one photo: light, focus, exposure and white balance all wander."""

        def wander(share: float) -> float:
            return 1 + rng.uniform(-share, share)

        exposure = wander(2 * self.drift)
        blue, green, red = (gain * exposure * wander(self.drift / 2) for gain in self.gain)
        light = replace(
            self.light,
            azimuth_rad=self.light.azimuth_rad + rng.uniform(-0.06, 0.06),
            elevation_rad=self.light.elevation_rad * wander(0.02),
        )
        return replace(self, light=light, gain=(blue, green, red), blur=self.blur * wander(0.1))
