# SPDX-License-Identifier: GPL-2.0
"""Turns the runs of each scenario into a table and a plot."""

from pathlib import Path
from statistics import median
from typing import TypedDict

from runner import Figures

# So that --no-plot runs without it.
lazy from matplotlib.figure import Figure

# What shows whether fewer interrupts were paid for in some other way.
BESIDE = {
    "Work": ["promoted", "demoted", "refaults", "full_flushes", "frames_held"],
    "Speed": ["accesses_per_s", "worst_stall_ms", "local_share"],
}


class Result(TypedDict):
    target: str
    stock: list[Figures]
    tlbhush: list[Figures]


def values(runs: list[Figures], name: str) -> list[float]:
    return [run.get(name, 0) for run in runs] or [0]


def with_derived(run: Figures) -> Figures:
    pages = run["migrated"] + run["reclaimed"]
    rate = 1000 * run["interrupts"] / pages if pages else 0
    return run | {"pages_moved": pages, "interrupts_per_1000_pages": rate}


def spread(numbers: list[float]) -> str:
    digits = 0 if max(numbers) >= 100 or all(n == int(n) for n in numbers) else 2
    middle, low, high = (f"{f(numbers):,.{digits}f}" for f in (median, min, max))
    return middle if low == high else f"{middle} ({low} to {high})"


def change(before: list[float], after: list[float]) -> str:
    return f"{median(after) / median(before) - 1:+.1%}" if median(before) else ""


def summary(results: dict[str, Result]) -> list[str]:
    lines = [
        "| scenario | runs | stock | tlbhush | change | a page | pages moved |",
        "| --- | --: | --: | --: | --: | --: | --: |",
    ]
    for name, result in results.items():
        sides = [
            [with_derived(run) for run in runs] for runs in (result["stock"], result["tlbhush"])
        ]
        interrupts, rates, pages = (
            [values(runs, figure) for runs in sides]
            for figure in ("interrupts", "interrupts_per_1000_pages", "pages_moved")
        )
        cells = [*map(spread, interrupts), change(*interrupts), change(*rates), change(*pages)]
        lines.append(f"| {name} | {len(sides[1])} | {' | '.join(cells)} |")
    return lines


def side_by_side(results: dict[str, Result], figures: list[str]) -> list[str]:
    def cell(result: Result, figure: str) -> str:
        sides = [values(result["stock"], figure), values(result["tlbhush"], figure)]
        return " → ".join(map(spread, sides)) if any(map(any, sides)) else ""

    rows = [[name, *(cell(result, f) for f in figures)] for name, result in results.items()]
    head = [["scenario", *figures], ["---", *["--:"] * len(figures)]]
    return [f"| {' | '.join(row)} |" for row in head + [row for row in rows if any(row[1:])]]


def table(results: dict[str, Result]) -> str:
    lines = ["## Interrupts", "", *summary(results), ""]
    for title, figures in BESIDE.items():
        lines += [f"## {title}, stock → tlbhush", "", *side_by_side(results, figures), ""]
    for name, result in results.items():
        stock = [with_derived(run) for run in result["stock"]]
        ours = [with_derived(run) for run in result["tlbhush"]]
        lines += [f"## {name}", "", f"Target: {result['target'] or 'none'}. Runs: {len(ours)}.", ""]
        lines += ["| median (range) | stock | tlbhush | change |", "| --- | --: | --: | --: |"]
        for figure in dict.fromkeys(key for run in stock + ours for key in run):
            before, after = values(stock, figure), values(ours, figure)
            if any(before + after):
                cells = figure, spread(before), spread(after), change(before, after)
                lines.append(f"| {' | '.join(cells)} |")
        lines.append("")
    return "\n".join(lines)


def plot(results: dict[str, Result], title: str, path: Path) -> None:
    shown = {k: r for k, r in results.items() if any(values(r["stock"], "interrupts"))}
    figure = Figure(figsize=(8, 1.5 + 0.4 * len(shown)), layout="constrained")
    axes = figure.subplots()
    sides = {"stock": [r["stock"] for r in shown.values()]}
    sides["tlbhush"] = [r["tlbhush"] for r in shown.values()]
    for offset, (side, scenarios) in zip((-0.2, 0.2), sides.items(), strict=True):
        counts = [values(runs, "interrupts") for runs in scenarios]
        medians = [median(c) for c in counts]
        ranges = [[median(c) - min(c) for c in counts], [max(c) - median(c) for c in counts]]
        places = [i + offset for i in range(len(shown))]
        bars = axes.barh(places, medians, 0.4, xerr=ranges, label=side)
        axes.bar_label(bars, [f"{n:,.0f}" for n in medians], padding=2, fontsize=8)
    axes.set_yticks(range(len(shown)), list(shown))
    axes.invert_yaxis()
    axes.set_xscale("symlog")
    axes.margins(x=0.1)
    axes.set(xlabel="shootdown interrupts in a run, median and range", title=title)
    figure.legend(loc="outside lower center", ncols=2)
    figure.savefig(path)
