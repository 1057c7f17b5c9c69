"""What a design number chooses: the dice, the material and what every product provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np

from inspection.sim.surface import Colour, Grid, Surface

T = TypeVar("T")

STEEL: Colour = (1.03, 1.0, 0.97)
ZINC: Colour = (1.06, 1.03, 0.9)
BRASS: Colour = (0.55, 1.0, 1.2)
COPPER: Colour = (0.66, 0.9, 1.3)
BLUED: Colour = (1.22, 1.0, 0.84)
NICKEL: Colour = (0.9, 1.0, 1.05)


class Dice:
    """Draws a design's choices. Design 0 always gets the typical one, which is named first."""

    def __init__(self, design: int, stream: int) -> None:
        self.design = design
        self.rng = np.random.default_rng([stream, design])

    def between(self, typical: float, low: float, high: float) -> float:
        """A number from `low` to `high`."""
        return float(self.rng.uniform(low, high)) if self.design else typical

    def one_of(self, *options: T) -> T:
        """One of the options, each as likely as the others."""
        return options[int(self.rng.integers(len(options))) if self.design else 0]


@dataclass(frozen=True)
class Material:
    """A finish. `colour` is how a flat face looks; the three textures are shares of it (one SD).

    `metallic` is 1 where highlights take the part's colour and 0 where they are white. `sheen`
    is the depth of the bright bow tie that machined metal shows, which stays with the light.
    """

    colour: Colour
    specular: float
    shininess: float
    metallic: float
    grain: float
    mottle: float
    mottle_size: float
    streaks: float
    turned: bool
    sheen: float


def metal(dice: Dice, *, on_light: bool) -> Material:
    """A metal that stands out from a light or a dark background."""
    level = dice.between(0.4, 0.26, 0.46) if on_light else dice.between(0.56, 0.44, 0.66)
    blue, green, red = dice.one_of(STEEL, STEEL, ZINC, BRASS, COPPER, BLUED, NICKEL)
    return Material(
        colour=(level * blue, level * green, level * red),
        specular=dice.between(0.7, 0.15, 1.2),
        shininess=dice.between(22, 8, 50),
        metallic=dice.between(0.85, 0.6, 1.0),
        grain=dice.between(0.03, 0.01, 0.06),
        mottle=dice.between(0.025, 0.005, 0.055),
        mottle_size=dice.between(30, 10, 70),
        streaks=dice.between(0.025, 0.0, 0.05),
        turned=dice.one_of(True, False),
        sheen=dice.one_of(1, 0) * dice.between(0.1, 0.04, 0.16),
    )


@dataclass(frozen=True)
class Blow:
    """One try at making a defect.

    `size` runs from 0 (the smallest of its kind) to 1, and `force` scales depth and discolouring.
    """

    rng: np.random.Generator
    size: float
    force: float

    def radius(self, low: float = 7.0, high: float = 35.0) -> float:
        """The defect's radius. The scale is logarithmic, so small defects are the commoner."""
        return float(low * (high / low) ** self.size)


Damage = Callable[[Any, Surface, Blow], Surface]
"""Takes a product and its sound surface, and returns a damaged copy of some window of it."""


@dataclass(frozen=True)
class Product(ABC):
    """A part's drawing, in the units of `Grid`. Element 0 lies on the x axis.

    `inner` is 0 with no bore, and `elements` is 0 where nothing repeats.
    """

    defects: ClassVar[Mapping[str, Damage]]
    element_counts: ClassVar[range]

    outer: float
    inner: float
    elements: int
    material: Material
    on_light: bool

    @classmethod
    @abstractmethod
    def draw(cls, dice: Dice, elements: int | None) -> Product:
        """The product that the dice choose, with its own count of elements unless one is given."""

    @abstractmethod
    def sculpt(self, grid: Grid) -> Surface:
        """The surface of a sound part."""

    def any_element(self, rng: np.random.Generator) -> float:
        """The angle of an element picked at random."""
        return 2 * np.pi * int(rng.integers(self.elements)) / self.elements
