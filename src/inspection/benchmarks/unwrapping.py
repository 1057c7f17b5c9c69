"""The row that times locating and unwrapping a part in a 5 MP photo."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from inspection.benchmarks.bench import Bench
from inspection.benchmarks.measure import Result, interleaved_medians, peak_mb
from inspection.domain.errors import InspectionError
from inspection.domain.view import Image, View
from inspection.imaging.alignment import align
from inspection.imaging.locate import locate
from inspection.imaging.survey import survey
from inspection.imaging.unwrap import unwrap
from inspection.storage.photos import read_photo

WIDTH_PX, HEIGHT_PX = 2448, 2048


def locate_and_unwrap(bench: Bench, data: str) -> Result:
    """We are told the bore's share, as a model knows it; the baseline both radii, to a tenth."""
    image = _at_5_mp(read_photo(min(bench.good_parts(data).iterdir())))
    pose = locate(image)
    if pose.bore is None:
        raise InspectionError(f"the baseline needs a part with a bore, and {data} shows none")
    shape = survey([(image, pose)], bore_ratio=pose.bore_ratio, elements=1)

    def unwrapped(image: Image) -> View:
        found = locate(image, bore_ratio=shape.bore_ratio)
        return unwrap(image, found, shape, align(image, found, shape)[0])

    unwrapped(image)
    ours_mb = peak_mb()
    textbook = partial(_textbook, radii_px=(pose.bore.radius, pose.outer.radius))
    images = [image] * bench.count(5, 1)
    ours, baseline = interleaved_medians([unwrapped, textbook], images, bench.count(10, 1))
    return Result(ours, baseline, ours_mb)


def _at_5_mp(image: Image) -> Image:
    scale = min(WIDTH_PX / image.shape[1], HEIGHT_PX / image.shape[0])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    rows, columns = HEIGHT_PX - image.shape[0], WIDTH_PX - image.shape[1]
    top, left = rows // 2, columns // 2
    return cv2.copyMakeBorder(image, top, rows - top, left, columns - left, cv2.BORDER_REPLICATE)


def _textbook(image: Image, radii_px: tuple[float, float]) -> Image:
    """Otsu's threshold, a Hough search for each circle and `warpPolar`, all at full size."""
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    _, mask = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    inner, outer = (_hough(mask, radius) for radius in radii_px)
    x, y = (inner[:2] + outer[:2]) / 2
    size = (round(outer[2]), round(2 * np.pi * outer[2]))
    polar = cv2.warpPolar(image, size, (x, y), outer[2], cv2.WARP_POLAR_LINEAR | cv2.INTER_LINEAR)
    return polar[:, round(inner[2]) :]


def _hough(mask: Image, radius_px: float) -> Image:
    """The strongest circle: x, y and radius."""
    circles = cv2.HoughCircles(
        mask,
        cv2.HOUGH_GRADIENT,
        dp=2,
        minDist=WIDTH_PX,
        param2=30,
        minRadius=round(0.9 * radius_px),
        maxRadius=round(1.1 * radius_px),
    )
    if circles is None:
        raise InspectionError("the baseline's Hough search found no circle")
    return np.array(circles.ravel()[:3], float)
