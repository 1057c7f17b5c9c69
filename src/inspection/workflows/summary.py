"""What `teach` tells the person who ran it."""

from __future__ import annotations

import math

from inspection.imaging.locate import GRAZING
from inspection.pipeline.limits import parts_for_rate
from inspection.pipeline.methods import SYMMETRY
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
    parts = teaching.parts
    counts = f"{len(parts.good)} good" + (f" and {len(parts.bad)} defective" if parts.bad else "")
    lines = [
        f"Part:   round, {', '.join(traits)}; smallest defect {recipe.smallest_defect_px:g} px",
        f"Method: {' + '.join(recipe.methods)}, from {counts} parts",
        f"Limit:  set for a false-reject rate of {_percent(teaching.rate)}",
    ]
    if teaching.rate > recipe.false_reject_rate:
        wanted = recipe.false_reject_rate
        lines.append(
            f"        {len(parts.good)} good parts cannot support a lower rate; "
            f"{_percent(wanted)} needs {parts_for_rate(wanted)}"
        )
    if SYMMETRY not in recipe.methods:
        lines.append("        without symmetry as a guard, a kind of defect not taught may pass")
    unit = "millimetres" if model.calibration else "pixels, as there is no --calibration"
    lines.append(f"Gauges: in {unit}; tolerances: {', '.join(recipe.tolerances) or 'none'}")
    if (recipe.max_clipped or 0) > GRAZING:
        lines.append(
            f"Frame:  parts may reach {recipe.max_clipped:.0%} of their radius out of the photo, "
            "as good ones here do. What is out of the photo is not inspected"
        )
    lines += [f"Looks defective, so left out: {suspect}" for suspect in parts.suspects]
    lines += [f"Cannot be used: {fault}" for fault in parts.unusable]
    return lines + (_table(teaching) if parts.bad else [])


def _table(teaching: Teaching) -> list[str]:
    """Each set of checks, on training parts that it had not seen."""
    good, bad = len(teaching.parts.good), len(teaching.parts.bad)
    names = [" + ".join(trial.limits) for trial in teaching.trials]
    width = max(map(len, [*names, "Cross-validation"]))
    lines = [
        "",
        f"  {'Cross-validation':<{width}}  {'escapes':>10}  {'near':>5}  {'false rejects':>13}",
    ]
    chosen = {check for trial in teaching.trials for check in trial.limits} & set(
        teaching.model.limits
    )
    for name, trial in zip(names, teaching.trials, strict=True):
        mark = "*" if set(trial.limits) == chosen else " "
        escapes, rejects = f"{trial.escapes} of {bad}", f"{trial.false_rejects} of {good}"
        lines.append(f"{mark} {name:<{width}}  {escapes:>10}  {trial.near:>5}  {rejects:>13}")
    return [*lines, ""]


def _percent(rate: float) -> str:
    return f"{100 * rate:.2g}%"
