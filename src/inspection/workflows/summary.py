"""What `teach` tells the person who ran it."""

from __future__ import annotations

import math

from inspection.imaging.locate import GRAZING
from inspection.pipeline.limits import parts_for_rate
from inspection.pipeline.teach import Teaching


def summary_lines(teaching: Teaching) -> list[str]:
    """The part as it was understood, what its limit is worth, and the photos left out."""
    model, recipe, shape = teaching.model, teaching.model.recipe, teaching.model.shape
    traits = [f"{2 * math.exp(model.traits['size']):.0f} px across"]
    traits.append(f"with a bore of {shape.bore_ratio:.0%}" if shape.bore_ratio else "with no bore")
    if shape.elements > 1:
        traits.append(
            f"and {shape.elements} {'teeth or lobes' if shape.lobes else 'repeated elements'}"
        )
    lines = [
        f"Part:   round, {', '.join(traits)}; smallest defect {recipe.smallest_defect_px:g} px",
        f"Method: {recipe.method}, from {teaching.good_parts} good parts",
        f"Limit:  set for a false-reject rate of {_percent(teaching.rate)}",
    ]
    if teaching.rate > recipe.false_reject_rate:
        lines.append(
            f"        {teaching.good_parts} parts cannot support a lower rate; "
            f"{_percent(recipe.false_reject_rate)} needs {parts_for_rate(recipe.false_reject_rate)}"
        )
    if (recipe.max_clipped or 0) > GRAZING:
        lines.append(
            f"Frame:  parts may reach {recipe.max_clipped:.0%} of their radius out of the photo, "
            "as good ones here do. What is out of the photo is not inspected"
        )
    lines += [f"Looks defective, so left out: {suspect}" for suspect in teaching.suspects]
    lines += [f"Cannot be used: {fault}" for fault in teaching.unusable]
    return lines


def _percent(rate: float) -> str:
    return f"{100 * rate:.2g}%"
