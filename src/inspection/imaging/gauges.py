"""Dimensions of a located part."""

from __future__ import annotations

import numpy as np

from inspection.domain.shape import Shape
from inspection.domain.view import Floats
from inspection.imaging.elements import fold
from inspection.imaging.locate import Pose


def dimensions(pose: Pose, shape: Shape) -> dict[str, float]:
    """In pixels. A diameter is that of the circle with the fitted ellipse's area.

    Roundness is the largest radius less the smallest, so it includes a tilted camera's ellipse.
    On a toothed outline it is taken over the tips, and only teeth of half their height count.
    """
    x, y = pose.outer.rays(len(pose.outline), pose.outline[:, None])
    radii = np.hypot(x - pose.outer.centre[0], y - pose.outer.centre[1])[:, 0]
    # The median of three drops a lone ray that found a speck in place of the edge.
    radii = np.sort([np.roll(radii, shift) for shift in (-1, 0, 1)], axis=0)[1]
    elements = shape.elements
    if pose.lobes:
        tips = _tips(pose.outline, pose.lobes)
        radii, elements = radii[tips], len(tips)
    centre_x, centre_y = pose.centre.tolist()
    found = {
        "centre_x_px": centre_x,
        "centre_y_px": centre_y,
        "outer_diameter_px": 2 * pose.outer.radius,
    }
    if pose.bore:
        found["inner_diameter_px"] = 2 * pose.bore.radius
        found["eccentricity_px"] = pose.eccentricity_px
    found["roundness_px"] = float(np.ptp(radii))
    return found | ({"elements": elements} if elements > 1 else {})


def _tips(outline: Floats, lobes: int) -> Floats:
    """Where in `outline` the tip of each lobe that is there lies."""
    nominal, count = fold(outline, lobes), len(outline)
    starts = nominal.argmin() + np.arange(lobes) * (count / lobes)
    each = (starts.astype(int)[:, None] + np.arange(count // lobes)) % count
    tips = each[np.arange(lobes), outline[each].argmax(axis=1)]
    present: Floats = tips[outline[tips] > (nominal.min() + nominal.max()) / 2]
    return present
