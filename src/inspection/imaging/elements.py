"""Count a part's repeated elements, and find where the first one starts."""

from __future__ import annotations

import cv2
import numpy as np

from inspection.domain.view import Floats, Image

MIN_ELEMENTS = 3  # once and twice per turn is what lighting and a tilted camera give
HARMONICS = 6
_FEW = 8


def fundamental(power: Floats, share: float = 0.3) -> int:
    """The count whose multiples hold `share` of a power spectrum round the part, or 0.

    A divisor of the strongest harmonic wins if its other multiples stand out too.
    """
    peak = MIN_ELEMENTS + int(power[MIN_ELEMENTS:].argmax())
    index = np.arange(len(power))
    count = peak
    for divisor in range(peak // 2, MIN_ELEMENTS - 1, -1):
        if count % divisor == 0:
            others = (index >= MIN_ELEMENTS) & (index % count != 0)
            gained = power[others & (index % divisor == 0)].sum()
            if gained > 0.04 * power[peak] and gained > 0.75 * power[others].sum():
                count = divisor
    return count if power[count::count].sum() > share * power[MIN_ELEMENTS:].sum() else 0


def spectrum(rings: Floats) -> Floats:
    """Fourier coefficients (rings, harmonics) of brightness round the part."""
    return np.fft.rfft(rings, axis=1) / rings.shape[1]


def count_elements(power: Floats) -> int:
    """The number of repeats in the face's power spectrum, summed over rings; 1 if none."""
    padded = np.pad(power, 12, mode="reflect")
    grain = np.median(np.lib.stride_tricks.sliding_window_view(padded, 25), axis=1)
    lines = np.where(power > 5 * grain, power - grain, 0)
    lines[:MIN_ELEMENTS] = 0
    if lines.sum() < 0.3 * power[MIN_ELEMENTS:].sum():
        return 1
    count = fundamental(lines, 0.75) or fundamental(_merge_sidebands(lines), 0.75) or 1
    if MIN_ELEMENTS <= count <= _FEW:
        # A few highlights are smooth; a few holes or balls have edges, and so overtones.
        at = np.arange(2, 7) * count
        clear = power[at] > 2 * np.maximum(power[at - 1], power[at + 1])
        return count if np.count_nonzero(clear & (lines[at] > 0.003 * lines.max())) >= 2 else 1
    return count


def _merge_sidebands(lines: Floats) -> Floats:
    """Light from one side turns the line at N into lines on both sides of it: gather them."""
    left, merged = lines.copy(), np.zeros_like(lines)
    while left.max() > 0.002 * lines.max():
        peak = int(left.argmax())
        for _ in range(2):
            near = np.arange(max(peak - 3, 0), min(peak + 4, len(left)))
            peak = round(float(near @ left[near] / left[near].sum()))
        merged[peak] += left[near].sum()
        left[near] = 0
    return merged


def signature(coefficients: Floats, elements: int) -> Floats:
    """How one element looks, (rings, HARMONICS) complex, whichever way the light falls.

    Turning the part by an angle `a` turns harmonic `k` of this by `k * elements * a`.
    """
    index = np.minimum(np.arange(1, HARMONICS + 1) * elements, coefficients.shape[1] - 1)
    own = coefficients[:, index]
    if elements > _FEW:
        # Under a side light the line at N can vanish. Its two sidebands together turn like 2N.
        pair = coefficients[:, elements - 1] * coefficients[:, elements + 1]
        own[:, 1] += pair / np.sqrt(np.abs(pair) + 1e-9)
    return own


def match_phase(found: Floats, taught: Floats) -> tuple[float, float]:
    """The turn, in elements, that lays signature `found` on `taught`, and their correlation."""
    steps = 512
    cross = np.append(0, (found * taught.conj()).sum(axis=0))
    fit = np.fft.irfft(cross, steps) * (steps / 2)
    best = int(fit.argmax())
    return best / steps, float(fit[best] / (np.linalg.norm(found) * np.linalg.norm(taught) + 1e-9))


def turned(found: Floats, phase: float) -> Floats:
    """Signature `found` as it looks from `phase` elements further round."""
    result: Floats = found * np.exp(2j * np.pi * phase * np.arange(1, HARMONICS + 1))
    return result


def fold(values: Floats, elements: int) -> Floats:
    """What a signal round the part would be if each element were the median element."""
    count = len(values)
    per_element = -(-count // elements)
    even = np.arange(elements * per_element) * (count / (elements * per_element))
    closed = np.append(values, values[0])
    stack = np.sort(np.interp(even, np.arange(count + 1), closed).reshape(elements, -1), axis=0)
    median = (stack[(elements - 1) // 2] + stack[elements // 2]) / 2
    phase = np.arange(count) * (elements * per_element / count) % per_element
    return np.interp(phase, np.arange(per_element + 1), np.append(median, median[0]))


def usual_look(pixels: Image, elements: int) -> Image:
    """A phase-aligned view in which each element is the median of itself and its neighbours."""
    step = pixels.shape[1] // elements
    before, after = (np.roll(pixels, shift, axis=1) for shift in (step, -step))
    return cv2.max(cv2.min(before, after), cv2.min(cv2.max(before, after), pixels))
