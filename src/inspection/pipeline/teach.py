"""From photos of good parts to a model with limits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from inspection.detectors.flaws import Painter
from inspection.detectors.lesson import Lesson, Taught
from inspection.detectors.symmetry.score import RINGS, SURFACE
from inspection.domain.model import KnownPart, Model
from inspection.domain.progress import Progress
from inspection.domain.recipe import Recipe
from inspection.domain.view import POLAR, Floats, View
from inspection.imaging.traits import TRAITS
from inspection.pipeline.gather import (
    MOST_CLIPPED,
    Photo,
    learn_shape,
    named,
    prepare_all,
    require_enough,
    usual_clipping,
)
from inspection.pipeline.inspect import Inspector
from inspection.pipeline.limits import far_out, guard_limit, supported_rate, tail_limit
from inspection.pipeline.prepare import Prepared

_RINGS_SLACK = 0.25
_SURFACE_GAP = 3.0
_NEGLIGIBLE = 0.02
"""A share of the good parts too small to be worth teaching again without."""

Parts = list[tuple[Photo, Prepared]]


@dataclass(frozen=True)
class Teaching:
    """A model and how it came about. `unusable` and `suspects` name photos, each with a cause."""

    model: Model
    good_parts: int
    rate: float
    unusable: Sequence[str]
    suspects: Sequence[str]


def teach(good: Sequence[Photo], recipe: Recipe, progress: Progress) -> Teaching:
    """Every limit comes from parts scored by a model that had not seen them."""
    require_enough(len(good), [])
    shape, recipe = learn_shape(good, recipe)
    most = MOST_CLIPPED if recipe.max_clipped is None else recipe.max_clipped
    parts, unusable = prepare_all(good, shape, most, progress, "unwrapping good parts")
    require_enough(len(parts), unusable)
    if recipe.max_clipped is None:
        recipe = recipe.model_copy(update={"max_clipped": usual_clipping([p for _, p in parts])})
    odd = {
        index: TRAITS[name].complaint
        for name, departures in _departures(parts)[1].items()
        for index in far_out(departures, TRAITS[name].slack)
    }
    suspects = [named(parts[index][0], cause) for index, cause in sorted(odd.items())]
    parts = [part for index, part in enumerate(parts) if index not in odd]
    require_enough(len(parts), suspects)

    def fit(parts: Parts) -> Taught:
        from inspection.detectors.symmetry.fit import fit

        return fit(Lesson([prepared.views for _, prepared in parts], shape, recipe, progress))

    taught = fit(parts)
    flawed = {
        *far_out(taught.held_out[SURFACE].good, _SURFACE_GAP),
        *far_out(taught.held_out[RINGS].good, _RINGS_SLACK),
    }
    suspects += [
        named(parts[index][0], "its surface differs from the other good parts")
        for index in sorted(flawed)
    ]
    kept = [index for index in range(len(parts)) if index not in flawed]
    parts = [parts[index] for index in kept]
    require_enough(len(parts), suspects)
    if len(flawed) > _NEGLIGIBLE * len(parts):
        taught, kept = fit(parts), list(range(len(parts)))
    rate = max(recipe.false_reject_rate, supported_rate(len(parts)))
    traits, departures = _departures(parts)
    limits = {name: guard_limit(d, 0.0, TRAITS[name].slack) for name, d in departures.items()}
    surface = taught.held_out[SURFACE]
    limits[SURFACE] = tail_limit(surface.good[kept], surface.regions[kept], rate)
    rings = taught.held_out[RINGS].good[kept]
    limits[RINGS] = guard_limit(rings, float(np.median(rings)), _RINGS_SLACK)
    recipe = recipe.model_copy(update={"method": "symmetry"})
    model = Model(recipe, shape, traits, {"symmetry": taught.weights}, limits)
    model = replace(model, known=_known_parts(model, parts[0][1].views))
    return Teaching(model, len(parts), rate, unusable, suspects)


def _departures(parts: Parts) -> tuple[dict[str, float], dict[str, Floats]]:
    """Each trait's usual value, and how far each part is from it."""
    values = {name: np.array([p.traits[name] for _, p in parts]) for name in parts[0][1].traits}
    usual = {name: float(np.median(column)) for name, column in values.items()}
    return usual, {name: np.abs(column - usual[name]) for name, column in values.items()}


def _known_parts(model: Model, views: Mapping[str, View]) -> tuple[KnownPart, ...]:
    """A good part, and the same part with flaws, so that both ends of the scale are watched."""
    painter = Painter(model.shape, np.random.default_rng(0))
    flawed = replace(views[POLAR], pixels=painter.damage(views[POLAR].pixels, 3)[0])
    inspector = Inspector(model)
    known = []
    for part in (views, {**views, POLAR: flawed}):
        findings = [inspector.run(stage, part) for stage in inspector.stages[1:]]
        known.append(KnownPart(part, {c: s for f in findings for c, s in f.scores.items()}))
    return tuple(known)
