"""The first step for every photo, in teaching and in judging: views, traits and dimensions."""

from __future__ import annotations

from dataclasses import dataclass

from inspection.domain.errors import PartError
from inspection.domain.shape import Shape
from inspection.domain.view import POLAR, Image, View
from inspection.imaging.gauges import dimensions
from inspection.imaging.locate import Pose, locate
from inspection.imaging.pixels import eight_bit
from inspection.imaging.traits import traits_of
from inspection.imaging.unwrap import align, unwrap


@dataclass(frozen=True)
class Prepared:
    """What one photo yields before any detector runs."""

    pose: Pose
    views: dict[str, View]
    traits: dict[str, float]
    measurements: dict[str, float]


def prepare(image: Image, shape: Shape, max_clipped: float) -> Prepared:
    """Raises `PartError` unless the photo shows one whole part of this shape."""
    image = eight_bit(image)
    pose = locate(image, bore_ratio=shape.bore_ratio, max_clipped=max_clipped)
    check_shape(pose, shape.lobes, shape.bore_ratio)
    geometry, match = align(image, pose, shape)
    view = unwrap(image, pose, shape, geometry)
    traits = traits_of(image, pose, shape, view, match)
    return Prepared(pose, {POLAR: view}, traits, dimensions(pose, shape))


def check_shape(pose: Pose, lobes: int, bore_ratio: float) -> None:
    """Raises `PartError` if the part has another outline, or lacks its bore."""
    if pose.lobes != lobes:
        found, taught = (
            f"has {n} teeth or lobes" if n else "is smooth" for n in (pose.lobes, lobes)
        )
        raise PartError(
            f"wrong or badly damaged part: its outline {found}, and the taught one {taught}"
        )
    if bore_ratio and pose.bore is None:
        raise PartError("wrong or badly damaged part: it has no round bore of the taught size")
