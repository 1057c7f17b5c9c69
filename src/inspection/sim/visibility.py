"""Makes a defect that shows in the photo, so that no label is wrong."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from inspection.domain.errors import DataError
from inspection.domain.view import Floats, Image
from inspection.sim.design import Blow, Product
from inspection.sim.surface import Surface

_CONTRAST = 24
"""Grey levels by which a pixel must change, in some channel, to count as showing the defect."""

_SHARE = 0.3
_AMPLE_AREA = 2000.0
_TRIES = 60


def visible_damage(
    product: Product,
    defect: str,
    sound: Surface,
    rng: np.random.Generator,
    look: Callable[[Surface], Image],
) -> tuple[Surface, Floats]:
    """A damaged window of the part, and 1 where it differs from the sound part, else 0.

    `look` gives the noiseless photo of a window. A defect that the light hides is made again,
    elsewhere and with more force. Its size is kept, or small defects would become rare.
    """
    size, force = rng.random(), rng.uniform(0.7, 1.4)
    for attempt in range(_TRIES):
        blow = Blow(rng, size, force * 1.12**attempt)
        patch = product.defects[defect](product, sound, blow)
        before = sound.copy(patch.grid)
        marked = _altered(before, patch)
        showing = marked & (cv2.absdiff(look(before), look(patch)).max(axis=-1) >= _CONTRAST)
        enough = min(_SHARE * marked.sum(), _AMPLE_AREA * sound.grid.px_per_unit**2)
        if showing.sum() >= max(enough, 4):
            return patch, marked.astype(np.float32)
    raise DataError(f"{defect} does not show under this design's light; choose another design")


def _altered(before: Surface, after: Surface) -> Image:
    reshaped = np.abs(after.height - before.height) > 0.3
    recoloured = np.abs(after.albedo - before.albedo).max(axis=0) > 0.02
    altered: Image = (reshaped | recoloured) & (after.cover > 0.5)
    altered |= np.abs(after.cover - before.cover) > 0.4
    return altered
