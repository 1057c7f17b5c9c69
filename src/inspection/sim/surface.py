"""A part's face as maps of height, cover, colour and gloss, and the shapes that it is built from.

Lengths are in units of a thousandth of the nominal frame: pixels, when `size_px` is 1000.
The origin is the part's centre, x points right and y down, so angles run clockwise.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from inspection.domain.view import Floats

Colour = tuple[float, float, float]
"""Blue, green and red, from 0 to 1."""

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Grid:
    """Where each pixel lies on the part. `window` is its place in the whole part's grid."""

    x: Floats
    y: Floats
    radius: Floats
    angle: Floats
    px_per_unit: float
    window: Window

    @classmethod
    def covering(cls, reach: float, px_per_unit: float) -> Grid:
        """A square grid out to `reach`, with the origin on its middle pixel."""
        half = math.ceil(reach * px_per_unit) + 2
        axis = np.arange(-half, half + 1, dtype=np.float32) / px_per_unit
        x, y = axis[None, :], axis[:, None]
        return cls(x, y, np.hypot(x, y), np.arctan2(y, x), px_per_unit, (slice(None),) * 2)

    def around(self, x: float, y: float, reach: float) -> Grid:
        """The square of a whole part's grid that lies within `reach` of a point."""
        middle, half = self.x.size // 2, math.ceil(reach * self.px_per_unit) + 2
        column, row = (middle + round(along * self.px_per_unit) for along in (x, y))
        rows, columns = window = (
            slice(max(row - half, 0), row + half + 1),
            slice(max(column - half, 0), column + half + 1),
        )
        polar = self.radius[window], self.angle[window]
        return Grid(self.x[:, columns], self.y[rows], *polar, self.px_per_unit, window)

    def local(self, x: float, y: float, angle: float) -> tuple[Floats, Floats]:
        """Coordinates along and across the direction `angle`, measured from a point."""
        cos, sin = math.cos(angle), math.sin(angle)
        dx, dy = self.x - x, self.y - y
        return dx * cos + dy * sin, dy * cos - dx * sin

    def inside(self, depth: Floats) -> Floats:
        """The share of each pixel inside a shape, given how deep inside it the pixel lies."""
        return ramp(depth * self.px_per_unit + 0.5)


@dataclass
class Surface:
    """Float32 maps over a grid. `albedo` is (BGR, rows, columns); `cover` is 0 off the part."""

    grid: Grid
    height: Floats
    cover: Floats
    albedo: Floats
    gloss: Floats

    @classmethod
    def plate(cls, grid: Grid, depth: Floats, colour: Colour, bevel: float) -> Surface:
        """A flat plate with rounded edges. `depth` is the distance inside its outline."""
        gloss = np.ones_like(depth)
        albedo = np.array(colour, np.float32)[:, None, None] * gloss
        return cls(grid, shoulder(depth, bevel), grid.inside(depth), albedo, gloss)

    def copy(self, grid: Grid | None = None) -> Surface:
        """A copy of the whole part, or of the window that `grid` covers."""
        grid = grid or self.grid
        rows, columns = grid.window
        maps = (self.height, self.cover, self.albedo, self.gloss)
        return Surface(grid, *(each[..., rows, columns].copy() for each in maps))

    def patched(self, patch: Surface) -> Surface:
        """A copy of the whole part with a window replaced."""
        whole = self.copy()
        rows, columns = patch.grid.window
        whole.height[rows, columns] = patch.height
        whole.cover[rows, columns] = patch.cover
        whole.albedo[:, rows, columns] = patch.albedo
        whole.gloss[rows, columns] = patch.gloss
        return whole

    def paint(self, share: Floats, colour: Colour, gloss: float) -> None:
        """Blend in another colour and gloss."""
        self.albedo += share * (np.array(colour, np.float32)[:, None, None] - self.albedo)
        self.gloss += share * (gloss - self.gloss)

    def trim(self, depth: Floats, bevel: float) -> None:
        """Keep only the material where `depth` is positive."""
        self.cover = np.minimum(self.cover, self.grid.inside(depth))
        self.height += shoulder(depth, bevel)


def ramp(values: Floats) -> Floats:
    """Values clipped to the range 0 to 1."""
    return np.clip(values, 0.0, 1.0)


def smoothstep(values: Floats) -> Floats:
    """A step from 0 to 1 with no kink at either end."""
    share = ramp(values)
    return share * share * (3 - 2 * share)


def shoulder(depth: Floats, width: float) -> Floats:
    """The height of a rounded edge, which is 0 from `width` inside the outline."""
    height: Floats = -0.6 * width * (1 - np.clip(depth / width, -0.5, 1.0)) ** 2
    return height


def annulus(grid: Grid, inner: float, outer: float) -> Floats:
    """How deep each pixel lies inside a ring."""
    depth: Floats = np.minimum(grid.radius - inner, outer - grid.radius)
    return depth


def from_element(angle: Floats, elements: int) -> Floats:
    """The angle from the nearest element, in pitches: -0.5 to 0.5."""
    pitches = angle * (elements / (2 * math.pi))
    pitches -= np.rint(pitches)
    return pitches


def point_at(radius: float, angle: float) -> tuple[float, float]:
    """The x and y of a point given in polar form."""
    return radius * math.cos(angle), radius * math.sin(angle)
