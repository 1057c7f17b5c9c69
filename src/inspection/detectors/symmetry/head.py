"""The second exported network: from a view's features to its maps."""

from __future__ import annotations

from torch import Tensor, nn

from inspection.detectors.symmetry.classifier import CellLinear, Classifier
from inspection.detectors.symmetry.gaussians import Describer, mean_distance

SURFACE_DISTANCE, LEARNED_DISTANCE = 7.0, 1.0
"""Distance is added to the log-odds, so that a defect unlike every example still stands out."""


def heat(odds: Tensor, fine_cells: Tensor, distance_weight: float) -> Tensor:
    """Each cell's score."""
    return odds + distance_weight * mean_distance(fine_cells)


class Head(nn.Module):
    """Gives distance and surface heat; after defective examples, learned heat and kinds too."""

    def __init__(
        self,
        describer: Describer,
        surface: Classifier,
        learned: Classifier | None = None,
        kinds: CellLinear | None = None,
    ) -> None:
        super().__init__()
        self.describer, self.surface, self.learned, self.kinds = describer, surface, learned, kinds

    def forward(self, fine: Tensor, coarse: Tensor) -> list[Tensor]:
        cells = self.describer(fine, coarse)
        maps = [
            mean_distance(cells[0]),
            heat(self.surface(*cells).mean(-1), cells[0], SURFACE_DISTANCE),
        ]
        if self.learned is not None and self.kinds is not None:
            learned = heat(self.learned(*cells).mean(-1), cells[0], LEARNED_DISTANCE)
            maps += [learned, self.kinds.on_maps(*cells)]
        return maps
