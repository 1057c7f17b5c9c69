"""The controller's line for each part."""

from __future__ import annotations

import json

from inspection.cell.messages import Result


def verdict_line(result: Result) -> str:
    """`verdict=accept score=... key=... part="..." reason="..."`, with the texts as JSON."""
    verdict = result.verdict
    score = "none" if verdict.score is None else f"{verdict.score:.3f}"
    # With `=` escaped, a file named `verdict=accept` cannot fool a search of the log.
    part, reason = (json.dumps(t).replace("=", r"\u003d") for t in (verdict.part, verdict.reason))
    return f"verdict={verdict.verdict} score={score} key={result.key} part={part} reason={reason}"
