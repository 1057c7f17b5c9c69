"""What a detector's `fit` is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from inspection.domain.model import Weights
from inspection.domain.progress import Progress
from inspection.domain.recipe import Recipe
from inspection.domain.shape import Shape
from inspection.domain.view import Floats, View

FOLDS = 5


@dataclass(frozen=True)
class Lesson:
    """The views of each good part. Part `i` is held out of fold `i % folds`."""

    good: Sequence[Mapping[str, View]]
    shape: Shape
    recipe: Recipe
    progress: Progress

    @property
    def folds(self) -> int:
        """How many ways the parts are split."""
        return min(FOLDS, len(self.good))


@dataclass(frozen=True)
class HeldOut:
    """One check's raw scores of the training parts, each from a fold that never saw that part.

    `regions` is (good parts, regions): the score that each region alone would give.
    """

    good: Floats
    regions: Floats | None = None


@dataclass(frozen=True)
class Taught:
    """A detector's weights, and its held-out scores by check."""

    weights: Weights
    held_out: Mapping[str, HeldOut] = field(default_factory=dict)
