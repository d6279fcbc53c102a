# SPDX-License-Identifier: GPL-2.0
"""Every default scenario at a tiny size, so that the benchmark cannot rot."""

import json
import subprocess
import sys

import pytest
from machine import TOP

BENCH = [sys.executable, TOP / "scripts/bench/bench.py"]


def test_every_scenario_runs(tmp_path):
    argv = [*BENCH, "--tiny", "--repeat", "1", "--baseline", "release", "--output", tmp_path]
    subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
    results = json.loads((tmp_path / "results.json").read_text())["scenarios"]
    assert len(results) == 19
    for name, result in results.items():
        assert "policy.elided" in result["tlbhush"][0], name
        assert "policy.elided" not in result["stock"][0], name
        assert f"## {name}\n" in (tmp_path / "results.md").read_text()
    stock, ours = (results["move-pages"][side][0] for side in ("stock", "tlbhush"))
    assert ours["interrupts"] < stock["interrupts"] / 4
    assert "move-pages" in (tmp_path / "interrupts.svg").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"), [(["slid"], "no such scenario: slid"), (["--repeat=0"], "at least 1")]
)
def test_bad_arguments_are_named(arguments, message):
    run = subprocess.run([*BENCH, *arguments], capture_output=True, text=True)
    assert run.returncode == 2
    assert message in run.stderr
