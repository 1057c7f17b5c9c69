"""Fine-tune the element classifier, from labels on whole parts."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from inspection.detectors.elements.batches import DEFECTIVE_SHARE, NO_KIND, Batches, Spot
from inspection.detectors.elements.network import (
    ElementClassifier,
    Ensemble,
    training_of,
    worst_place,
)
from inspection.detectors.elements.score import ELEMENTS, MARGIN_PX, cut, element_network
from inspection.detectors.export import to_onnx
from inspection.detectors.flaws import Painter
from inspection.detectors.lesson import HeldOut, Lesson, Taught
from inspection.detectors.threads import torch_on_one_thread
from inspection.domain.model import Weights
from inspection.domain.shape import FINER
from inspection.domain.view import FINE, Floats, Image
from inspection.parallel import in_order

FOLDS = 2
"""Each fold is a whole fine-tuning, and runs at every verdict."""
_WINDOW = (48, 48)
_PAINTED_VIEWS, _FLAWS_PER_VIEW = 160, 20
_DUSTY_VIEWS, _SPECKS_PER_VIEW = 60, 100
_STEPS_PER_EPOCH = 12
_MINED_PARTS, _MINED_PER_PART = 80, 3


def fit(lesson: Lesson, places: Sequence[tuple[float, float] | None]) -> Taught:
    """`places` says where each defective part's defect is, in shares of the view, if known."""
    training = training_of(lesson.recipe.element_network)
    epochs = lesson.recipe.element_network.epochs or training.epochs
    with torch_on_one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(lesson.recipe.seed)
        start = ElementClassifier(training, len(lesson.kinds))
        folds = list(
            in_order(lambda i: _Fold(lesson, places, i, copy.deepcopy(start), epochs), range(FOLDS))
        )
        for epoch in lesson.progress(range(epochs), total=epochs, label="learning elements"):
            mining = not training.whole and epoch in (epochs // 3, 2 * epochs // 3)
            list(in_order(_Fold.mine_then_train if mining else _Fold.train, folds))
        sample = torch.from_numpy(cut(lesson.good[0][FINE].pixels, lesson.shape.elements))
        *members, whole = (
            to_onnx(module, sample, free_axis=0)
            for module in (*(fold.network for fold in folds), Ensemble([f.network for f in folds]))
        )
    networks = [element_network(onnx, lesson.shape, lesson.recipe) for onnx in members]

    def held_out(parts: Sequence[Image]) -> Floats:
        each = (
            networks[i % FOLDS](cut(pixels, lesson.shape.elements))[0]
            for i, pixels in enumerate(parts)
        )
        return np.array([odds[..., 0].max(axis=1) for odds in each], float)

    good = held_out([views[FINE].pixels for views in lesson.good])
    bad = held_out([part.views[FINE].pixels for part in lesson.bad])
    scores = HeldOut(good.max(axis=1), bad.max(axis=1), good)
    return Taught(Weights({"elements": whole}, kinds=tuple(lesson.kinds)), {ELEMENTS: scores})


class _Fold:
    """One network, and the parts that are not held out of it."""

    def __init__(
        self,
        lesson: Lesson,
        places: Sequence[tuple[float, float] | None],
        fold: int,
        network: ElementClassifier,
        epochs: int,
    ) -> None:
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.training = training = training_of(lesson.recipe.element_network)
        self.shape = shape = lesson.shape.finer(lesson.recipe.stripes.harmonics)
        self.good = [Spot(v[FINE].pixels) for i, v in enumerate(lesson.good) if i % FOLDS != fold]
        self.real = [
            Spot(
                part.views[FINE].pixels,
                place[0] * shape.rows,
                place[1] * shape.columns,
                lesson.kinds.index(part.kind),
            )
            for i, (part, place) in enumerate(zip(lesson.bad, places, strict=True))
            if place and i % FOLDS != fold
        ]
        self.painted: list[Spot] = []
        self.dusty: list[Spot] = []
        self.hard: list[Spot] = []
        size = (shape.rows, shape.element_columns + 2 * MARGIN_PX)
        if training.whole and self.real:
            self.steps = max(round(len(self.real) / DEFECTIVE_SHARE / training.batch), 1)
        else:
            self.steps = _STEPS_PER_EPOCH
            self._paint(Painter(shape, lesson.recipe.seed + fold, scale=FINER))
        if not training.whole:
            size = (min(size[0], _WINDOW[0]), min(size[1], _WINDOW[1]))
        self.batches = Batches(
            shape.element_columns, size, np.random.default_rng([lesson.recipe.seed, fold])
        )
        rate = training.learning_rate
        self.optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
        self.schedule = (
            None
            if training.whole
            else torch.optim.lr_scheduler.OneCycleLR(
                self.optimiser, rate, total_steps=epochs * self.steps, pct_start=0.1
            )
        )

    def _paint(self, painter: Painter) -> None:
        for turn in range(_PAINTED_VIEWS):
            varied = painter.vary(self.good[turn % len(self.good)].pixels)
            pixels, flaws = painter.damage(varied, _FLAWS_PER_VIEW)
            self.painted += [Spot(pixels, *flaw.centre_rc) for flaw in flaws if flaw.visible]
        for turn in range(_DUSTY_VIEWS):
            pixels = self.good[-turn % len(self.good)].pixels
            self.dusty.append(Spot(painter.vary(pixels, specks=_SPECKS_PER_VIEW)))

    def train(self) -> None:
        """For one epoch."""
        self.network.train()
        sound = ((0.35, self.good), (0.4, self.dusty), (0.25, self.hard))
        defective = ((len(self.real), self.real), (20 + len(self.real) / 2, self.painted))
        for _ in range(self.steps):
            pictures, flawed, kinds = map(
                torch.from_numpy, self.batches.draw(self.training.batch, sound, defective)
            )
            odds = worst_place(self.network(pictures), 1)
            loss = functional.binary_cross_entropy_with_logits(odds[:, 0], flawed.float())
            naming = functional.cross_entropy(
                odds[:, 1:], kinds, ignore_index=NO_KIND, reduction="sum"
            )
            self.optimiser.zero_grad()
            torch.autograd.backward(loss + 0.3 * naming / len(kinds))
            self.optimiser.step()
            if self.schedule:
                self.schedule.step()

    def mine_then_train(self) -> None:
        """First find the sound elements that the network likes least, to show them more often."""
        self.network.eval()
        for spot in self.good[:_MINED_PARTS]:
            with torch.no_grad():
                odds = self.network(torch.from_numpy(cut(spot.pixels, self.shape.elements)))[..., 0]
            worst, rows = odds.max(1)
            for element in worst.argsort(descending=True)[:_MINED_PER_PART].tolist():
                row = int(rows[element]) / odds.shape[1] * self.shape.rows
                self.hard.append(
                    Spot(spot.pixels, row, (element + 0.5) * self.shape.element_columns)
                )
        self.train()
