"""Teach the symmetry detector from good parts."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from functools import reduce

import cv2
import numpy as np
import torch
from torch import Tensor

from inspection.detectors.backbones import Backbone
from inspection.detectors.export import quantise, to_onnx
from inspection.detectors.flaws import Flaw, Painter
from inspection.detectors.lesson import HeldOut, Lesson, Taught
from inspection.detectors.symmetry import score
from inspection.detectors.symmetry.classifier import Classifier, Head, heat
from inspection.detectors.symmetry.gaussians import Describer, Moments, descriptors, mean_distance
from inspection.domain.model import Weights
from inspection.domain.view import POLAR, Image

BACKBONE = "resnet18.a1_in1k"
_PAINTED_VIEWS = 240
_FLAWS_PER_VIEW = 9
_LEAST_VIEWS = 30
_MOST_CLEAN_VIEWS = 400
_EASY_CELLS, _HARD_CELLS = 120, 80
_REGIONS = 8
_VISIBLE = 2500
"""A painted flaw counts from this sum of squared grey levels."""


def fit(lesson: Lesson) -> Taught:
    """Gaussians of good parts' features, then a classifier of painted flaws, both in folds."""
    torch.manual_seed(lesson.recipe.seed)
    return _Fitting(lesson).run()


class _Fitting:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.views = [views[POLAR] for views in lesson.good]
        self.rng = np.random.default_rng(lesson.recipe.seed)
        self.painter = Painter(lesson.shape, self.rng)
        samples = [
            self.painter.damage(self.painter.vary(self.views[i].pixels), _FLAWS_PER_VIEW)[0]
            for i in self.rng.integers(len(self.views), size=8)
        ]
        # With black and white among the samples, the first layer's steps are the photo's own.
        samples[0][0, :2] = ((0,), (255,))
        batches = [score.wrapped(pixels) for pixels in samples]
        network = to_onnx(Backbone(BACKBONE, (2, 3)), torch.from_numpy(batches[0]), free_axis=2)
        self.onnx = quantise(network, batches)
        self.network = score.feature_network(self.onnx, lesson.shape)

    def features(self, pixels: Image) -> list[Tensor]:
        """From the runtime that will judge, so that limits hold for its arithmetic."""
        return [torch.from_numpy(array) for array in self.network(score.wrapped(pixels))]

    def run(self) -> Taught:
        with torch.no_grad():
            whole, folds = self.describers()
            cells, flawed, fold = (torch.cat(c) for c in zip(*self.examples(folds), strict=True))
        features = self.features(self.views[0].pixels)
        coarse_channels = features[1].shape[-1]
        classifier = Classifier(cells.shape[1] - coarse_channels, coarse_channels, len(folds))
        classifier.learn(cells, flawed, fold, self.lesson.progress)
        with torch.no_grad():
            held_out = self.held_out(folds, classifier)
        head = to_onnx(Head(whole, classifier), *features, free_axis=2)
        return Taught(Weights({"features": self.onnx, "head": head}), held_out)

    def describers(self) -> tuple[Describer, list[Describer]]:
        """One from all parts, and one without each fold."""
        lesson, count = self.lesson, len(self.views)
        copies = -(-_LEAST_VIEWS // count)
        sums: dict[int, list[Moments]] = {}
        for i in lesson.progress(
            range(count * copies), total=count * copies, label="learning good parts"
        ):
            pixels = self.views[i % count].pixels
            features = self.features(
                pixels if i < count else self.painter.vary(pixels, specks=False)
            )
            moments = [Moments.of(cells, lesson.shape.elements) for cells in descriptors(*features)]
            fold = i % count % lesson.folds
            sums[fold] = list(map(operator.add, sums[fold], moments)) if fold in sums else moments

        def without(left_out: int | None) -> Describer:
            kept = (moments for fold, moments in sums.items() if fold != left_out)
            return Describer([reduce(operator.add, m) for m in zip(*kept, strict=True)], copies)

        return without(None), [without(fold) for fold in range(lesson.folds)]

    def examples(self, folds: Sequence[Describer]) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Cells, labels and folds: of the parts as they are, and with flaws painted on them."""
        order = self.rng.permutation(len(self.views))
        clean = order[:_MOST_CLEAN_VIEWS]
        parts = [*clean, *np.resize(order, _PAINTED_VIEWS)]
        for turn, i in enumerate(
            self.lesson.progress(parts, total=len(parts), label="painting flaws")
        ):
            pixels, flaws = self.views[i].pixels, []
            if turn >= len(clean):
                pixels, flaws = self.painter.damage(self.painter.vary(pixels), _FLAWS_PER_VIEW)
            fold = i % len(folds)
            fine, coarse = folds[fold](*self.features(pixels))
            flawed, sound = _labels(flaws, pixels.shape[:2])
            chosen = flawed | (sound & (self.rng.random(sound.shape) < _EASY_CELLS / sound.size))
            hardness = np.where(sound, mean_distance(fine).numpy(), -np.inf)
            chosen.flat[
                np.argsort(hardness, axis=None)[-min(_HARD_CELLS, sound.sum() // 8 + 1) :]
            ] = True
            rows, columns = np.nonzero(chosen)
            cells = torch.cat([fine[rows, columns], coarse[rows // 2, columns // 2]], 1)
            yield (
                cells.half(),
                torch.from_numpy(flawed[chosen]).float(),
                torch.full((len(rows),), fold),
            )

    def held_out(self, folds: Sequence[Describer], classifier: Classifier) -> dict[str, HeldOut]:
        surface, regions, rings = [], [], []
        views = self.lesson.progress(
            self.views, total=len(self.views), label="scoring held-out parts"
        )
        for i, view in enumerate(views):
            fold = i % len(folds)
            fine, coarse = folds[fold](*self.features(view.pixels))
            cells = score.masked(
                heat(classifier(fine, coarse)[..., fold], fine).numpy(), view.valid
            )
            surface.append(score.surface_score(cells))
            regions.append(
                [score.surface_score(r) for r in np.array_split(cells, _REGIONS, axis=1)]
            )
            rings.append(score.rings_score(mean_distance(fine).numpy()))
        return {
            score.SURFACE: HeldOut(np.array(surface), np.array(regions)),
            score.RINGS: HeldOut(np.array(rings)),
        }


def _labels(flaws: Sequence[Flaw], size: tuple[int, ...]) -> tuple[Image, Image]:
    """The cells at the heart of a visible flaw, and the cells well away from every flaw."""
    step = score.CELL_PX
    flawed = np.zeros((size[0] // step, size[1] // step), bool)
    touched = np.zeros(size, np.uint8)
    for flaw in flaws:
        energy = np.zeros(size, np.float32)
        energy[flaw.window] = flaw.change**2
        touched[flaw.window] |= flaw.change > 4
        if energy[flaw.window].sum() >= _VISIBLE:
            cells = cv2.blur(energy, (step + 2, step + 2))[::step, ::step]
            flawed |= cells >= cells.max() / 2
    near = cv2.dilate(touched, np.ones((3 * step + 1,) * 2, np.uint8))[::step, ::step]
    return flawed, (near == 0) & ~flawed
