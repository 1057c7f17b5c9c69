"""The networks that classify one element, and how each is trained."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from inspection.detectors.backbones import Backbone
from inspection.domain.recipe import ElementNetwork


@dataclass(frozen=True)
class Training:
    """`whole` is the paper's network, on whole elements; otherwise its first stages, on windows."""

    weights: str
    whole: bool
    epochs: int
    learning_rate: float
    batch: int


_MOBILENET, _RESNET = "mobilenetv2_100.ra_in1k", "resnet50.a1_in1k"
_TRAINING = {
    ("mobilenetv2", "quick"): Training(_MOBILENET, False, 180, 4e-3, 40),
    ("resnet50", "quick"): Training(_RESNET, False, 50, 5e-4, 20),
    # Table 1 of the paper.
    ("mobilenetv2", "paper"): Training(_MOBILENET, True, 125, 1e-4, 32),
    ("resnet50", "paper"): Training(_RESNET, True, 400, 5e-5, 64),
}


def training_of(settings: ElementNetwork) -> Training:
    """The hyperparameters for a recipe's choice."""
    return _TRAINING[settings.backbone, settings.training]


class ElementClassifier(nn.Module):
    """From pictures (batch, rows, columns, BGR) to log-odds (batch, rows, 1 + kinds).

    The paper's two softmax nodes are one log-odds here, which is the same function. The whole
    network averages its features over the element, as in the paper, and so gives one row. The
    shortened one judges each place and keeps each row's worst, which small defects survive.
    """

    def __init__(self, training: Training, kinds: int) -> None:
        super().__init__()
        self.whole = training.whole
        self.backbone = Backbone(training.weights, (4,) if training.whole else (2,))
        channels = self.backbone.channels[0]
        hidden = [] if training.whole else [nn.Linear(channels, 64), nn.ReLU()]
        self.head = nn.Sequential(*hidden, nn.Linear(64 if hidden else channels, 1 + kinds))

    def places(self, pictures: Tensor) -> Tensor:
        """The log-odds at every place: (batch, rows, columns, 1 + kinds)."""
        (features,) = self.backbone(pictures)
        odds: Tensor = self.head(features.mean((1, 2), keepdim=True) if self.whole else features)
        return odds

    def forward(self, pictures: Tensor) -> Tensor:
        return worst_place(self.places(pictures), 2)


def worst_place(odds: Tensor, axis: int) -> Tensor:
    """Along `axis`, the highest log-odds of a defect, and the kinds' at and near that place."""
    defect, kinds = odds[..., :1], odds[..., 1:]
    weights = defect.detach().softmax(axis)
    return torch.cat([defect.amax(axis), (weights * kinds).sum(axis)], -1)


class Ensemble(nn.Module):
    """The mean of the folds' networks."""

    def __init__(self, members: Sequence[ElementClassifier]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, pictures: Tensor) -> Tensor:
        return torch.stack([member(pictures) for member in self.members]).mean(0)
