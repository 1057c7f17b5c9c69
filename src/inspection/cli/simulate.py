"""`inspection simulate`: write a data folder of simulated parts."""

from __future__ import annotations

import argparse
from pathlib import Path


def add_parser(subparsers: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    """Add the subcommand."""
    parser = subparsers.add_parser(
        "simulate",
        help="render photos of good and defective parts",
        description="Render simulated photos into good/ and a folder per defect, with masks in "
        "ground_truth/. Folders of one design and different seeds share no part.",
    )
    add = parser.add_argument
    add("kind", metavar="KIND", help="washer, gear, bearing, nut or cap")
    add("--out", metavar="DIR", type=Path, required=True, help="the folder to write")
    add("--good", metavar="N", type=int, required=True, help="how many good parts")
    add("--defective", metavar="N", type=int, required=True, help="how many defective parts")
    add("--seed", metavar="S", type=int, default=0, help="picks the parts and shots (default 0)")
    add("--design", metavar="D", type=int, default=0, help="picks the product and rig (default 0)")
    add("--elements", metavar="N", type=int, help="another count of teeth, balls or lobes")
    add("--size", metavar="PX", type=int, default=1000, help="the frame's side (default 1000)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Write the folder and say what is in it."""
    from inspection.cli.progress import bars
    from inspection.workflows.simulate import simulate_folder

    counts = simulate_folder(
        args.kind,
        args.out,
        good=args.good,
        defective=args.defective,
        seed=args.seed,
        design=args.design,
        elements=args.elements,
        size_px=args.size,
        progress=bars,
    )
    listed = ", ".join(f"{count} {name}" for name, count in counts.items())
    print(f"Wrote simulated {args.kind} photos to {args.out}: {listed}")
    return 0
