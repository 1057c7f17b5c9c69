"""From the stages' findings to one verdict."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from inspection.domain.finding import Defect, Finding
from inspection.domain.model import Limit
from inspection.domain.verdict import Outcome, Verdict
from inspection.imaging.traits import TRAITS

REJECT_FROM = 1.3
"""Scores from 1 up to this are too close to the limit to call, and go to review."""

_COMPLAINTS = {
    "surface": "its surface or outline is flawed",
    "rings": "it differs from the taught parts all the way round",
    **{name: trait.complaint for name, trait in TRAITS.items()},
}


def decide(
    findings: Mapping[str, Finding], stages: Collection[str], limits: Mapping[str, Limit], part: str
) -> Verdict:
    """Accepts only if every one of `stages` answered and every limit has a score under it."""
    for finding in findings.values():
        if finding.error:
            return Verdict.error(part, finding.error)
    if missing := [stage for stage in stages if stage not in findings]:
        return Verdict.error(part, f"no answer from {', '.join(missing)}")
    answers = [findings[stage] for stage in stages]
    raw = {check: value for finding in answers for check, value in finding.scores.items()}
    if lacking := [check for check in limits if not math.isfinite(raw.get(check, math.nan))]:
        return Verdict.error(part, f"no valid score for {', '.join(lacking)}")
    scores = {check: limit.scale(raw[check]) for check, limit in limits.items()}
    failed = sorted((check for check in scores if scores[check] >= 1), key=lambda c: -scores[c])
    measurements = {
        key: value for finding in answers for key, value in finding.measurements.items()
    }
    for check in failed:
        if check in TRAITS and TRAITS[check].wrong_part:
            return Verdict(
                part, "error", None, f"wrong part: {_COMPLAINTS[check]}", (), measurements
            )
    score = max(scores.values())
    if not failed:
        return Verdict(part, "accept", score, "within every limit", (), measurements)
    found = [defect for finding in answers for defect in finding.defects if defect.check in failed]
    defects = tuple(sorted(found, key=lambda defect: -limits[defect.check].scale(defect.score)))
    outcome: Outcome = "reject" if score >= REJECT_FROM else "review"
    reason = "; ".join(dict.fromkeys(_COMPLAINTS[check] for check in failed)) + _where(defects)
    return Verdict(
        part,
        outcome,
        score,
        reason if outcome == "reject" else f"close to the limit: {reason}",
        defects,
        measurements,
    )


def _where(defects: Collection[Defect]) -> str:
    elements = sorted({int(d.position["element"]) for d in defects if "element" in d.position})
    if elements:
        return f" (element{'s' * (len(elements) > 1)} {', '.join(map(str, elements))})"
    return f" ({len(defects)} place{'s' * (len(defects) > 1)})" if defects else ""
