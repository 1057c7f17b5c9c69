"""Judge one photo with a model. `check`, the Python interface and the nodes all come here."""

from __future__ import annotations

import copy
import math
import time
from collections.abc import Collection, Mapping
from dataclasses import replace

import cv2

from inspection.domain.calibration import Calibration
from inspection.domain.errors import ModelError, PartError
from inspection.domain.finding import PREPROCESS, Finding
from inspection.domain.model import Model
from inspection.domain.recipe import MAX_ELEMENTS
from inspection.domain.shape import Shape
from inspection.domain.verdict import Verdict
from inspection.domain.view import Image, View
from inspection.imaging.elements import MIN_ELEMENTS
from inspection.pipeline.decide import REJECT_FROM, decide
from inspection.pipeline.methods import DETECTORS, needs_fine_view
from inspection.pipeline.prepare import Preparer

KNOWN_TOLERANCE = 0.05
"""How far a known part's score may move on another computer, as a share of the limit."""


class Inspector:
    """A model, ready to judge. With `stages`, only those stages' networks are loaded."""

    reject_from = REJECT_FROM

    def __init__(
        self, model: Model, model_hash: str = "", stages: Collection[str] | None = None
    ) -> None:
        self.model, self.hash = model, model_hash
        self.stages = (PREPROCESS, *sorted({DETECTORS[method].stage for method in model.detectors}))
        self._loaded = self.stages if stages is None else stages
        self._set_up(model.shape)
        self._score_known_parts()

    def _set_up(self, shape: Shape) -> None:
        recipe, methods = self.model.recipe, list(self.model.detectors)
        fine = shape.finer(recipe.stripes.harmonics) if needs_fine_view(methods) else None
        self._prepare = Preparer(
            shape, fine, recipe.max_clipped or 0.0, shape is not self.model.shape
        )
        self._detectors = [
            DETECTORS[method](weights, shape, recipe)
            for method, weights in self.model.detectors.items()
            if DETECTORS[method].stage in self._loaded
        ]

    def with_elements(self, count: int) -> Inspector:
        """For parts that have `count` of the taught teeth, on a diameter to suit."""
        taught = self.model.shape
        if count == taught.elements:
            return self
        if taught.elements == 1 or taught.lobes not in (0, taught.elements):
            raise ModelError(
                "the model's part has no teeth or lobes that could be counted otherwise"
            )
        if not MIN_ELEMENTS <= count <= MAX_ELEMENTS:
            raise ModelError(f"a part has {MIN_ELEMENTS} to {MAX_ELEMENTS} elements, not {count}")
        other = copy.copy(self)
        other._set_up(replace(taught, elements=count, lobes=taught.lobes and count))
        return other

    def with_calibration(self, calibration: Calibration) -> Inspector:
        """Measuring by this calibration, in place of the one that it was taught with."""
        other = copy.copy(self)
        other.model = replace(self.model, calibration=calibration)
        return other

    def inspect(self, image: Image, part: str = "") -> Verdict:
        """The verdict on a photo as OpenCV reads it: grey, BGR or BGRA, of 8 or 16 bits."""
        start = time.perf_counter()
        views, first = self.preprocess(image)
        later = [] if first.error else [self.run(stage, views) for stage in self.stages[1:]]
        verdict = self.decide({finding.stage: finding for finding in (first, *later)}, part)
        return replace(verdict, elapsed_ms=1000 * (time.perf_counter() - start))

    def preprocess(self, image: Image) -> tuple[dict[str, View], Finding]:
        """The part's views, and how far each of its traits is from the usual."""
        try:
            found = self._prepare(image)
        except PartError as error:
            return {}, Finding(PREPROCESS, error=str(error))
        usual = self.model.traits
        scores = {name: abs(found.traits[name] - usual[name]) for name in usual}
        if self._prepare.resized:
            # Teeth of one pitch put the diameter between the taught one and that one in proportion.
            growth = math.log(self._prepare.shape.elements / self.model.shape.elements)
            change = found.traits["size"] - usual["size"]
            scores["size"] = max(min(growth, 0) - change, change - max(growth, 0), 0)
            scores["bore_size"] = 0.0
        return found.views, Finding(PREPROCESS, scores, measurements=found.measurements)

    def run(self, stage: str, views: Mapping[str, View]) -> Finding:
        """What all of one stage's detectors find."""
        try:
            found = [d(views, self.model.limits) for d in self._detectors if d.stage == stage]
        except (KeyError, RuntimeError, ValueError, cv2.error) as error:
            return Finding(stage, error=f"{stage} could not judge the part's views: {error}")
        return Finding.joined(stage, found)

    def decide(self, findings: Mapping[str, Finding], part: str) -> Verdict:
        """The verdict, from the findings by stage."""
        return decide(findings, self.stages, self.model, part)

    def _score_known_parts(self) -> None:
        limits = self.model.limits
        for known in self.model.known:
            for detector in self._detectors:
                for check, raw in detector(known.views, limits).scores.items():
                    now, then = (limits[check].scale(s) for s in (raw, known.scores[check]))
                    if not abs(now - then) <= KNOWN_TOLERANCE * max(1, then):
                        raise ModelError(
                            f"this computer scores the model's known part {now:.3f} on {check}, "
                            f"and the one that taught it {then:.3f}, so its limits do not hold "
                            "here. Teach the model again on this computer"
                        )
