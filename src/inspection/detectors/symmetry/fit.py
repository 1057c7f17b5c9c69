"""Teach the symmetry detector: from good parts alone, and then from defective ones if any."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from inspection.detectors.backbones import Backbone
from inspection.detectors.export import quantise, to_onnx
from inspection.detectors.flaws import Flaw, Painter
from inspection.detectors.lesson import REGIONS, HeldOut, Lesson, Taught
from inspection.detectors.regions import top_mean
from inspection.detectors.symmetry import examples, score
from inspection.detectors.symmetry.classifier import Classifier, Labelled
from inspection.detectors.symmetry.gaussians import Describer, Moments, descriptors, mean_distance
from inspection.detectors.symmetry.head import LEARNED_DISTANCE, SURFACE_DISTANCE, Head, heat
from inspection.detectors.threads import torch_on_one_thread
from inspection.domain.model import Weights
from inspection.domain.view import POLAR, Floats, Image
from inspection.parallel import in_order

BACKBONE = "resnet18.a1_in1k"
_PAINTED_VIEWS = 240
_FLAWS_PER_VIEW = 9
_LEAST_VIEWS = 30
_MOST_CLEAN_VIEWS = 400

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Scored:
    """One part as the fold that did not see it scores it. `heat` and `worst` obey its mask."""

    score: float
    regions: list[float]
    rings: float
    heat: Floats
    worst: Tensor | None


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
        scored = self.held_out(surface, SURFACE_DISTANCE, score.SURFACE_CELLS)
        rings = np.array([part.rings for part in scored])
        held_out = {
            score.SURFACE: self.split(scored),
            score.RINGS: HeldOut(rings[:count], rings[count:]),
        }
        levels = {score.SURFACE: _level(scored[:count])}
        head = Head(self.whole, surface)
        if lesson.bad:
            indices = torch.cat([torch.arange(count), torch.arange(len(lesson.bad))])
            flawed = (torch.arange(len(scored)) >= count).float()
            parts = Labelled(_worst(scored), flawed, indices % lesson.folds)
            head.learned = Classifier(cells.cells.shape[1], lesson.folds)
            head.learned.learn(cells, parts, lesson.progress)
            scored = self.held_out(head.learned, LEARNED_DISTANCE, score.LEARNED_CELLS)
            held_out[score.LEARNED] = self.split(scored)
            levels[score.LEARNED] = _level(scored[:count])
            kinds = [lesson.kinds.index(part.kind) for part in lesson.bad]
            head.kinds = examples.kind_layer(
                _worst(scored[count:])[:, : score.LEARNED_CELLS[0]], kinds
            )
        networks = {
            "features": self.onnx,
            "head": to_onnx(head, *self.features(self.good[0].pixels), free_axis=2),
        }
        found_from = np.quantile([part.score for part in scored[:count]], 0.95)
        places = [
            _peak(part.heat) if bad.mask is not None or part.score > found_from else None
            for part, bad in zip(scored[count:], lesson.bad, strict=True)
        ]
        return Taught(Weights(networks, levels, tuple(lesson.kinds)), held_out, places)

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

    def held_out(
        self, classifier: Classifier, distance_weight: float, top: tuple[int, ...]
    ) -> list[_Scored]:
        """The good parts, then the defective ones."""
        lesson = self.lesson

        def scored(turn: int) -> _Scored:
            index = turn - len(self.good)
            view = self.good[turn] if index < 0 else lesson.bad[index].views[POLAR]
            mask = None if index < 0 else lesson.bad[index].mask
            fold = (turn if index < 0 else index) % lesson.folds
            cells = self.folds[fold](*self.features(view.pixels))
            whole = score.masked(
                heat(classifier(*cells)[..., fold], cells[0], distance_weight).numpy(), view.valid
            )
            marked = whole if mask is None else score.masked(whole, mask)
            return _Scored(
                top_mean(whole, top),
                [top_mean(region, top) for region in np.array_split(whole, REGIONS, axis=1)],
                score.rings_score(mean_distance(cells[0]).numpy()),
                marked,
                examples.hottest_cells(cells, marked) if lesson.bad else None,
            )

        return list(
            self.each(scored, range(len(self.good) + len(lesson.bad)), "scoring held-out parts")
        )

    def split(self, scored: list[_Scored]) -> HeldOut:
        count, scores = len(self.good), np.array([part.score for part in scored])
        return HeldOut(
            scores[:count], scores[count:], np.array([p.regions for p in scored[:count]])
        )


def _level(scored: list[_Scored]) -> Floats:
    """The heat of an ordinary cell."""
    return np.array(np.median([np.median(part.heat) for part in scored]), np.float32)


def _worst(scored: list[_Scored]) -> Tensor:
    return torch.stack([part.worst for part in scored if part.worst is not None])


def _peak(cells: Floats) -> tuple[float, float]:
    """The middle of the hottest spot, as shares of the view."""
    row, column = divmod(int(cells.argmax()), cells.shape[1])
    return row / cells.shape[0], column / cells.shape[1]
