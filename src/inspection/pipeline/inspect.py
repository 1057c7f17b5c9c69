"""Judge one photo with a model. `check`, the Python interface and the nodes all come here."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import cv2
import numpy as np

from inspection.detectors.symmetry.score import SymmetryDetector
from inspection.domain.errors import ModelError, PartError
from inspection.domain.finding import PREPROCESS, Finding
from inspection.domain.model import Model
from inspection.domain.verdict import Verdict
from inspection.domain.view import Image, View
from inspection.pipeline.decide import REJECT_FROM, decide
from inspection.pipeline.prepare import prepare

DETECTORS = {"symmetry": SymmetryDetector}
KNOWN_TOLERANCE = 0.05
"""How far a known part's score may move on another computer, as a share of the limit."""


class Inspector:
    """A model, ready to judge. With `stages`, only those stages' networks are loaded."""

    reject_from = REJECT_FROM

    def __init__(
        self, model: Model, model_hash: str = "", stages: Collection[str] | None = None
    ) -> None:
        self.model, self.hash = model, model_hash
        self.stages = tuple(
            dict.fromkeys([PREPROCESS, *(DETECTORS[m].stage for m in model.detectors)])
        )
        self._detectors = [
            DETECTORS[method](weights, model.shape)
            for method, weights in model.detectors.items()
            if stages is None or DETECTORS[method].stage in stages
        ]
        self._score_known_parts()

    def inspect(self, image: Image, part: str = "") -> Verdict:
        """The verdict on a photo as OpenCV reads it: grey, BGR or BGRA, of 8 or 16 bits."""
        start = time.perf_counter()
        views, first = self.preprocess(image)
        later = [] if first.error else [self.run(stage, views) for stage in self.stages[1:]]
        verdict = self.decide({finding.stage: finding for finding in (first, *later)}, part)
        return replace(verdict, elapsed_ms=1000 * (time.perf_counter() - start))

    def preprocess(self, image: Image) -> tuple[dict[str, View], Finding]:
        """The part's views, and how far each of its traits is from the usual."""
        model = self.model
        try:
            found = prepare(image, model.shape, model.recipe.max_clipped or 0.0)
        except PartError as error:
            return {}, Finding(PREPROCESS, error=str(error))
        except (cv2.error, np.linalg.LinAlgError, ArithmeticError, ValueError) as error:
            return {}, Finding(PREPROCESS, error=f"the part could not be measured: {error}")
        scores = {name: abs(found.traits[name] - usual) for name, usual in model.traits.items()}
        return found.views, Finding(PREPROCESS, scores, measurements=found.measurements)

    def run(self, stage: str, views: Mapping[str, View]) -> Finding:
        """What all of one stage's detectors find."""
        try:
            found = [d(views, self.model.limits) for d in self._detectors if d.stage == stage]
        except (KeyError, RuntimeError, ValueError) as error:
            return Finding(stage, error=f"{stage} could not judge the part's views: {error}")
        return _joined(stage, found)

    def decide(self, findings: Mapping[str, Finding], part: str) -> Verdict:
        """The verdict, from the findings by stage."""
        return decide(findings, self.stages, self.model.limits, part)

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


def _joined(stage: str, findings: Iterable[Finding]) -> Finding:
    whole = Finding(stage)
    for one in findings:
        whole = Finding(
            stage,
            {**whole.scores, **one.scores},
            whole.defects + one.defects,
            {**whole.measurements, **one.measurements},
            heat={**whole.heat, **one.heat},
        )
    return whole
