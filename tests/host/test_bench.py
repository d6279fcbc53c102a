# SPDX-License-Identifier: GPL-2.0
"""Scenarios at a tiny size, so that the benchmark cannot rot."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from machine import TOP, Guest

pytestmark = pytest.mark.one_core

BENCH = [sys.executable, TOP / "scripts/bench/bench.py"]


@pytest.fixture
def output():
    """Where a guest can write."""
    with tempfile.TemporaryDirectory(dir=TOP / "build") as folder:
        yield Path(folder)


def test_a_scenario_runs_in_fresh_guests(output):
    argv = [*BENCH, "--repeat=1", "--baseline=release", "--output", output, "Move-Pages"]
    subprocess.run(argv, check=True)
    result = json.loads((output / "results.json").read_text())["scenarios"]["move-pages"]
    assert result["tlbhush"][0]["interrupts"] < result["stock"][0]["interrupts"] / 4
    assert result["stock"][0]["cause.move_pages"] > 0.9 * result["stock"][0]["interrupts"]
    beside = [result[side][0]["full_flushes"] for side in ("stock", "tlbhush")]
    assert "{:,} → {:,}".format(*beside) in (output / "results.md").read_text()
    assert "move-pages" in (output / "interrupts.svg").read_text()


LOSE_SWAP = """
import bench

def run(scenario, policy, kernel):
    if scenario.name == "swap":
        raise bench.RunFailed("swap: lost")
    return {"interrupts": 1, "migrated": 1, "reclaimed": 0}

bench.run = run
bench.main()
"""


def test_a_lost_guest_costs_only_its_own_scenario(tmp_path):
    argv = [sys.executable, "-c", LOSE_SWAP, "--no-plot", "--output", tmp_path, "swap", "file"]
    run = subprocess.run(argv, cwd=BENCH[1].parent, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.endswith("swap: lost\n")
    assert list(json.loads((tmp_path / "results.json").read_text())["scenarios"]) == ["file"]


@pytest.mark.patient
def test_every_scenario_runs_on_the_machine_itself_and_leaves_it_as_it_was(output):
    state = """cd /sys/kernel/mm; cat lru_gen/enabled numa/* transparent_hugepage/enabled
        cat /proc/swaps /proc/modules /proc/sys/kernel/numa_balancing; ls /sys/fs/cgroup
        cat /proc/sys/vm/watermark_scale_factor"""
    # This flips many static keys, and QEMU can go on running their int3 on a second CPU.
    with Guest(topology="tiered", cpus=1, append="brd.rd_size=65536") as guest:
        before = guest.out(state)
        options = f"--here --tiny --full --repeat=1 --baseline=none --no-plot --output {output}"
        guest.run(f"{BENCH[0]} -B {BENCH[1]} {options}", timeout=1200)
        assert guest.out(state) == before
    results = json.loads((output / "results.json").read_text())["scenarios"]
    listed = subprocess.check_output([*BENCH, "--list"], text=True).splitlines()
    assert list(results) == [line.split()[0] for line in listed]
    assert results["swap"]["tlbhush"][0]["reclaimed"]
    assert results["redis"]["tlbhush"][0]["p99_ms"]
    for name, result in results.items():
        assert ("policy.elided" in result["tlbhush"][0]) == (name != "overhead-patch"), name
        assert f"## {name}\n" in (output / "results.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["slid"], "no such scenario: slid"),
        (["--repeat=0"], "at least 1"),
        (["--here", "--jobs=2"], "one load at a time"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    run = subprocess.run([*BENCH, *arguments], capture_output=True, text=True)
    assert run.returncode == 2
    assert message in run.stderr
