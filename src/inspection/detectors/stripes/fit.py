"""Teach the RBF support vector machine, or the 70-8-4-1 network, on stripe features."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from inspection.detectors.lesson import HeldOut, Lesson, Taught
from inspection.detectors.stripes.features import part_features
from inspection.detectors.stripes.score import LAYERS, SCORES, SVM
from inspection.domain.model import Weights
from inspection.domain.view import FINE, Floats, Image

_HIDDEN = (8, 4)


def fit(lesson: Lesson, method: str) -> Taught:
    """One classifier without each fold. Together they judge; apart they score held-out parts."""
    views = [*lesson.good, *(part.views for part in lesson.bad)]
    features = np.array(
        [part_features(v[FINE].pixels, lesson.shape, lesson.recipe.stripes) for v in views]
    )
    count = len(lesson.good)
    centre, spread = features.mean(axis=0), features.std(axis=0)
    # A feature that never varied in training keeps its own unit.
    spread[spread < 1e-9] = 1
    scaled, flawed = (features - centre) / spread, np.arange(len(views)) >= count
    fold = np.concatenate([np.arange(count), np.arange(len(lesson.bad))]) % lesson.folds
    subsets = [np.flatnonzero(fold != left_out) for left_out in range(lesson.folds)]
    arrays = (
        _svm(scaled, flawed, subsets)
        if method == SVM
        else _mlp(scaled, flawed, subsets, lesson.recipe.seed)
    )
    scores = np.array([SCORES[method](arrays, row)[i] for row, i in zip(scaled, fold, strict=True)])
    weights = Weights(arrays={"centre": centre, "spread": spread, **arrays})
    return Taught(weights, {method: HeldOut(scores[:count], scores[count:])})


def _svm(features: Floats, flawed: Image, subsets: Sequence[Image]) -> dict[str, Floats]:
    coefficients, intercepts = np.zeros((len(subsets), len(features))), np.zeros(len(subsets))
    for i, rows in enumerate(subsets):
        machine = SVC(gamma=1 / features.shape[1], class_weight="balanced").fit(
            features[rows], flawed[rows]
        )
        coefficients[i, rows[machine.support_]] = machine.dual_coef_[0]
        intercepts[i] = machine.intercept_[0]
    used = coefficients.any(axis=0)
    return {
        "vectors": features[used],
        "coefficients": coefficients[:, used],
        "intercepts": intercepts,
    }


def _mlp(features: Floats, flawed: Image, subsets: Sequence[Image], seed: int) -> dict[str, Floats]:
    """The paper trains for 20 epochs; we train to convergence under a weight penalty."""

    def trained(rows: Image) -> MLPClassifier:
        # A network this narrow can start with all units dead, so keep the best of a few starts.
        starts = (
            MLPClassifier(
                _HIDDEN, solver="lbfgs", alpha=1.0, max_iter=300, random_state=(seed + i) % 2**32
            )
            for i in range(3)
        )
        return min((n.fit(features[rows], flawed[rows]) for n in starts), key=lambda n: n.loss_)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        networks = [trained(rows) for rows in subsets]
    arrays = {f"weights{i}": np.array([n.coefs_[i] for n in networks]) for i in range(LAYERS)}
    return arrays | {
        f"biases{i}": np.array([n.intercepts_[i] for n in networks]) for i in range(LAYERS)
    }
