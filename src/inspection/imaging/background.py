"""Give every view the same background, so that no detector can learn from it."""

from __future__ import annotations

import cv2
import numpy as np

from inspection.domain.view import Floats, Image
from inspection.imaging.pixels import quantile

_SECTORS, _WINDOW = 48, 11
_CLEAR_ROWS = 1.5
"""From this far out, none of the part's blur is left in a row."""


def replace_background(pixels: Image, depth: Floats, taught: Floats) -> None:
    """Swap the background beyond one edge of a view for the `taught` colour, in place.

    `depth` (rows, 1 or columns) is how many rows each pixel lies beyond a good part's edge. What
    stands out from the background's grain over less than about 40° stays, so a burr is still seen.
    """
    rows = np.flatnonzero(depth.max(axis=1) > -0.5)
    if not len(rows):
        return
    band = slice(rows[0], rows[-1] + 1)
    least = depth[band].min(axis=1)
    clear = np.flatnonzero(least >= min(_CLEAR_ROWS, least.max()))
    smooth, grain = _along_rows(pixels[band][clear])
    behind = smooth[np.clip(np.arange(len(least)), clear[0], clear[-1]) - clear[0]]
    seen, share = pixels[band].astype(np.float32), np.clip(depth[band, :, None] + 0.5, 0, 1)
    plain = behind + np.clip(seen - behind, -2 * grain, 2 * grain) * (share == 1)
    seen += share * (taught.astype(np.float32) - plain)
    pixels[band] = np.clip(seen + 0.5, 0, 255)


def _along_rows(rows: Image) -> tuple[Floats, float]:
    """The running median along each row of background, and the size of its grain."""
    count, columns = rows.shape[:2]
    sectors = cv2.resize(rows, (_SECTORS, count), interpolation=cv2.INTER_LINEAR)
    # One sector more on each side, so that the seam is smooth.
    near = (np.arange(-1, _SECTORS + 1)[:, None] + np.arange(_WINDOW) - _WINDOW // 2) % _SECTORS
    windows = np.ascontiguousarray(sectors[:, near].swapaxes(2, 3), np.int16)
    medians = np.sort(windows)[..., _WINDOW // 2].astype(np.float32)
    margin = round(columns / _SECTORS)
    smooth = cv2.resize(medians, (columns + 2 * margin, count))[:, margin:-margin]
    return smooth, quantile(cv2.absdiff(rows[:, :-4:4], rows[:, 4::4]), 0.5)
