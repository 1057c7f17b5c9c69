"""What turns the camera's pixels into millimetres."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from inspection.domain.recipe import Section

_POWERS = {"_px": ("_mm", 1), "_px2": ("_mm2", 2)}


class Calibration(Section):
    """`pixel_size_mm` is the length on the part's face that one pixel covers."""

    version: Literal[1] = 1
    pixel_size_mm: float = Field(gt=0)

    def with_millimetres(self, sizes: Mapping[str, float]) -> dict[str, float]:
        """Lengths and areas in pixels, each preceded by the same in millimetres."""
        both = {}
        for key, value in sizes.items():
            for pixels, (millimetres, power) in _POWERS.items():
                if key.endswith(pixels):
                    both[key.removesuffix(pixels) + millimetres] = value * self.pixel_size_mm**power
            both[key] = value
        return both
