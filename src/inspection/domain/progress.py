"""How long work tells its caller how far it has come."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    """Yields what it is given, and may show how much of `total` has passed."""

    def __call__(self, iterable: Iterable[T], *, total: int | None, label: str) -> Iterable[T]: ...


def silent(iterable: Iterable[T], *, total: int | None = None, label: str = "") -> Iterable[T]:
    """The `Progress` that shows nothing."""
    return iterable
