"""The training parts' maps, each from the fold that did not see the part, and their scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from inspection.detectors.lesson import REGIONS, HeldOut
from inspection.detectors.regions import top_mean
from inspection.detectors.symmetry import score
from inspection.domain.view import Floats, Image

DISTANCE_WEIGHTS = (4.0, 16.0)


@dataclass(frozen=True)
class Maps:
    """One part's cells. `mask` is where its defect is known to be; `worst` its hottest cells."""

    odds: Floats
    distance: Floats
    valid: Image
    mask: Image | None
    worst: Tensor | None = None

    def heat(self, distance_weight: float) -> Floats:
        """As the exported network gives it."""
        return score.masked(self.odds + distance_weight * self.distance, self.valid)

    def heat_in_mask(self, distance_weight: float) -> Floats:
        """The same, and cold away from a known defect."""
        heat = self.heat(distance_weight)
        return heat if self.mask is None else score.masked(heat, self.mask)


def _regions(heats: Sequence[Floats], top: Sequence[int]) -> Floats:
    return np.array([[top_mean(r, top) for r in np.array_split(h, REGIONS, axis=1)] for h in heats])


def distance_weight(good: Sequence[Maps]) -> float:
    """Distance counts for more where it is the steadier of the two on good parts.

    It is on an even grain, and is not where dust or glints give it a long tail.
    """

    def tail(maps: Sequence[Floats]) -> float:
        regions = np.sort(_regions(maps, score.SURFACE_CELLS), axis=None)
        return float(regions[-max(len(regions) // 10, 6) :].mean() - np.median(regions)) + 1e-6

    odds, distance = [m.heat(0) for m in good], [score.masked(m.distance, m.valid) for m in good]
    return float(np.clip(1.5 * tail(odds) / tail(distance), *DISTANCE_WEIGHTS))


def scores(good: Sequence[Maps], bad: Sequence[Maps], weight: float, top: Sequence[int]) -> HeldOut:
    """Of one heat check."""
    sound, flawed = ([part.heat(weight) for part in parts] for parts in (good, bad))
    passed, failed = (
        np.array([top_mean(heat, top) for heat in heats]) for heats in (sound, flawed)
    )
    return HeldOut(passed, failed, _regions(sound, top))


def rings(good: Sequence[Maps], bad: Sequence[Maps]) -> HeldOut:
    """Of the check for defects that go all the way round."""
    return HeldOut(
        *(np.array([score.rings_score(m.distance) for m in side]) for side in (good, bad))
    )


def level(good: Sequence[Maps], weight: float) -> Floats:
    """The heat of an ordinary cell."""
    return np.array(np.median([np.median(part.heat(weight)) for part in good]), np.float32)


def places(
    bad: Sequence[Maps], held_out: HeldOut, weight: float
) -> list[tuple[float, float] | None]:
    """Each defect's hottest cell, as shares of the view; None where the part passed for good."""
    found_from = np.quantile(held_out.good, 0.95)
    found: list[tuple[float, float] | None] = []
    for part, part_score in zip(bad, held_out.bad, strict=True):
        heat = part.heat_in_mask(weight)
        row, column = divmod(int(heat.argmax()), heat.shape[1])
        known = part.mask is not None or part_score > found_from
        found.append((row / heat.shape[0], column / heat.shape[1]) if known else None)
    return found
