"""`inspection cell`."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path

from inspection.cli.arguments import positive_int
from inspection.cli.output import print_verdict
from inspection.cli.progress import bars


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = subparsers.add_parser(
        "cell",
        help="run the cell as a ROS 2 graph",
        description="Run the cell as a ROS 2 graph. Options override the configuration file.",
        epilog="Exit status: 0 every part got a verdict, 2 it could not run, 130 cut short.",
    )
    parser.add_argument("--config", type=Path, metavar="FILE", help="the cell's configuration")
    parser.add_argument(
        "--model", metavar="MODEL", help="a file from `inspection teach`; sim can do without"
    )
    parser.add_argument(
        "--source",
        metavar="sim|drivers|DIR",
        help="the simulator (default), a camera driver, or a folder of photos",
    )
    parser.add_argument("--parts", type=positive_int, metavar="N", help="end after N parts")
    parser.add_argument("--namespace", metavar="NAME", help="the ROS namespace of the cell")
    parser.add_argument("--overlays", metavar="DIR", help="save each photo with its defects marked")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each part")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print each verdict as it comes. Ctrl-C is the proper end of a run with no set length."""
    from inspection.cell.config import DRIVERS, SIM
    from inspection.ros.client import run_cell
    from inspection.workflows.cell import configure, prepare

    config = configure(
        args.config,
        model=args.model,
        source=args.source,
        parts=args.parts,
        namespace=args.namespace,
        overlays=args.overlays,
    )
    finished = run_cell(config, prepare(config, bars), partial(print_verdict, as_json=args.json))
    if not finished and (config.parts or config.source not in (SIM, DRIVERS)):
        raise KeyboardInterrupt
    return 0
