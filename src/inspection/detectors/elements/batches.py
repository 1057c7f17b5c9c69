"""Training pictures of elements: 40% defective, turned by up to 5° and shifted by up to 5 px."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.detectors.elements.score import MARGIN_PX
from inspection.domain.view import Image

DEFECTIVE_SHARE = 0.4
TURN_DEG, SHIFT_PX = 5, 5
NO_KIND = -1
_INSET_PX = 7


@dataclass(frozen=True)
class Spot:
    """A place in a view that a training picture must show, or anywhere in it with no `row`."""

    pixels: Image
    row: float | None = None
    column: float = 0.0
    kind: int = NO_KIND


Pools = Sequence[tuple[float, Sequence[Spot]]]
"""Spots to draw from, each pool with its weight."""


class Batches:
    """Pictures of `size` (rows, columns), each from within one element's picture."""

    def __init__(
        self, element_columns: int, size: tuple[int, int], rng: np.random.Generator
    ) -> None:
        self.step, self.size, self.rng = element_columns, size, rng

    def draw(self, count: int, sound: Pools, defective: Pools) -> tuple[Image, Image, Image]:
        """Pictures, whether each is defective, and each one's kind."""
        bad = round(DEFECTIVE_SHARE * count)
        spots = self._spots(defective, bad) + self._spots(sound, count - bad)
        pictures = np.stack([self.picture(spot) for spot in spots])
        return pictures, np.arange(count) < bad, np.array([spot.kind for spot in spots])

    def _spots(self, pools: Pools, count: int) -> list[Spot]:
        weights = np.array([weight if spots else 0 for weight, spots in pools])
        chosen = (
            pools[i][1] for i in self.rng.choice(len(pools), count, p=weights / weights.sum())
        )
        return [spots[self.rng.integers(len(spots))] for spots in chosen]

    def picture(self, spot: Spot) -> Image:
        """One augmented picture that shows `spot`."""
        rows, columns = spot.pixels.shape[:2]
        chance = self.rng.random(8)
        row, column = (
            (chance[0] * rows, chance[1] * columns) if spot.row is None else (spot.row, spot.column)
        )
        first = column // self.step * self.step - MARGIN_PX
        top = _start(row, 0, rows, self.size[0], chance[2], chance[3])
        left = _start(
            column, first, first + self.step + 2 * MARGIN_PX, self.size[1], chance[4], chance[5]
        )
        reach = 2 * SHIFT_PX + max(self.size) // 16
        at = [
            np.arange(start - reach, start + size + reach)
            for start, size in zip((top, left), self.size, strict=True)
        ]
        around = spot.pixels[at[0].clip(0, rows - 1)[:, None], at[1] % columns]
        turn = cv2.getRotationMatrix2D(
            (reach + column - left, reach + row - top), TURN_DEG * (2 * chance[6] - 1), 1
        )
        turn[:, 2] -= reach
        picture = cv2.warpAffine(
            around, turn, self.size[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.convertScaleAbs(picture, alpha=0.85 + 0.3 * chance[7])


def _start(target: float, low: float, high: float, size: int, place: float, shift: float) -> int:
    """Where a window starts: between `low` and `high` but for its shift, with `target` in it."""
    start = min(max(target - place * size, low), high - size) + SHIFT_PX * (2 * shift - 1)
    return round(min(max(start, target + _INSET_PX - size), target - _INSET_PX))
