"""The one join: pieces with equal keys, in bounded memory, by a deadline."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Piece = TypeVar("Piece")


@dataclass(frozen=True)
class Joined(Generic[Piece]):
    """What came for one key. `missing` names what had not come by the deadline."""

    key: int
    pieces: dict[str, Piece]
    missing: tuple[str, ...]


@dataclass
class _Entry(Generic[Piece]):
    deadline_s: float
    pieces: dict[str, Piece] = field(default_factory=dict)
    names: tuple[str, ...] | None = None


class Collector(Generic[Piece]):
    """Hands out each key at most once. Pieces may come before `expect` says which are needed.

    Of two pieces with one key and name, the first stands. When full, the key that was first heard
    of longest ago is dropped, so that a stray key far in the future cannot block real ones.
    """

    def __init__(self, patience_s: float, *, most_keys: int = 8, most_pieces: int = 64) -> None:
        self._patience_s = patience_s
        self._most_keys = most_keys
        self._most_pieces = most_pieces
        self._open: dict[int, _Entry[Piece]] = {}
        self._closed: dict[int, None] = {}

    def __len__(self) -> int:
        return len(self._open)

    def add(self, key: int, name: str, piece: Piece, now_s: float) -> None:
        """Keep a piece, unless its key is closed or overdue."""
        entry = self._entry(key, now_s)
        if entry and now_s < entry.deadline_s and len(entry.pieces) < self._most_pieces:
            entry.pieces.setdefault(name, piece)

    def expect(self, key: int, names: Collection[str], now_s: float) -> None:
        """Say which pieces make `key` whole. A later call can only narrow the list."""
        if entry := self._entry(key, now_s):
            known = names if entry.names is None else entry.names
            entry.names = tuple(name for name in known if name in names)

    def take(self, now_s: float) -> list[Joined[Piece]]:
        """Close the keys that are whole or overdue, and return those that were expected."""
        joined = []
        for key, entry in sorted(self._open.items()):
            missing = tuple(name for name in entry.names or () if name not in entry.pieces)
            if now_s >= entry.deadline_s or (entry.names is not None and not missing):
                self._close(key)
                if entry.names is not None:
                    joined.append(Joined(key, entry.pieces, missing))
        return joined

    def _entry(self, key: int, now_s: float) -> _Entry[Piece] | None:
        if key in self._closed:
            return None
        if key not in self._open:
            if len(self._open) >= self._most_keys:
                self._close(next(iter(self._open)))
            self._open[key] = _Entry(now_s + self._patience_s)
        return self._open[key]

    def _close(self, key: int) -> None:
        del self._open[key]
        self._closed[key] = None
        if len(self._closed) > 128 * self._most_keys:
            del self._closed[next(iter(self._closed))]
