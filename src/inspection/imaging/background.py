"""Give every view the same background, so that no detector can learn from it."""

from __future__ import annotations

import cv2
import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.ellipse import Ellipse
from inspection.imaging.pixels import quantile, sample

_RAYS = 96
_WINDOW = 9


def background_round(image: Image, ring: Ellipse) -> tuple[Image, float]:
    """The background's colour along `ring`, (1, _RAYS, 3), and the size of its grain.

    A running median keeps burrs and debris out of it.
    """
    colours = sample(image, *ring.rays(_RAYS, np.ones(1))).reshape(1, _RAYS, 3)
    wrapped = cv2.copyMakeBorder(colours, 0, 0, _WINDOW, _WINDOW, cv2.BORDER_WRAP)
    smooth = cv2.medianBlur(wrapped, _WINDOW)[:, _WINDOW:-_WINDOW]
    return smooth, quantile(cv2.absdiff(wrapped[:, 1:], wrapped[:, :-1]), 0.5)


def replace_background(
    pixels: Image, share: Floats, found: tuple[Image, float], start_rad: float, taught: Floats
) -> None:
    """Swap the `found` background for the `taught` colour, in place.

    `share` (rows, columns) is how much of each pixel is background on a good part. What stands
    out from the background's grain stays, so that a burr is still seen.
    """
    rows = np.flatnonzero(share.any(axis=1))
    if not len(rows):
        return
    band = slice(rows[0], rows[-1] + 1)
    colours, grain = found
    columns = pixels.shape[1]
    at = (start_rad / (2 * np.pi) + (np.arange(columns) + 0.5) / columns) % 1 * _RAYS
    at32 = at.astype(np.float32)[None]
    behind = cv2.remap(
        colours.astype(np.float32), at32, 0 * at32, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    seen, weight = pixels[band].astype(np.float32), share[band, :, None]
    plain = behind + np.clip(seen - behind, -2 * grain, 2 * grain) * (weight == 1)
    seen += weight * (taught.astype(np.float32) - plain)
    pixels[band] = np.clip(seen + 0.5, 0, 255)
