"""Dimensions of a located part."""

from __future__ import annotations

from inspection.domain.shape import Shape
from inspection.imaging.locate import Pose


def dimensions(pose: Pose, shape: Shape) -> dict[str, float]:
    """In pixels. A diameter is that of the circle with the fitted ellipse's area."""
    x, y = pose.centre.tolist()
    found = {"centre_x_px": x, "centre_y_px": y, "outer_diameter_px": 2 * pose.outer.radius}
    if pose.bore:
        found["inner_diameter_px"] = 2 * pose.bore.radius
        found["eccentricity_px"] = pose.eccentricity_px
    if shape.elements > 1:
        found["elements"] = shape.elements
    return found
