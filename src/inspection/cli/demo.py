"""`inspection demo`."""

from __future__ import annotations

import argparse
import tempfile
import time
from collections import Counter
from typing import TYPE_CHECKING

from inspection.cli.arguments import positive_int
from inspection.cli.output import one_line
from inspection.cli.progress import bars

if TYPE_CHECKING:
    from inspection.domain.verdict import Verdict


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = subparsers.add_parser(
        "demo",
        help="teach on simulated washers and run the cell on more",
        description="Teach on simulated washers, then run the ROS 2 graph on good and bad ones.",
    )
    parser.add_argument("--parts", type=positive_int, default=12, metavar="N", help="default 12")
    parser.add_argument("--overlays", metavar="DIR", help="default: a new folder in the workspace")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print each verdict beside what the simulator put there."""
    from inspection.ros.client import run_cell
    from inspection.storage.workspace import folder
    from inspection.workflows.cell import configure, prepare
    from inspection.workflows.demo import true_defect

    config = configure(None, parts=args.parts, overlays=args.overlays)
    model = prepare(config, bars)
    if not config.overlays:
        name = tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=folder("overlays"))
        config = config.model_copy(update={"overlays": name})
    shown: Counter[bool] = Counter()
    accepted: Counter[bool] = Counter()

    def show(verdict: Verdict) -> None:
        defect = true_defect(config.simulator, shown.total() + 1)
        shown[not defect] += 1
        accepted[not defect] += verdict.accepted
        score = "-" if verdict.score is None else f"{verdict.score:.2f}"
        _row(verdict.part, defect or "good", verdict.verdict, score, verdict.reason)

    print(f"Inspecting {args.parts} simulated washers on a ROS 2 graph.\n")
    _row("part", "simulated truth", "verdict", "score", "reason")
    if not run_cell(config, model, show, log_level="warn"):
        raise KeyboardInterrupt
    print(
        f"\nOf these simulated parts, the cell accepted {accepted[True]} of {shown[True]} good "
        f"and {accepted[False]} of {shown[False]} defective.\nOverlays are in {config.overlays}"
    )
    return 0


def _row(part: str, truth: str, verdict: str, score: str, reason: str) -> None:
    print(one_line(f"{part:<10}  {truth:<16}  {verdict:<7}  {score:>6}  {reason}"), flush=True)
