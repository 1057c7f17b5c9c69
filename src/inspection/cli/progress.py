"""Progress bars for the command line."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")


def bars(iterable: Iterable[T], *, total: int | None = None, label: str = "") -> Iterable[T]:
    """A `Progress` that draws on standard error, where that is a terminal."""
    from tqdm import tqdm

    return tqdm(iterable, total=total, desc=label, unit="", leave=False, disable=None)
