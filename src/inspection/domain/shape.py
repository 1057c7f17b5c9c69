"""What good parts of one kind have in common before any detector looks at them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from inspection.domain.view import Floats

OUTER_MARGIN = 0.04
INNER_MARGIN = 0.025
"""How far a view reaches past each edge, in outer radii: far enough to show a burr's root."""

SMALLEST_DEFECT_PX = 4.0
"""How many of a view's pixels the smallest defect spans."""


def view_span(bore_ratio: float) -> tuple[float, float]:
    """The radii at which a view starts and ends."""
    return max(bore_ratio - INNER_MARGIN, 0), 1 + OUTER_MARGIN


@dataclass(frozen=True)
class Shape:
    """How to unwrap this kind of part. Radii are shares of the outer radius.

    `elements` is 1 where nothing repeats; `lobes` is 0 on a smooth outline, and `bore_ratio` 0
    with no bore. The view has `rows`
    rows and `element_columns` columns for each element. `signature` is the look of an element,
    for finding its phase. `outline` is the edge's radius in each column of an element, and
    `background` the BGR colour that every view is given behind the part.
    """

    elements: int
    lobes: int
    bore_ratio: float
    rows: int
    element_columns: int
    signature: Floats
    outline: Floats
    background: Floats

    @property
    def columns(self) -> int:
        """The view's width."""
        return self.elements * self.element_columns

    @property
    def radii(self) -> Floats:
        """The radius at the middle of each row."""
        first, last = view_span(self.bore_ratio)
        return first + (np.arange(self.rows) + 0.5) * ((last - first) / self.rows)
