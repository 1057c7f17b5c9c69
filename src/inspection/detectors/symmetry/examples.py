"""Pick the cells that the classifiers learn from."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from inspection.detectors.flaws import Flaw
from inspection.detectors.symmetry.classifier import CellLinear, Labelled
from inspection.detectors.symmetry.gaussians import mean_distance
from inspection.detectors.symmetry.score import CELL_PX
from inspection.domain.view import Floats, Image

_EASY_CELLS, _HARD_CELLS = 120, 80
_CELLS_PER_PART = 48

Cells = tuple[Tensor, Tensor]
"""A view's fine and coarse cells, as `Describer` gives them."""


def _pick(cells: Cells, flat: Image) -> Tensor:
    """(n, channels): fine cells by their flat index, each joined to its coarse cell."""
    fine, coarse = cells
    rows, columns = np.divmod(flat, fine.shape[1])
    return torch.cat([fine[rows, columns], coarse[rows // 2, columns // 2]], 1).half()


def painted_cells(
    cells: Cells, flaws: Sequence[Flaw], fold: int, rng: np.random.Generator
) -> Labelled:
    """The heart of each visible flaw, the sound cells that look worst, and others at random."""
    flawed, sound = _labels(flaws, cells[0].shape[:2])
    chosen = flawed | (sound & (rng.random(sound.shape) < _EASY_CELLS / sound.size))
    hardness = np.where(sound, mean_distance(cells[0]).numpy(), -np.inf)
    chosen.flat[np.argsort(-hardness, axis=None)[: min(_HARD_CELLS, sound.sum() // 8)]] = True
    picked = _pick(cells, np.flatnonzero(chosen))
    return Labelled(
        picked, torch.from_numpy(flawed[chosen]).float(), torch.full((len(picked),), fold)
    )


def _labels(flaws: Sequence[Flaw], size: tuple[int, ...]) -> tuple[Image, Image]:
    flawed = np.zeros(size, bool)
    touched = np.zeros((size[0] * CELL_PX, size[1] * CELL_PX), np.uint8)
    for flaw in flaws:
        touched[flaw.window] |= flaw.change > 4
        if flaw.visible:
            energy = np.zeros(touched.shape, np.float32)
            energy[flaw.window] = flaw.change**2
            cells = cv2.blur(energy, (CELL_PX + 2, CELL_PX + 2))[::CELL_PX, ::CELL_PX]
            flawed |= cells >= cells.max() / 2
    near = cv2.dilate(touched, np.ones((3 * CELL_PX + 1,) * 2, np.uint8))[::CELL_PX, ::CELL_PX]
    return flawed, (near == 0) & ~flawed


def hottest_cells(cells: Cells, heat: Floats) -> Tensor:
    """(cells, channels), from the hottest down."""
    return _pick(cells, np.argsort(-heat, axis=None)[:_CELLS_PER_PART])


def joined(pieces: Sequence[Labelled]) -> Labelled:
    """All the cells in one."""
    return Labelled(
        *(torch.cat([getattr(p, name) for p in pieces]) for name in ("cells", "flawed", "fold"))
    )


def kind_layer(cells: Tensor, kinds: Sequence[int]) -> CellLinear:
    """Logistic regression from each defective part's worst `cells` (parts, cells, channels)."""
    count = max(kinds) + 1
    layer = CellLinear(cells.shape[-1], count).requires_grad_(False)
    layer.weight.zero_()
    layer.bias.zero_()
    if count > 1:
        from sklearn.linear_model import LogisticRegression

        values = cells.flatten(0, 1).float()
        centre, spread = values.mean(0), values.std(0)
        spread += 0.3 * spread.mean()
        regression = LogisticRegression(C=0.02, class_weight="balanced", max_iter=500)
        regression.fit(((values - centre) / spread).numpy(), np.repeat(kinds, cells.shape[1]))
        # With two kinds, scikit-learn gives one row: the second kind's odds against the first.
        rows = slice(count - len(regression.coef_), count)
        layer.weight[rows] = torch.from_numpy(regression.coef_).float() / spread
        layer.bias[rows] = (
            torch.from_numpy(regression.intercept_).float() - layer.weight[rows] @ centre
        )
    return layer
