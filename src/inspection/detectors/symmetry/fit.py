"""Teach the symmetry detector: from good parts alone, and then from defective ones if any."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import reduce
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from inspection.detectors.backbones import Backbone
from inspection.detectors.export import quantise, to_onnx
from inspection.detectors.flaws import Flaw, Painter
from inspection.detectors.lesson import Lesson, Taught
from inspection.detectors.symmetry import examples, held_out, score
from inspection.detectors.symmetry.classifier import Classifier, Labelled
from inspection.detectors.symmetry.gaussians import Describer, Moments, descriptors, mean_distance
from inspection.detectors.symmetry.head import LEARNED_DISTANCE, Head
from inspection.detectors.symmetry.held_out import Maps
from inspection.detectors.threads import torch_on_one_thread
from inspection.domain.model import Weights
from inspection.domain.view import POLAR, Image
from inspection.parallel import in_order

BACKBONE = "resnet18.a1_in1k"
_PAINTED_VIEWS = 240
_FLAWS_PER_VIEW = 9
_LEAST_VIEWS = 30
_MOST_CLEAN_VIEWS = 400

Result = TypeVar("Result")


def fit(lesson: Lesson) -> Taught:
    """Gaussians of good parts' features, then classifiers of flaws, all in folds."""
    with torch_on_one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(lesson.recipe.seed)
        return _Fitting(lesson).run()


class _Fitting:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson, self.good = lesson, [views[POLAR] for views in lesson.good]
        self.painter = Painter(lesson.shape, lesson.recipe.seed)
        samples = [self.painted(turn)[0] for turn in range(8)]
        # With black and white among the samples, the first layer's steps are the photo's own.
        samples[0][0, :2] = ((0,), (255,))
        batches = [score.wrapped(pixels) for pixels in samples]
        network = to_onnx(Backbone(BACKBONE, (2, 3)), torch.from_numpy(batches[0]), free_axis=2)
        self.onnx = quantise(network, batches)
        self.network = score.feature_network(self.onnx, lesson.shape)
        self.whole, self.folds = self.describers()

    def run(self) -> Taught:
        lesson, count = self.lesson, len(self.good)
        clean = min(count, _MOST_CLEAN_VIEWS)
        cells = examples.joined(
            list(self.each(self.examples, range(-clean, _PAINTED_VIEWS), "painting flaws"))
        )
        surface = Classifier(cells.cells.shape[1], lesson.folds)
        surface.learn(cells, None, lesson.progress)
        good, bad = self.held_out(surface, min(held_out.DISTANCE_WEIGHTS))
        weight = held_out.distance_weight(good)
        head = Head(self.whole, surface, weight)
        scores = {
            score.SURFACE: held_out.scores(good, bad, weight, score.SURFACE_CELLS),
            score.RINGS: held_out.rings(good, bad),
        }
        levels, places = {score.SURFACE: held_out.level(good, weight)}, []
        if bad:
            indices = torch.cat([torch.arange(count), torch.arange(len(bad))])
            flawed = (torch.arange(len(indices)) >= count).float()
            head.learned = Classifier(cells.cells.shape[1], lesson.folds)
            head.learned.learn(
                cells, Labelled(_worst(good + bad), flawed, indices % lesson.folds), lesson.progress
            )
            good, bad = self.held_out(head.learned, LEARNED_DISTANCE)
            scores[score.LEARNED] = held_out.scores(
                good, bad, LEARNED_DISTANCE, score.LEARNED_CELLS
            )
            levels[score.LEARNED] = held_out.level(good, LEARNED_DISTANCE)
            places = held_out.places(bad, scores[score.LEARNED], LEARNED_DISTANCE)
            kinds = [lesson.kinds.index(part.kind) for part in lesson.bad]
            head.kinds = examples.kind_layer(_worst(bad)[:, : score.LEARNED_CELLS[0]], kinds)
        exported = to_onnx(head, *self.features(self.good[0].pixels), free_axis=2)
        weights = Weights({"features": self.onnx, "head": exported}, levels, tuple(lesson.kinds))
        return Taught(weights, scores, places)

    def each(self, work: Callable[[int], Result], turns: range, label: str) -> Iterable[Result]:
        return self.lesson.progress(
            in_order(torch.no_grad()(work), turns), total=len(turns), label=label
        )

    def features(self, pixels: Image) -> list[Tensor]:
        """From the runtime that will judge, so that limits hold for its arithmetic."""
        return [torch.from_numpy(array) for array in self.network(score.wrapped(pixels))]

    def painted(self, turn: int) -> tuple[Image, list[Flaw]]:
        painter = self.painter.fork(turn)
        return painter.damage(
            painter.vary(self.good[turn % len(self.good)].pixels), _FLAWS_PER_VIEW
        )

    def describers(self) -> tuple[Describer, list[Describer]]:
        """One from all good parts, and one without each fold."""
        lesson, count = self.lesson, len(self.good)
        copies = -(-_LEAST_VIEWS // count)

        def moments_of(turn: int) -> list[Moments]:
            pixels = self.good[turn % count].pixels
            if turn >= count:
                pixels = self.painter.fork(_PAINTED_VIEWS + turn).vary(pixels, specks=0)
            return [
                Moments.of(cells, lesson.shape.elements)
                for cells in descriptors(*self.features(pixels))
            ]

        sums: dict[int, list[Moments]] = {}
        for turn, moments in enumerate(
            self.each(moments_of, range(count * copies), "learning good parts")
        ):
            fold = turn % count % lesson.folds
            sums[fold] = list(map(operator.add, sums[fold], moments)) if fold in sums else moments

        def without(left_out: int) -> Describer:
            kept = (moments for fold, moments in sums.items() if fold != left_out)
            return Describer([reduce(operator.add, m) for m in zip(*kept, strict=True)], copies)

        whole, *folds = in_order(without, range(-1, lesson.folds))
        return whole, folds

    def examples(self, turn: int) -> Labelled:
        """Negative turns give a part as it is; the others give one with flaws painted on it."""
        index = turn % len(self.good)
        pixels, flaws = (self.good[index].pixels, []) if turn < 0 else self.painted(turn)
        fold = index % self.lesson.folds
        rng = np.random.default_rng([self.lesson.recipe.seed, abs(turn)])
        return examples.painted_cells(self.folds[fold](*self.features(pixels)), flaws, fold, rng)

    def held_out(self, classifier: Classifier, weight: float) -> tuple[list[Maps], list[Maps]]:
        """The maps of the good parts and of the defective. `weight` ranks their worst cells."""
        lesson, count = self.lesson, len(self.good)

        def maps_of(turn: int) -> Maps:
            bad = lesson.bad[turn - count] if turn >= count else None
            view = bad.views[POLAR] if bad else self.good[turn]
            fold = (turn - count if bad else turn) % lesson.folds
            cells = self.folds[fold](*self.features(view.pixels))
            odds, distance = classifier(*cells)[..., fold].numpy(), mean_distance(cells[0]).numpy()
            maps = Maps(odds, distance, view.valid, bad.mask if bad else None)
            worst = examples.hottest_cells(cells, maps.heat_in_mask(weight)) if lesson.bad else None
            return replace(maps, worst=worst)

        maps = list(self.each(maps_of, range(count + len(lesson.bad)), "scoring held-out parts"))
        return maps[:count], maps[count:]


def _worst(parts: list[Maps]) -> Tensor:
    return torch.stack([part.worst for part in parts if part.worst is not None])
