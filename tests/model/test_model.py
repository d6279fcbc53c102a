# SPDX-License-Identifier: GPL-2.0
"""Has spin search every state of the model, and of each variant that lacks a guard."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

pytestmark = pytest.mark.patient

HERE = Path(__file__).resolve().parent
PARTS = {"AGEING", "DEFERRING", "SCANNING", "UNMAPPING", "WRITING"}

PROOF = "AGEING UNMAPPING"
DEFERRAL = "DEFERRING UNMAPPING WRITING"
SCANNER = "DEFERRING SCANNING"

# Three CPUs with every part at once have too many states for a test.
SOUND = {
    "deferral": (3, DEFERRAL),
    "scanner": (3, SCANNER),
    "proof": (3, PROOF),
    "everything": (1, " ".join(PARTS)),
}

# One CPU is enough for these: more CPUs only add to the runs that are possible.
BROKEN = {
    PROOF: """
        BATCH_FLUSH_COUNTS CHANGE_IGNORES_BATCH COPY_BEFORE_FLUSH COUNT_BEFORE_FLUSH
        FREE_BEFORE_FLUSH LAZY_IGNORES_GEN OLD_IS_PROOF PCID_IGNORES_GEN RETAG_PROVES
        REWRITE_LOSES_ACCESSED RUNNING_FLUSH_COUNTS SNAPSHOT_BEFORE_AGEING TAG_OUTLIVES_ACCESS
        TAG_OUTLIVES_POLICY TAG_WRAPS""",
    DEFERRAL: """
        CHANGE_IGNORES_DEFER DEBTOR_NOT_LISTED DEFER_IGNORES_FORK DEFER_IGNORES_PENDING
        DEFER_WRITABLE DRAINS_OVERLAP DRAIN_DOES_NOT_FLUSH NO_QUARANTINE RECLAIM_IGNORES_DEFER
        WRITE_IGNORES_DEFER""",
    SCANNER: """
        CLEAR_IGNORES_SCAN DEFERRED_IS_PROVEN DEFER_IGNORES_SCAN GATHER_IGNORES_SCAN
        SCANNED_IS_PROVEN SCAN_OWES_NOTHING UNDO_IS_PROVEN UNMAP_IGNORES_SCAN
        UPGRADE_IGNORES_DEFER""",
}
VARIANTS = {name: (1, parts) for parts, names in BROKEN.items() for name in names.split()}


def search(folder, name, cpus, parts):
    on = {name, *parts.split()}
    switches = [f"-D{switch}={int(switch in on)}" for switch in PARTS | set(VARIANTS)]
    # A broken variant takes longer to compile than to search.
    effort, depth, table = ("-O2", 5_000_000, 25) if name in SOUND else ("-O0", 500_000, 20)
    for command in (
        ["spin", "-a", f"-DCPUS={cpus}", *switches, HERE / "tlbhush.pml"],
        ["cc", effort, "-w", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-o", "pan", "pan.c"],
        ["./pan", "-n", f"-m{depth}", f"-w{table}"],
    ):
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        assert not result.returncode, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def searches(request, tmp_path_factory):
    """Starts the searches of all selected tests, so that they share the machine's cores."""
    selected = {
        item.callspec.params["name"]
        for item in request.session.items
        if "searches" in item.fixturenames
    }
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield {
            name: pool.submit(search, tmp_path_factory.mktemp(name), name, *setting)
            for name, setting in (SOUND | VARIANTS).items()
            if name in selected
        }


@pytest.mark.parametrize("name", SOUND)
def test_no_cpu_can_use_a_stale_entry(searches, name):
    output = searches[name].result()
    print(output)
    assert "errors: 0" in output
    assert not re.search("not completed|too small|out of memory", output)


@pytest.mark.parametrize("name", VARIANTS)
def test_each_guard_is_needed(searches, name):
    assert "assertion violated 0 " in searches[name].result()


def test_each_variant_in_the_model_is_searched():
    text = "".join(path.read_text() for path in HERE.glob("*.pml"))
    assert set(re.findall(r"broken\(([A-Z_]+)\)", text)) == set(VARIANTS)
