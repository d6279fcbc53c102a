# SPDX-License-Identifier: GPL-2.0
"""Runs a tiered-memory load with the policy off and then on, in a fresh guest each time."""

import sys

from runner import Figures, run
from scenarios import Catalogue


def row(label: str, off: float, on: float, change: bool = True) -> str:
    percent = f"{(on - off) / off:+.1%}" if change and off else ""
    return f"{label:<32}{off:>12,.0f}{on:>12,.0f}{percent:>10}".rstrip()


def table(off: Figures, on: Figures) -> str:
    causes = [name for name in off | on if name.startswith("cause.")]
    causes.sort(key=lambda name: -off.get(name, 0))
    return "\n".join(
        [
            f"{'':<32}{'policy off':>12}{'policy on':>12}{'change':>10}",
            row("shootdown interrupts", off["probed"], on["probed"]),
            *(row(f"  {c.removeprefix('cause.')}", off.get(c, 0), on.get(c, 0)) for c in causes),
            row("pages demoted", off["demoted"], on["demoted"]),
            row("pages promoted", off["promoted"], on["promoted"]),
            row("accesses per second (guest)", off["accesses_per_s"], on["accesses_per_s"]),
        ]
    )


def main() -> None:
    demo, sides = Catalogue().demo(), []
    for name, policy in ("off", None), ("on", ""):
        print(f"==> policy {name}: {demo.load}", file=sys.stderr, flush=True)
        sides.append(run(demo, policy, "release"))
    print(table(*sides))
    print("\nThe load checked its data. Guest speed varies from run to run: read the counts.")


if __name__ == "__main__":
    main()
