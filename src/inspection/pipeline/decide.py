"""From the stages' findings to one verdict."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from inspection.detectors.symmetry.score import LEARNED
from inspection.domain.finding import UNKNOWN, Defect, Finding
from inspection.domain.model import Model
from inspection.domain.verdict import Verdict
from inspection.imaging.traits import TRAITS
from inspection.pipeline.tolerances import violations

REJECT_FROM = 1.3
"""Scores from 1 up to this are too close to the limit to call, and go to review."""

_COMPLAINTS = {
    **dict.fromkeys(("surface", "learned", "elements"), "its surface or outline is flawed"),
    **dict.fromkeys(("stripes-svm", "stripes-mlp"), "its teeth are like those of defective parts"),
    "rings": "it differs from the taught parts all the way round",
    **{name: trait.complaint for name, trait in TRAITS.items()},
}


def decide(
    findings: Mapping[str, Finding], stages: Collection[str], model: Model, part: str
) -> Verdict:
    """Accepts only if every one of `stages` answered and every limit has a score under it."""
    for finding in findings.values():
        if finding.error:
            return Verdict.error(part, finding.error)
    if missing := [stage for stage in stages if stage not in findings]:
        return Verdict.error(part, f"no answer from {', '.join(missing)}")
    whole = Finding.joined("", [findings[stage] for stage in stages])
    measured = dict(whole.measurements)
    if model.calibration:
        measured = model.calibration.with_millimetres(measured)
    scores = {
        check: limit.scale(whole.scores.get(check, math.nan))
        for check, limit in model.limits.items()
    }
    outside = violations(model.recipe.tolerances, measured)
    scores |= {words: REJECT_FROM + excess for words, excess in outside.items()}
    if lacking := [check for check, score in scores.items() if not math.isfinite(score)]:
        return Verdict.error(part, f"no valid score for {', '.join(lacking)}")
    failed = sorted((check for check in scores if scores[check] >= 1), key=lambda c: -scores[c])
    if wrong := [check for check in failed if check in TRAITS and TRAITS[check].wrong_part]:
        return Verdict(part, "error", None, f"wrong part: {_COMPLAINTS[wrong[0]]}", (), measured)
    score = max(scores.values())
    if not failed:
        return Verdict(part, "accept", score, "within every limit", (), measured)
    defects = _distinct([defect for defect in whole.defects if defect.check in failed], model)
    reason = "; ".join(dict.fromkeys(_COMPLAINTS.get(check, check) for check in failed)) + _where(
        defects
    )
    if score < REJECT_FROM:
        return Verdict(part, "review", score, f"close to the limit: {reason}", defects, measured)
    return Verdict(part, "reject", score, reason, defects, measured)


def _distinct(found: Sequence[Defect], model: Model) -> tuple[Defect, ...]:
    """Worst first. What several checks found in one place is one defect.

    It has the name that `learned` gave it, which is right most often, or else any other.
    """
    kept: list[Defect] = []
    for defect in sorted(found, key=lambda d: -model.limits[d.check].scale(d.score)):
        same = [i for i, k in enumerate(kept) if k.check != defect.check and _overlap(k, defect)]
        for i in same:
            if kept[i].kind == UNKNOWN or defect.check == LEARNED:
                kept[i] = replace(kept[i], kind=defect.kind)
        if not same:
            kept.append(defect)
    if model.calibration:
        kept = [replace(d, size=model.calibration.with_millimetres(d.size)) for d in kept]
    return tuple(kept)


def _overlap(one: Defect, other: Defect) -> bool:
    places = ([d.position["x_px"], d.position["y_px"]] for d in (one, other))
    return math.dist(*places) < (one.size["length_px"] + other.size["length_px"]) / 2


def _where(defects: Collection[Defect]) -> str:
    if not defects:
        return ""
    kinds = ", ".join(dict.fromkeys(d.kind for d in defects if d.kind != UNKNOWN))
    elements = sorted({int(d.position["element"]) for d in defects if "element" in d.position})
    places = f"{len(defects)} place{'s' * (len(defects) > 1)}"
    if elements:
        places = f"element{'s' * (len(elements) > 1)} {', '.join(map(str, elements))}"
    return f" ({kinds} in {places})" if kinds else f" ({places})"
