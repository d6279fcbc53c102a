# SPDX-License-Identifier: GPL-2.0
"""Compares stock Linux with tlbhush, and writes JSON, a table and a plot."""

import argparse
import json
import os
import sys
from pathlib import Path

import report
import scenarios
from runner import TOP, Scenario, run


def arguments() -> tuple[argparse.Namespace, list[Scenario]]:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", type=str.lower, metavar="SCENARIO")
    parser.add_argument("--full", action="store_true", help="also vary one factor at a time")
    parser.add_argument("--list", action="store_true", help="name the scenarios, and stop")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each side (3)")
    parser.add_argument("--tiny", action="store_true", help="run too briefly to mean anything")
    parser.add_argument("--here", action="store_true", help="run on this machine, as root")
    parser.add_argument(
        "--baseline",
        choices=["stock", "release", "none"],
        default="stock",
        help="the kernel that runs without the module (stock); none runs tlbhush alone",
    )
    parser.add_argument("--no-plot", action="store_true", help="do without matplotlib")
    parser.add_argument("--output", type=Path, default=TOP / "build/bench", metavar="FOLDER")
    args = parser.parse_args()

    known = scenarios.Catalogue(args.tiny).all()
    if unknown := [name for name in args.names if name not in known]:
        parser.error(f"no such scenario: {', '.join(unknown)}; --list names them")
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")
    if args.here and os.geteuid():
        parser.error("--here needs root")
    names = args.names or (known if args.full or args.list else scenarios.DEFAULT_SET)
    return args, [known[name] for name in names]


def main() -> None:
    args, chosen = arguments()
    if args.list:
        print("\n".join(f"{s.name:<28}{s.target}".rstrip() for s in chosen))
        return
    args.output.mkdir(parents=True, exist_ok=True)
    results: dict[str, report.Result] = {}
    for s in chosen:
        result = results[s.name] = {"target": s.target, "stock": [], "tlbhush": []}
        ours = None if args.here else "release"
        theirs = ours if args.here or s.baseline is not None else args.baseline
        for repeat in range(args.repeat):
            print(f"==> {s.name}, run {repeat + 1} of {args.repeat}", file=sys.stderr, flush=True)
            if args.baseline != "none":
                result["stock"].append(run(s, s.baseline, theirs))
            result["tlbhush"].append(run(s, s.policy, ours))
        # After each scenario, so that an interrupted benchmark keeps what it has.
        document = {"guest": not args.here, "baseline": args.baseline, "scenarios": results}
        (args.output / "results.json").write_text(json.dumps(document, indent=1))
    (args.output / "results.md").write_text(report.table(results))
    title = "On this machine" if args.here else "In a guest"
    if not args.no_plot:
        report.plot(results, title, args.output / "interrupts.svg")
    print(report.table(results))


if __name__ == "__main__":
    main()
