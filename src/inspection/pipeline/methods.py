"""The methods: what each needs, how it is taught, and what scores with it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

from inspection.detectors.elements.score import ElementsDetector
from inspection.detectors.stripes.score import MLP, SVM, StripesDetector
from inspection.detectors.symmetry.score import SymmetryDetector
from inspection.domain.errors import DataError
from inspection.domain.finding import Finding
from inspection.domain.model import Limit, Weights
from inspection.domain.recipe import Recipe
from inspection.domain.shape import Shape
from inspection.domain.view import View

SYMMETRY, ELEMENTS = "symmetry", "elements"
LEAST_OF_EACH = 5
"""Good and defective parts that a method other than `symmetry` needs."""
_AUTO_LEAST_OF_EACH = 10


class Detector(Protocol):
    """Scores a part's views. The limits only say which regions to report."""

    stage: str

    def __init__(self, weights: Weights, shape: Shape, recipe: Recipe) -> None: ...

    def __call__(self, views: Mapping[str, View], limits: Mapping[str, Limit]) -> Finding: ...


DETECTORS: dict[str, type[Detector]] = {
    SYMMETRY: SymmetryDetector,
    ELEMENTS: ElementsDetector,
    SVM: StripesDetector,
    MLP: StripesDetector,
}


def require_parts(recipe: Recipe, good: int, bad: int) -> None:
    """Refuse a method that these numbers of parts cannot teach."""
    for method in recipe.methods:
        if method != SYMMETRY and min(good, bad) < LEAST_OF_EACH:
            raise DataError(
                f"{method} learns from at least {LEAST_OF_EACH} good and {LEAST_OF_EACH} defective "
                f"parts, and there are {good} and {bad}. Add more, or use the method auto"
            )


def methods_to_try(recipe: Recipe, shape: Shape, good: int, bad: int) -> Sequence[str]:
    """Those asked for, or for `auto` all that suit the part and the folder."""
    if ELEMENTS in recipe.methods and shape.elements == 1:
        raise DataError(
            "elements needs a part with repeated elements, and none were found. "
            "Give their number with --elements, or use the method auto"
        )
    if recipe.methods:
        return recipe.methods
    toothed = shape.elements > 1 and min(good, bad) >= _AUTO_LEAST_OF_EACH
    return list(DETECTORS) if toothed else [SYMMETRY]


def needs_fine_view(methods: Sequence[str]) -> bool:
    """Every method but `symmetry` does."""
    return any(method != SYMMETRY for method in methods)
