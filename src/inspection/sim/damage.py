"""Marks that any kind of part can suffer. Each returns a damaged copy of a window of the part."""

from __future__ import annotations

import math

import numpy as np

from inspection.domain.view import Floats
from inspection.sim.design import Blow
from inspection.sim.surface import Colour, Surface, ramp, smoothstep
from inspection.sim.texture import clouds

Point = tuple[float, float]

_DIRT: tuple[Colour, ...] = (
    (0.08, 0.2, 0.45),
    (0.06, 0.08, 0.1),
    (0.55, 0.2, 0.1),
    (0.1, 0.1, 0.6),
    (0.3, 0.6, 0.7),
    (0.7, 0.75, 0.75),
)


def window(sound: Surface, at: Point, radius: float) -> Surface:
    """A copy of the part round a point, with room for a mark of that radius and its edges."""
    return sound.copy(sound.grid.around(*at, 1.15 * radius + 10))


def blob(patch: Surface, at: Point, radius: float, blow: Blow, ragged: float) -> Floats:
    """How deep each pixel lies inside an irregular oval whose long half-axis is about `radius`."""
    rng = blow.rng
    along, across = patch.grid.local(*at, rng.uniform(0, math.pi))
    across *= rng.uniform(1.0, 1.4)
    bearing = np.arctan2(across, along)
    edge = np.full_like(bearing, radius * (1 - 0.4 * ragged))
    for waves in (2, 3, 5, 8):
        swing = radius * ragged * rng.uniform(0.3, 1.0) / math.sqrt(waves)
        edge += swing * np.cos(waves * bearing + rng.uniform(0, 2 * math.pi))
    depth: Floats = edge - np.hypot(along, across)
    return depth


def discolour(patch: Surface, share: Floats, blow: Blow, amount: float) -> None:
    """Lighten or darken worked metal, which is burnished on some parts and dull on others."""
    change = min(amount * blow.force, 2.0)
    if blow.rng.random() < 0.5:
        patch.albedo += share * change * (0.5 * patch.albedo + 0.2)
    else:
        patch.albedo *= 1 - share * change / (1 + change)


def dent(sound: Surface, at: Point, radius: float, blow: Blow) -> Surface:
    """A smooth hollow."""
    patch = window(sound, at, radius)
    inside = ramp(blob(patch, at, radius, blow, ragged=0.08) / radius)
    bowl = inside * (2 - inside)
    patch.height -= min(0.22 * blow.force, 0.8) * radius * bowl
    discolour(patch, bowl, blow, 0.1)
    return patch


def spall(sound: Surface, at: Point, radius: float, blow: Blow) -> Surface:
    """A flake broken out of the face, leaving a rough, dull floor."""
    patch = window(sound, at, radius)
    _fracture(patch, blob(patch, at, radius, blow, ragged=0.25), radius, blow)
    return patch


def bite(sound: Surface, at: Point, radius: float, blow: Blow) -> Surface:
    """A piece broken out of the outline, with a sloping fracture beside the gap."""
    patch = window(sound, at, radius)
    depth = blob(patch, at, radius, blow, ragged=0.25)
    _fracture(patch, depth, radius, blow)
    patch.trim(radius * blow.rng.uniform(0.1, 0.4) - depth, bevel=2.0)
    return patch


def scratch(sound: Surface, at: Point, radius: float, blow: Blow) -> Surface:
    """A thin, slightly curved groove, twice `radius` long."""
    patch, rng = window(sound, at, radius), blow.rng
    along, across = patch.grid.local(*at, rng.uniform(0, math.pi))
    across -= rng.uniform(-0.2, 0.2) * along * along / radius
    half_width = max(rng.uniform(1.8, 3.2), 1.1 / patch.grid.px_per_unit)
    taper = ramp(3 * (1.05 - np.abs(along) / radius))
    groove = smoothstep(1.3 * (1 - np.abs(across) / half_width)) * taper
    patch.height -= min(0.5 * blow.force, 1.5) * half_width * groove
    discolour(patch, groove, blow, 0.35)
    return patch


def stain(sound: Surface, at: Point, radius: float, blow: Blow) -> Surface:
    """A blotch of rust, oil or paint."""
    patch = window(sound, at, radius)
    share = smoothstep(blob(patch, at, radius, blow, ragged=0.3) / (0.25 * radius))
    share *= 1 + clouds(blow.rng, share.shape, 5 * patch.grid.px_per_unit, 0.15)
    colour = _DIRT[blow.rng.integers(len(_DIRT))]
    patch.paint(ramp(0.5 * blow.force * share), colour, gloss=0.3)
    return patch


def _fracture(patch: Surface, depth: Floats, radius: float, blow: Blow) -> None:
    broken = smoothstep(depth / max(0.15 * radius, 2.0))
    rough = clouds(blow.rng, depth.shape, 5 * patch.grid.px_per_unit, 0.6)
    patch.height += broken * (rough - min(blow.force, 2.0) * (1 + 0.1 * radius))
    patch.gloss *= 1 - 0.4 * broken
    discolour(patch, broken, blow, 0.2)
