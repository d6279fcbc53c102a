# SPDX-License-Identifier: GPL-2.0
"""Compares stock Linux with tlbhush, and writes JSON, a table and a plot."""

import argparse
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
import scenarios
from runner import TOP, Figures, RunFailed, Scenario, run

TIMES = {"accesses_per_s", "worst_stall_ms", "p99_ms", "asleep_ms", "policy.sleep_ns"}
TIMES |= {"user_s", "system_s", "idle_s"}


def arguments() -> tuple[argparse.Namespace, list[Scenario]]:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("names", nargs="*", type=str.lower, metavar="SCENARIO")
    parser.add_argument("--full", action="store_true", help="also vary one factor at a time")
    parser.add_argument("--list", action="store_true", help="name the scenarios, and stop")
    parser.add_argument("--repeat", type=int, default=3, help="runs of each side (3)")
    parser.add_argument(
        "--jobs", type=int, default=1, help="guests at once (1); more give no times"
    )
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
    if min(args.repeat, args.jobs) < 1:
        parser.error("--repeat and --jobs must be at least 1")
    if args.here and args.jobs > 1:
        parser.error("--here runs one load at a time")
    if args.here and os.geteuid():
        parser.error("--here needs root")
    names = args.names or (known if args.full or args.list else scenarios.DEFAULT_SET)
    return args, [known[name] for name in names]


def compare(s: Scenario, args: argparse.Namespace) -> report.Result:
    def side(policy: str | None, kernel: str | None) -> Figures:
        figures = run(s, policy, kernel)
        return {k: v for k, v in figures.items() if args.jobs == 1 or k not in TIMES}

    result: report.Result = {"target": s.target, "stock": [], "tlbhush": []}
    ours = None if args.here else "release"
    theirs = ours if args.here or s.baseline is not None else args.baseline
    for repeat in range(args.repeat):
        print(f"==> {s.name}, run {repeat + 1} of {args.repeat}", file=sys.stderr, flush=True)
        if args.baseline != "none":
            result["stock"].append(side(s.baseline, theirs))
        result["tlbhush"].append(side(s.policy, ours))
    return result


def main() -> None:
    args, chosen = arguments()
    if args.list:
        print("\n".join(f"{s.name:<28}{s.target}".rstrip() for s in chosen))
        return

    def attempt(s: Scenario) -> report.Result | RunFailed:
        """One lost guest should not cost the other scenarios' results."""
        try:
            return compare(s, args)
        except RunFailed as failure:
            return failure

    args.output.mkdir(parents=True, exist_ok=True)
    results: dict[str, report.Result] = {}
    document = {"guest": not args.here, "baseline": args.baseline, "scenarios": results}
    failures = []
    with ThreadPoolExecutor(args.jobs) as pool:
        for s, result in zip(chosen, pool.map(attempt, chosen), strict=True):
            if isinstance(result, RunFailed):
                failures.append(str(result))
                continue
            results[s.name] = result
            # After each scenario, so that an interrupted benchmark keeps what it has.
            (args.output / "results.json").write_text(json.dumps(document, indent=1))
    (args.output / "results.md").write_text(report.table(results))
    title = "On this machine" if args.here else "In a guest"
    if not args.no_plot:
        report.plot(results, title, args.output / "interrupts.svg")
    print(report.table(results))
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
