"""Small networks that tell a flawed cell from a merely unusual one, one network for each fold."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from inspection.detectors.symmetry.gaussians import DISTANCES, Describer, doubled, mean_distance
from inspection.domain.progress import Progress

_HIDDEN = (32, 16)
_STEPS = 500
_BATCH = 512
_DROPOUT = 0.4
_DISTANCE_WEIGHT = 4.0
"""Added to the log-odds, so that a defect unlike every painted flaw still stands out."""


class Classifier(nn.Module):
    """The log-odds (..., folds) that a cell is flawed."""

    def __init__(self, fine_channels: int, coarse_channels: int, folds: int) -> None:
        super().__init__()
        self.fine_channels = fine_channels
        self.first = nn.Linear(fine_channels + coarse_channels, folds * _HIDDEN[0])
        self.second = nn.Linear(folds * _HIDDEN[0], folds * _HIDDEN[1])
        self.third = nn.Linear(folds * _HIDDEN[1], folds)
        # Each fold's units connect only to each other.
        self._blocks = [
            torch.block_diag(*[torch.ones(size)] * folds)
            for size in (_HIDDEN[::-1], (1, _HIDDEN[1]))
        ]
        with torch.no_grad():
            for layer in (self.second, self.third):
                layer.weight *= folds**0.5

    def _rest(self, first: Tensor) -> Tensor:
        hidden = first
        for layer, block in zip((self.second, self.third), self._blocks, strict=True):
            hidden = functional.linear(hidden.relu(), layer.weight * block, layer.bias)
        return hidden

    def forward(self, fine_cells: Tensor, coarse_cells: Tensor) -> Tensor:
        weight = self.first.weight
        fine = functional.linear(fine_cells, weight[:, : self.fine_channels], self.first.bias)
        coarse = functional.linear(coarse_cells, weight[:, self.fine_channels :])
        return self._rest(fine + doubled(coarse))

    def learn(self, cells: Tensor, flawed: Tensor, fold: Tensor, progress: Progress) -> None:
        """Each network learns from the `cells` (n, channels) of the other folds."""
        some = cells[:: max(len(cells) // 8000, 1)].float()
        centre, spread = some.mean(0), some.std(0)
        spread += 0.3 * spread.mean()
        spread[:DISTANCES] *= 0.3
        kept = functional.dropout(torch.ones(4 * _BATCH, cells.shape[1]), _DROPOUT)
        kept[:, :DISTANCES] = 1
        kept /= spread
        others = 1.0 - functional.one_hot(fold, self.third.out_features)
        optimiser = torch.optim.AdamW(self.parameters(), weight_decay=0.05, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=_STEPS)
        for step in progress(range(_STEPS), total=_STEPS, label="learning flaws"):
            rows, start = torch.randint(len(cells), (_BATCH,)), step * 37 % (3 * _BATCH)
            batch = (cells[rows] - centre) * kept[start : start + _BATCH]
            odds = self._rest(self.first(batch))
            truth = flawed[rows, None].expand_as(odds)
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(odds, truth, others[rows]).backward()
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            self.first.weight /= spread
            self.first.bias -= self.first.weight @ centre


def heat(odds: Tensor, fine_cells: Tensor) -> Tensor:
    """A cell's score, from its log-odds and its distance from good parts."""
    return odds + _DISTANCE_WEIGHT * mean_distance(fine_cells)


class Head(nn.Module):
    """What is exported: features in; heat, by all folds together, and distance out."""

    def __init__(self, describer: Describer, classifier: Classifier) -> None:
        super().__init__()
        self.describer, self.classifier = describer, classifier

    def forward(self, fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
        fine_cells, coarse_cells = self.describer(fine, coarse)
        odds = self.classifier(fine_cells, coarse_cells).mean(-1)
        return heat(odds, fine_cells), mean_distance(fine_cells)
