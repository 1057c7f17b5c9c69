"""Whole-part traits that unwrapping would hide from a detector: size, proportions and colour."""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2

from inspection.domain.shape import Shape
from inspection.domain.view import Image, View
from inspection.imaging.locate import Pose, bore_contrast


@dataclass(frozen=True)
class Trait:
    """`slack` is the departure from the usual value that is always allowed."""

    slack: float
    complaint: str
    wrong_part: bool = False


TRAITS = {
    "size": Trait(0.04, "its size in the photo is not that of the taught parts", wrong_part=True),
    "pattern": Trait(0.25, "its teeth or lobes are not those of the taught parts", wrong_part=True),
    "ovality": Trait(0.02, "it is more or less oval than the taught parts"),
    "outline": Trait(0.06, "its outline has a wide bulge or flat"),
    "bore_size": Trait(0.025, "its bore is larger or smaller than in the taught parts"),
    "bore_offset": Trait(0.02, "its bore is off centre"),
    "bore_fill": Trait(0.3, "its bore is blocked"),
    "brightness": Trait(0.25, "it is much lighter or darker than the taught parts"),
    "red_tint": Trait(0.12, "its colour is not that of the taught parts"),
    "blue_tint": Trait(0.12, "its colour is not that of the taught parts"),
}


def traits_of(image: Image, pose: Pose, shape: Shape, view: View, match: float) -> dict[str, float]:
    """The traits that this shape has. Sizes and colours are logarithms, so slack is relative."""
    radii = shape.radii
    face = view.pixels[(radii > shape.bore_ratio) & (radii < shape.outline.min())]
    blue, green, red = (math.log(level + 8) for level in cv2.mean(face)[:3])
    radius = pose.outer.radius
    traits = {
        "size": math.log(radius),
        "ovality": math.log(pose.outer.aspect),
        "brightness": (blue + green + red) / 3,
        "red_tint": red - green,
        "blue_tint": blue - green,
    }
    if not shape.lobes:
        traits["outline"] = pose.gaps
    if shape.elements > 1:
        traits["pattern"] = match
    if pose.bore:
        traits["bore_size"] = pose.bore_ratio
        traits["bore_offset"] = pose.eccentricity_px / radius
        traits["bore_fill"] = bore_contrast(image, pose.outer, pose.bore)
    return traits
