"""Count a part's repeated elements, and find where the first one starts."""

from __future__ import annotations

import numpy as np

from inspection.domain.view import Floats

MIN_ELEMENTS = 3  # once and twice per turn is what lighting and a tilted camera give


def fundamental(power: Floats) -> int:
    """The count whose multiples hold most of a power spectrum round the part, or 0.

    A divisor of the strongest harmonic wins if its other multiples stand out too.
    """
    peak = MIN_ELEMENTS + int(power[MIN_ELEMENTS:].argmax())
    index = np.arange(len(power))
    if power[peak::peak].sum() < 0.3 * power[MIN_ELEMENTS:].sum():
        return 0
    count = peak
    for divisor in range(peak // 2, MIN_ELEMENTS - 1, -1):
        if count % divisor == 0:
            others = (index >= MIN_ELEMENTS) & (index % count != 0)
            gained = power[others & (index % divisor == 0)].sum()
            if gained > 0.04 * power[peak] and gained > 0.75 * power[others].sum():
                count = divisor
    return count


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
