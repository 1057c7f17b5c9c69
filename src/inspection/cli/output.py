"""How a verdict is printed."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inspection.domain.verdict import Verdict


def one_line(text: str) -> str:
    """Escape control characters, so that a file's name cannot forge a line or drive a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def print_json(record: object) -> None:
    """One line of strict JSON on standard output, at once. NaN and infinity become null."""
    finite = json.loads(json.dumps(record, default=float), parse_constant=lambda _: None)
    print(json.dumps(finite), flush=True)


def print_verdict(verdict: Verdict, *, as_json: bool) -> None:
    """One line on standard output: the verdict, its score, the part and the reason."""
    if as_json:
        print_json(verdict.to_dict())
        return
    score = "-" if verdict.score is None else f"{verdict.score:.2f}"
    reason = verdict.reason.removeprefix(f"{verdict.part}: ")
    print(one_line(f"{verdict.verdict:<6} {score:>6}  {verdict.part}  {reason}"), flush=True)
