"""The first half of teaching: learn the part's shape, and unwrap every training photo."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from inspection.domain.errors import DataError, PartError
from inspection.domain.progress import Progress
from inspection.domain.recipe import Recipe
from inspection.domain.shape import SMALLEST_DEFECT_PX, Shape
from inspection.domain.view import Image
from inspection.imaging.locate import GRAZING, Pose, locate
from inspection.imaging.pixels import eight_bit
from inspection.imaging.survey import (
    PIXELS_PER_RADIUS,
    survey,
    usual_bore,
    usual_elements,
    usual_lobes,
)
from inspection.pipeline.prepare import Prepared, check_shape, prepare

MIN_GOOD_PARTS = 3
MOST_CLIPPED = 0.2
"""Past this share of its radius beyond the frame, no part is taught from or judged."""
PIXELS_PER_RADIUS_RANGE = (40, 900)
_SURVEYED = 16


@dataclass(frozen=True)
class Photo:
    """A training photo, read when it is needed. `read` raises `PartError` if it cannot be."""

    name: str
    read: Callable[[], Image]


def learn_shape(photos: Sequence[Photo], recipe: Recipe) -> tuple[Shape, Recipe]:
    """The shape of a sample of good parts, and the recipe with what was found filled in."""
    spread = np.unique(np.linspace(0, len(photos) - 1, _SURVEYED).round().astype(int))
    sample = [photos[i] for i in spread]
    bore_ratio = recipe.bore_ratio
    if bore_ratio is None:
        bore_ratio = usual_bore([pose for _, pose in _located(sample, None)])
    parts = _located(sample, bore_ratio)
    lobes = usual_lobes([pose for _, pose in parts])
    parts = [(image, pose) for image, pose in parts if pose.lobes == lobes]
    radius_px = float(np.median([pose.outer.radius for _, pose in parts]))
    smallest_px = recipe.smallest_defect_px or max(
        round(SMALLEST_DEFECT_PX * radius_px / PIXELS_PER_RADIUS, 1), 3.0
    )
    resolution = SMALLEST_DEFECT_PX * radius_px / smallest_px
    least, most = PIXELS_PER_RADIUS_RANGE
    if not least <= resolution <= most:
        raise DataError(
            f"the part is {2 * radius_px:.0f} px across, and its smallest defect {smallest_px:g} px. "
            f"A part must be {2 * least / SMALLEST_DEFECT_PX:.0f} to {2 * most / SMALLEST_DEFECT_PX:.0f} "
            "times its smallest defect: move the camera, or change smallest_defect_px in the recipe"
        )
    elements = recipe.elements or usual_elements(parts, bore_ratio)
    shape = survey(parts, bore_ratio=bore_ratio, elements=elements, pixels_per_radius=resolution)
    found = {"elements": elements, "bore_ratio": bore_ratio, "smallest_defect_px": smallest_px}
    return shape, recipe.model_copy(update=found)


def _located(photos: Sequence[Photo], bore_ratio: float | None) -> list[tuple[Image, Pose]]:
    parts, faults = [], []
    for photo in photos:
        try:
            image = eight_bit(photo.read())
            pose = locate(image, bore_ratio=bore_ratio, max_clipped=MOST_CLIPPED)
            check_shape(pose, pose.lobes, bore_ratio or 0)
            parts.append((image, pose))
        except PartError as error:
            faults.append(named(photo, error))
    require_enough(len(parts), faults)
    return parts


def named(photo: Photo, cause: object) -> str:
    """A cause, with the photo's name before it once."""
    return f"{photo.name}: {str(cause).removeprefix(f'{photo.name}: ')}"


def require_enough(usable: int, faults: Sequence[str]) -> None:
    """Refuse to teach from a handful of photos, or from a minority of them."""
    if usable < MIN_GOOD_PARTS or usable < len(faults):
        causes = "".join(f" {fault}." for fault in faults[:3])
        raise DataError(
            f"{usable} of {usable + len(faults)} photos of good parts can be used; teaching needs "
            f"at least {MIN_GOOD_PARTS}, and most of those given.{causes}"
        )


def prepare_all(
    photos: Sequence[Photo], shape: Shape, max_clipped: float, progress: Progress, label: str
) -> tuple[list[tuple[Photo, Prepared]], list[str]]:
    """The photos that show a part of this shape, and for each other one why it does not."""
    parts, faults = [], []
    for photo in progress(photos, total=len(photos), label=label):
        try:
            parts.append((photo, prepare(photo.read(), shape, max_clipped)))
        except PartError as error:
            faults.append(named(photo, error))
    return parts, faults


def usual_clipping(parts: Sequence[Prepared]) -> float:
    """How far a part may reach past the frame: not at all, unless several good ones do."""
    clipped = sorted(part.pose.clipped for part in parts)
    if clipped[-2] <= GRAZING:
        return GRAZING
    return round(min(1.25 * clipped[-1], MOST_CLIPPED), 3)
