"""Find the one round, toothed or lobed part in a photo (circular-parts paper, 2.1)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from inspection.domain.errors import PartError
from inspection.domain.view import Floats, Image
from inspection.imaging.elements import fold
from inspection.imaging.ellipse import Ellipse
from inspection.imaging.outlines import Outline, contours, describe, moment_frame, refine_lobed
from inspection.imaging.pixels import eight_bit, reduce, sample
from inspection.imaging.rings import RingSearch, refine_ring

SEARCH_PX = 256
_MOST_SEEDS = 5
GRAZING = 0.02
"""How much of its radius a part reaches past the frame when a tight crop only grazes it."""


@dataclass(frozen=True)
class Pose:
    """Where a part lies. `outer` passes through the tips of its teeth or lobes, if it has any.

    `outline` is the edge's radius in `outer`'s frame at even angles; `lobes` is 0 if it is smooth.
    `clipped` is how far the part reaches past the frame, as a share of its radius.
    """

    outer: Ellipse
    bore: Ellipse | None
    lobes: int
    outline: Floats
    clipped: float

    @property
    def centre(self) -> Floats:
        """Midway between the centres of the outer and inner circles."""
        return (self.outer.centre + (self.bore or self.outer).centre) / 2

    @property
    def eccentricity_px(self) -> float:
        """The distance between those centres."""
        return float(np.hypot(*(self.outer.centre - (self.bore or self.outer).centre)))


@dataclass(frozen=True)
class _Reduced:
    """A reduced crop of the photo; its pixel `p` is at `origin + p * factor` in the photo."""

    pixels: Image
    origin: Floats
    factor: Floats

    @classmethod
    def of(cls, image: Image, left: int = 0, top: int = 0, side: int | None = None) -> _Reduced:
        crop = image if side is None else image[top : top + side, left : left + side]
        pixels = reduce(crop, max(crop.shape[:2]) / SEARCH_PX)
        factor = np.array(crop.shape[1::-1]) / pixels.shape[1::-1]
        return cls(pixels, np.array([left, top]) + (factor - 1) / 2, factor)

    def to_photo(self, ring: Ellipse) -> Ellipse:
        return Ellipse(self.origin + ring.centre * self.factor, ring.matrix * self.factor.mean())

    def from_photo(self, ring: Ellipse) -> Ellipse:
        return Ellipse((ring.centre - self.origin) / self.factor, ring.matrix / self.factor.mean())


@dataclass(frozen=True)
class _Rough:
    """The part's edge in a reduced photo: a ring, or a `lobed` outline and the ring round it."""

    search: RingSearch
    outer: Ellipse
    lobed: Outline | None


def locate(image: Image, *, bore_ratio: float | None = None, max_clipped: float = GRAZING) -> Pose:
    """Raises `PartError` unless the photo shows exactly one whole part.

    `bore_ratio` is the bore's expected share of the diameter, 0 for none. Left out, the bore is
    the largest circle through which the background shows.
    """
    image = eight_bit(image)
    whole = small = _Reduced.of(image)
    everything = contours(small.pixels)
    rough = _search(small.pixels, everything)
    outer = small.to_photo(rough.outer)
    side = int(4 * outer.radius)
    if side < 0.7 * max(image.shape[:2]):
        left, top = np.clip(outer.centre - side / 2, 0, None).astype(int)
        small = _Reduced.of(image, left, top, side)
        rough = _search(small.pixels, contours(small.pixels))
    reach_px = max(2.5 * float(small.factor.mean()), 3.0)
    if rough.lobed is None:
        outer, residual_px = refine_ring(image, small.to_photo(rough.outer), reach_px)
        lobes, outline = 0, 1 + residual_px / outer.radius
    else:
        points = (small.origin + rough.lobed.points_xy * small.factor).astype(np.float32)
        found = refine_lobed(image, points, rough.lobed.lobes, reach_px)
        tips = float(fold(found.radii, found.lobes).max())
        outer, lobes, outline = found.frame.scaled(tips), found.lobes, found.radii / tips
    _refuse_others(everything, whole.from_photo(outer))
    nominal = fold(outline, lobes) if lobes else np.ones_like(outline)
    clipped = _clipped(image, outer, nominal, max_clipped)
    bore = _bore(
        small.pixels, rough.search, small.from_photo(outer), float(nominal.min()), bore_ratio
    )
    if bore is not None:
        bore = refine_ring(image, small.to_photo(bore), reach_px)[0]
    return Pose(outer, bore, lobes, outline, clipped)


def _seeds(small: Image, found: list[list[Floats]]) -> Iterator[Outline]:
    """Outlines to search from: symmetric ones from the largest down, then the others.

    Of those that are nearly the same size, the most symmetric goes first.
    """
    ordered = sorted(((cv2.contourArea(c), c) for way in found for c in way), key=lambda p: -p[0])
    last = np.array(small.shape[1::-1]) - 1
    best: Outline | None = None
    others = []
    for area, points in ordered:
        if best and (area < 0.8 * np.pi * best.frame.radius**2 or best.misfit < 0.005):
            yield best
            best = None
        if ((points <= 0) | (points >= last)).any(axis=1).mean() < 0.3:
            outline = describe(points)
            if not outline.symmetric:
                others.append(outline)
            elif best is None or outline.misfit < best.misfit:
                best = outline
    yield from [best] if best else []
    yield from (outline for outline in others if outline.frame.aspect < 2)


def _search(small: Image, found: list[list[Floats]]) -> _Rough:
    """The outermost edge round any seed, since a seed may be only the part's bore or hub."""
    best: _Rough | None = None
    for seed in islice(_seeds(small, found), _MOST_SEEDS):
        search = RingSearch(small, seed.frame)
        lobed = seed.lobes and seed.symmetric
        low = seed.frame.radius * (float(seed.radii.max()) + 0.03 if lobed else 0.8)
        rings = search.rings(low, np.inf, off_px=0.04 * SEARCH_PX, outermost=True)
        if rings:
            rough = _Rough(search, rings[0], None)
        elif lobed:
            rough = _Rough(search, seed.frame.scaled(float(seed.radii.max())), seed)
        else:
            continue
        if best is None or rough.outer.radius > 1.05 * best.outer.radius:
            best = rough
        if not best.search.enclosed(best.outer):
            break
    if best is not None:
        return best
    if np.ptp(cv2.blur(small, (5, 5)), axis=(0, 1)).max() < 12:
        raise PartError(f"no part found: the photo is {'black' if small.mean() < 16 else 'blank'}")
    raise PartError(
        "no part found: what the photo shows is cut off, touches another part, "
        "or is not round, toothed or lobed"
    )


def _refuse_others(found: list[list[Floats]], outer: Ellipse) -> None:
    for way in found:
        for points in way:
            if cv2.contourArea(points) > np.pi * (0.25 * outer.radius) ** 2:
                apart = np.hypot(*outer.to_own(moment_frame(points).centre)) > 1.1
                if apart and describe(points).symmetric:
                    raise PartError("more than one part is in the photo; show one at a time")


def _clipped(image: Image, outer: Ellipse, nominal: Floats, most: float) -> float:
    x, y = outer.rays(len(nominal), nominal[:, None])
    past = max(-x.min(), -y.min(), x.max() - image.shape[1] + 1, y.max() - image.shape[0] + 1, 0)
    if past > most * outer.radius:
        raise PartError(f"the part is cut off: it reaches {past:.0f} px past the edge of the photo")
    return float(past / outer.radius)


def _bore(
    small: Image, search: RingSearch, outer: Ellipse, root: float, ratio: float | None
) -> Ellipse | None:
    if ratio == 0:
        return None
    radius = outer.radius
    low, high = (0.08, 0.93 * root) if ratio is None else (0.85 * ratio, min(1.15 * ratio, 0.97))
    rings = search.rings(low * radius, high * radius, off_px=0.1 * radius, outermost=False)
    open_rings = (r for r in rings[::-1] if ratio or bore_contrast(small, outer, r) < 0.5)
    return next(open_rings, None)


def bore_contrast(image: Image, outer: Ellipse, bore: Ellipse) -> float:
    """How unlike the background the inside of `bore` is: 0 when it is alike, 1 like the part."""
    outside = sample(image, *outer.rays(48, np.array([1.08, 1.15]))).reshape(-1, 3)
    within = sample(image, *bore.rays(48, np.sqrt(np.linspace(0.02, 0.8, 8)))).reshape(-1, 3)
    face = sample(image, *bore.rays(48, np.linspace(1.08, outer.radius / bore.radius, 8)))
    background = np.median(outside, axis=0)
    away = [np.abs(p - background).max(axis=-1) for p in (within, face)]
    return float(np.quantile(away[0], 0.8) / max(np.quantile(away[1], 0.8), 1))
