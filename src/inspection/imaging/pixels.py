"""Bring any photo to 8-bit colour, and sample it."""

from __future__ import annotations

import cv2
import numpy as np

from inspection.domain.errors import PartError
from inspection.domain.view import Floats, Image

MIN_SIDE_PX = 32
MAX_SIDE_PX = 32_000  # cv2.remap addresses pixels with 16 bits


def eight_bit(image: Image) -> Image:
    """uint8 grey (rows, columns) or BGR (rows, columns, 3), from what OpenCV reads."""
    if not isinstance(image, np.ndarray) or image.dtype not in (np.uint8, np.uint16):
        found = getattr(image, "dtype", type(image).__name__)
        raise PartError(f"the photo must be an array of uint8 or uint16, not {found}")
    if image.ndim != 2 and (image.ndim != 3 or image.shape[2] not in (1, 3, 4)):
        raise PartError(f"the photo must be grey, BGR or BGRA, not of shape {image.shape}")
    if not MIN_SIDE_PX <= min(image.shape[:2]) <= max(image.shape[:2]) <= MAX_SIDE_PX:
        raise PartError(f"each side of the photo must be {MIN_SIDE_PX} to {MAX_SIDE_PX} px")
    if image.ndim == 3 and image.shape[2] != 3:
        image = image[..., 0] if image.shape[2] == 1 else image[..., :3]
    image = np.ascontiguousarray(image)
    if image.dtype == np.uint16:
        # Machine-vision cameras save 12 bits in the low end of 16; true 16-bit data below
        # 4096 would be a black photo.
        image = cv2.convertScaleAbs(image, alpha=255 / (4095 if image.max() <= 4095 else 65535))
    return image


def colour(image: Image) -> Image:
    """Three channels, from one or three."""
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def reduce(image: Image, factor: float) -> Image:
    """A colour copy `factor` times smaller, at a cost that does not grow with the photo."""
    size = (round(image.shape[1] / factor) or 1, round(image.shape[0] / factor) or 1)
    # In a large photo, neighbouring pixels add little, and reading them is most of the cost.
    way = cv2.INTER_NEAREST if factor > 6 else cv2.INTER_LINEAR
    double = cv2.resize(image, (2 * size[0], 2 * size[1]), interpolation=way)
    return colour(cv2.resize(double, size, interpolation=cv2.INTER_AREA))


def sample(image: Image, x: Floats, y: Floats) -> Image:
    """Colours at the sub-pixel positions in two 2D arrays; the frame's edge extends outwards."""
    x32, y32 = x.astype(np.float32, copy=False), y.astype(np.float32, copy=False)
    return colour(cv2.remap(image, x32, y32, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def inside(image: Image, x: Floats, y: Floats) -> Image:
    """Which positions lie in the frame."""
    return (x >= -0.5) & (y >= -0.5) & (x <= image.shape[1] - 0.5) & (y <= image.shape[0] - 0.5)


def quantile(values: Floats, share: float) -> float:
    """The value that `share` of `values` lie under, or 0 of none. Far quicker than NumPy's."""
    rank = int(share * values.size)
    return float(np.partition(values, rank, axis=None)[rank]) if values.size else 0.0


def strongest_channel(values: Image) -> Image:
    """The largest magnitude over the three channels."""
    blue, green, red = cv2.split(np.abs(values))
    return cv2.max(cv2.max(blue, green), red)
