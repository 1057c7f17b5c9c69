"""The second exported network: from a view's features to its maps."""

from __future__ import annotations

from torch import Tensor, nn

from inspection.detectors.symmetry.classifier import CellLinear, Classifier
from inspection.detectors.symmetry.gaussians import Describer, mean_distance

LEARNED_DISTANCE = 1.0


class Head(nn.Module):
    """Gives distance and surface heat; after defective examples, learned heat and kinds too.

    Heat is the log-odds plus a multiple of the distance, so that a defect unlike every example
    still stands out.
    """

    def __init__(self, describer: Describer, surface: Classifier, distance_weight: float) -> None:
        super().__init__()
        self.describer, self.surface, self.distance_weight = describer, surface, distance_weight
        self.learned: Classifier | None = None
        self.kinds: CellLinear | None = None

    def forward(self, fine: Tensor, coarse: Tensor) -> list[Tensor]:
        cells = self.describer(fine, coarse)
        distance = mean_distance(cells[0])
        maps = [distance, self.surface(*cells).mean(-1) + self.distance_weight * distance]
        if self.learned is not None and self.kinds is not None:
            learned = self.learned(*cells).mean(-1) + LEARNED_DISTANCE * distance
            maps += [learned, self.kinds.on_maps(*cells)]
        return maps
