# SPDX-License-Identifier: GPL-2.0
"""Runs one side of one scenario, in a fresh guest or here, and reads its counts."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
type Figures = dict[str, float]
# The causes of migration, reclaim and scanning that the scenarios have.
PAGING = {"compaction", "move_pages", "numa_hint", "demotion", "deferred", "reclaim", "numa_scan"}
# QEMU's fault, not the kernel's: see docs/safety.md.
STALE_INT3 = b"Oops: int3"


class RunFailed(SystemExit):
    pass


@dataclass(frozen=True)
class Scenario:
    name: str
    load: str
    """A shell script. Each line that it prints is a JSON object of figures."""
    target: str = ""
    guest: str = "--topology tiered"
    settings: dict[str, str] = field(default_factory=dict)
    prepare: str = ""
    clean: str = ""
    policy: str | None = ""
    """Module parameters. None: no module."""
    baseline: str | None = None
    """The same for the other side."""
    probes: bool = True
    """Whether to attribute the interrupts, which costs instructions."""


def counts(path: Path) -> Figures:
    lines = path.read_text().splitlines() if path.exists() else []
    return {name: int(value) for name, value in map(str.split, lines)}


def interrupts(path: Path) -> int:
    return sum(int(word) for word in path.read_text().split() if word.isdigit())


def cpu_time(job: Path) -> Figures:
    """Of all CPUs together, in seconds."""
    before, after = ((job / f"cpu.{when}").read_text().split()[1:5] for when in ("before", "after"))
    user, nice, system, idle = (
        (int(end) - int(start)) / os.sysconf("SC_CLK_TCK")
        for start, end in zip(before, after, strict=True)
    )
    return {"user_s": user + nice, "system_s": system, "idle_s": idle}


def probed(sample: dict[str, Any]) -> Figures:
    causes = sample["shootdowns"]["by_cause"]
    return {
        "probed": sample["shootdowns"]["total"],
        "from_paging": sum(causes.get(cause, 0) for cause in PAGING),
        "asleep_ms": sample["pages_migrated"]["stall"]["sum_ns"] / 1e6,
    } | {f"cause.{name}": n for name, n in causes.items() if n}


def read(job: Path) -> Figures:
    before, after = counts(job / "vmstat.before"), counts(job / "vmstat.after")

    def grown(*prefixes: str) -> float:
        return sum(after[name] - before[name] for name in after if name.startswith(prefixes))

    policy = counts(job / "policy.stats")
    figures: Figures = {
        "interrupts": interrupts(job / "interrupts.after") - interrupts(job / "interrupts.before"),
        "migrated": grown("pgmigrate_success"),
        "promoted": grown("pgpromote_success"),
        "demoted": grown("pgdemote_"),
        # The kernel counts a demoted page as stolen, too.
        "reclaimed": max(0, grown("pgsteal_anon", "pgsteal_file") - grown("pgdemote_")),
        "refaults": grown("workingset_refault_"),
        "full_flushes": grown("nr_tlb_local_flush_all"),
        "huge_pages": grown("thp_collapse_alloc", "compact_success"),
        "frames_held": policy["settled"] / policy["drains"] if policy.get("drains") else 0,
    }
    figures |= cpu_time(job)
    if (job / "stat.json").exists():
        figures |= probed(json.loads((job / "stat.json").read_text()))
    figures |= {f"policy.{name}": n for name, n in policy.items()}
    for line in (job / "load.json").read_text().splitlines():
        figures |= json.loads(line)
    if (job / "misses").exists():
        rows = (line.split(";") for line in (job / "misses").read_text().splitlines())
        figures |= {row[2]: int(row[0]) for row in rows if row[0].isdigit()}
    return figures


def run(scenario: Scenario, policy: str | None, kernel: str | None, reruns: int = 2) -> Figures:
    """Without a kernel to boot, runs on this machine."""
    with tempfile.TemporaryDirectory(prefix="bench.", dir=TOP / "build") as folder:
        job = Path(folder)
        (job / "settings").write_text("".join(f"{k} {v}\n" for k, v in scenario.settings.items()))
        (job / "prepare").write_text(scenario.prepare)
        (job / "load").write_text(scenario.load)
        (job / "clean").write_text(scenario.clean)
        if policy is not None:
            (job / "policy").write_text(policy)
        if scenario.probes:
            (job / "probes").touch()
        command = [str(TOP / "scripts/bench/measure"), folder]
        if kernel:
            vm = [str(TOP / "scripts/vm"), "--no-build", "--kernel", kernel]
            command = [*vm, *scenario.guest.split(), "--", *command]
        path = f"{TOP / 'build/bin'}:{os.environ['PATH']}"
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | {"PATH": path},
        )
        sys.stderr.buffer.write(done.stderr)
        if not done.returncode:
            return read(job)
    if kernel and reruns and STALE_INT3 in done.stderr:
        return run(scenario, policy, kernel, reruns - 1)
    raise RunFailed(f"{scenario.name}: the run failed with status {done.returncode}")
