# SPDX-License-Identifier: GPL-2.0
"""What observing costs, in instructions and in memory."""

import shlex
import subprocess
import tempfile

import pytest
from machine import TOP
from observer.support import AWAIT, BUILD, json_lines

pytestmark = pytest.mark.long

# At this interval the daemon keeps up; at stat's, the kernel's table overflows.
STORM = f"""{AWAIT}
tlbhushd --interval 0.1 & daemon=$!
await 'curl -sf localhost:9747/metrics'
memory() {{
    awk '/VmRSS/ {{ now = $2 }} /VmHWM/ {{ peak = $2 }}
         END {{ print "{{\\"kB\\": " now ", \\"peak\\": " peak "}}" }}' /proc/$daemon/status
}}
tlbhush stat --json -- sh -c 'load-pain processes 15000 >/dev/null'
memory
load-pain processes 100000 >/dev/null
memory
"""


@pytest.fixture(scope="module")
def results():
    """One run, not machine.Guest: with --icount a guest's own timeouts expire at once."""
    vm = TOP / "scripts/vm", "--no-build", "--kernel=release", "--icount", "--cpus=2"
    # To a file: such a guest has been seen to boot without its standard output.
    with tempfile.NamedTemporaryFile("r", dir=BUILD) as file:
        script = f"exec >{shlex.quote(file.name)}\ntests/observer/overhead\n{STORM}"
        subprocess.run([*vm, "--timeout=900", "--", "bash", "-ec", script], check=True)
        out = file.read()
    print(*(line[:80] for line in out.splitlines()), sep="\n")
    return json_lines(out)


def instructions(results, load):
    return {row["observer"]: row["instructions"] for row in results if row.get("load") == load}


def test_a_shootdown_costs_at_most_half_of_bpftrace(results):
    cost = instructions(results, "jitter")
    assert 0 < cost["tlbhush"] - cost["none"] <= (cost["bpftrace"] - cost["none"]) / 2


def test_page_faults_cost_at_most_two_percent_more(results):
    cost = instructions(results, "faults")
    assert cost["tlbhush"] <= 1.02 * cost["none"]


def test_the_daemon_does_not_grow(results):
    before, after = (row for row in results if "kB" in row)
    assert after["peak"] < 20_000
    assert after["kB"] - before["kB"] < 1024


def test_what_overflows_is_counted_and_shown(results):
    sample = next(row for row in results if "shootdowns" in row)
    assert sample["dropped"]["culprits"] > 0
    assert len(sample["culprits"]) == 101
    assert sample["culprits"][-1]["comm"] == "(other)"
    assert sum(row["shootdowns"] for row in sample["culprits"]) == sample["shootdowns"]["total"]
