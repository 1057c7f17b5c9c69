"""Which raw frame shows a cycle's part."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from inspection.cell.config import CameraConfig
from inspection.cell.messages import Window
from inspection.domain.view import Image

# A frame cannot be taken after it arrived. This much is forgiven between synchronised clocks.
CLOCK_SKEW_NS = 5_000_000

_CLOCK = "if the camera's clock is not this computer's, set camera.stamps to untrusted"
EARLY = f"was taken before the part was in place; {_CLOCK}"
LATE = "was taken after the window closed"
FUTURE = f"is stamped in the future; {_CLOCK}"
REPEAT = "repeats the last part's frame"
IDENTICAL = (
    "has the very pixels of the last part's frame; "
    "if the camera is not frozen, set camera.identical_frames to allow"
)


@dataclass(frozen=True)
class Frame:
    """A raw frame with the camera's own stamp, and the system time at which it arrived."""

    stamp_ns: int
    arrived_ns: int
    image: Image


def refusal(frame: Frame, window: Window, last: Frame | None, camera: CameraConfig) -> str:
    """Why `frame` does not count in `window`; empty if it does. `last` is the last that counted."""
    trusted = camera.stamps == "trusted"
    taken_ns = min(frame.stamp_ns, frame.arrived_ns) if trusted else frame.arrived_ns
    if trusted and frame.stamp_ns > frame.arrived_ns + CLOCK_SKEW_NS:
        return FUTURE
    # Some drivers leave every stamp at zero, which then tells nothing.
    if last and frame.stamp_ns and frame.stamp_ns == last.stamp_ns:
        return REPEAT
    if taken_ns < window.opens_ns:
        return EARLY if trusted else "arrived before the trigger"
    if taken_ns > window.closes_ns:
        return LATE
    if last and camera.identical_frames == "refuse" and np.array_equal(frame.image, last.image):
        return IDENTICAL
    return ""
