"""`inspection benchmark`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping

from inspection.cli.output import one_line, print_json

_COLUMNS = ("name", "ours_s", "baseline_s", "peak_mb")
_LINE = "{:<18}{:>10}{:>12}{:>9}  {}"


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = subparsers.add_parser(
        "benchmark",
        help="time the product beside its baselines",
        description="Time the product beside its baselines, on the data sets in $INSPECTION_DATA "
        "or else on simulated parts.",
    )
    parser.add_argument("names", metavar="NAME", nargs="*", help="rows to run (see --list)")
    parser.add_argument("--list", action="store_true", help="say what each row measures")
    parser.add_argument(
        "--quick", action="store_true", help="use a few photos, only to see that the rows run"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object for each row")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Print each row as it is measured. The status is 2 if one could not run."""
    from inspection.benchmarks.rows import ROWS, choose, run_rows

    names = choose(args.names)
    if args.list:
        for name, row in ROWS.items():
            print(f"{name:<19}{row.about}{' (only if named)' if row.opt_in else ''}")
        return 0
    if not args.json:
        print(_LINE.format(*_COLUMNS, "details"), flush=True)
    failed = simulated = False
    for record in run_rows(names, quick=args.quick):
        failed |= "error" in record
        simulated |= record["data"] == "simulated"
        if args.json:
            print_json(record)
        else:
            print(one_line(_line(record)), flush=True)
    if simulated:
        print("Parts were simulated; set INSPECTION_DATA to use photos.", file=sys.stderr)
    if args.quick:
        print("With --quick, these figures mean nothing.", file=sys.stderr)
    return 2 if failed else 0


def _line(record: Mapping[str, object]) -> str:
    cells = {key: _cell(value) for key, value in record.items()}
    details = " ".join(f"{key}={cell}" for key, cell in cells.items() if key not in _COLUMNS)
    return _LINE.format(*(cells[key] for key in _COLUMNS), details)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "-" if value is None else str(value)
