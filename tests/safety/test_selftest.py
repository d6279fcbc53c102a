# SPDX-License-Identifier: GPL-2.0
"""The selftest as users meet it, and proof that it can fail."""

import re
import subprocess

import pytest
from machine import TOP
from reference import documented
from safety.guests import INCONCLUSIVE, TROUBLE, WRONG, idle_steps

ELIDE, DEFER = 1, 8
UNIVERSAL = {"--help", "--usage", "--version"}
SETTINGS = """
grep -rs . /proc/sys/vm /proc/sys/kernel/numa_balancing /sys/devices/system/memory/*/state \
    /sys/kernel/mm/{lru_gen,numa,ksm/run,transparent_hugepage/enabled} \
    /sys/kernel/mm/tlbhush --exclude-dir=stats || :
"""
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups build/bin/tlbhush-selftest"


def test_a_user_passes_and_changes_nothing(unchecked):
    unchecked.load()
    unchecked.run("chmod 1777 /run/disk")
    settings, before = unchecked.out(SETTINGS), unchecked.counts()
    report = unchecked.selftest("--seed 1 --trials 8 --directory /run/disk", program=AS_NOBODY)

    assert report["counters"]["elided"] and report["counters"]["deferred"]
    assert set(report) - {"log"} == documented("JSON", "selftest")
    assert report["steps"]["cause"]["compaction"]["needs"] == "--disruptive"
    assert {"cause.offlining", "cause.soft_offline", "route.ksm"} <= idle_steps(report)
    assert not (unchecked.counts() - before)["pgscan_direct"]
    assert unchecked.out(SETTINGS) == settings
    assert unchecked.out("ls /run/disk") == "lost+found"


def test_one_node_without_swap_passes_by_elision(unchecked):
    unchecked.load()
    output = unchecked.out("""
        cd /sys/fs/cgroup
        echo +cpuset >cgroup.subtree_control; mkdir one-node; echo 0 >one-node/cpuset.mems
        swapoff /dev/ram0; trap 'swapon /dev/ram0' EXIT
        echo $$ >one-node/cgroup.procs
        tlbhush-selftest --seed 1 --trials 8 --directory /run/disk""")
    assert re.search(r"move_pages .* needs two memory nodes\n", output)
    assert re.search(r"module on: [1-9]\d* pages elided, 0 deferred.*\npassed", output)


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        (None, "module is not loaded"),
        ("enabled=0", "module is not on"),
        ("elide=0", "no flush was elided"),
        ("defer=0", "no flush was deferred"),
    ],
)
def test_no_pass_without_the_shortcuts(unchecked, parameters, reason):
    unchecked.unload()
    if parameters:
        unchecked.load(f"{parameters} causes=move_pages")
    result = unchecked.run("tlbhush-selftest --seed 1 --trials 2 -d /run/disk", check=False)
    assert result.returncode == INCONCLUSIVE
    assert re.search(f"^inconclusive: .*{reason}", result.stdout, re.MULTILINE)


def test_a_seed_replays_any_trial(unchecked):
    def rounds(options):
        return unchecked.torture(f"--verbose {options}", expect=INCONCLUSIVE)["log"].splitlines()

    unchecked.unload()
    second = [line for line in rounds("--seed 5 --trials 2") if line.startswith("trial 1 ")]
    assert second
    assert rounds("--seed 5 --first 1 --trials 1") == second
    assert rounds("--seed 6 --first 1 --trials 1") != second


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tlbhush-selftest --seed x", "--seed takes a whole number"),
        ("tlbhush-selftest --trials 0", "--trials takes a whole number from 1"),
        ("tlbhush-selftest --time soon", "--time takes a time"),
        ("tlbhush-selftest --directory /absent", "cannot make a file in '/absent'"),
        ("tlbhush-selftest --processes 2", "4 CPUs are needed"),
        ("taskset 1 tlbhush-selftest", "only 1 may be used"),
        ("tlbhush-selftest extra", "Too many arguments"),
        (f"{AS_NOBODY} --disruptive", "--disruptive needs root"),
    ],
)
def test_bad_input_is_refused(unchecked, command, message):
    result = unchecked.run(command, check=False)
    assert (result.returncode, result.stdout) == (TROUBLE, "")
    assert result.stderr.startswith("tlbhush selftest: ")
    assert message in result.stderr


def test_the_manuals_list_every_option():
    program = TOP / "build/bin/tlbhush-selftest"
    usage = subprocess.run([program, "--usage"], capture_output=True, text=True, check=True).stdout
    options = set(re.findall(r"--[a-z]+", usage)) - UNIVERSAL
    assert "--seed" in options
    for manual in "docs/selftest.md", "userspace/selftest/tlbhush-selftest.8":
        text = (TOP / manual).read_text().replace("Fl \\-", "--")
        assert options == set(re.findall(r"--[a-z]+", text)) - UNIVERSAL, manual


# Last, because a store to a freed frame may harm whatever runs in this guest afterwards.
@pytest.mark.parametrize("shortcut", [ELIDE, DEFER], ids=["elide", "defer"])
def test_a_forged_flush_is_caught(shortcut, unchecked):
    with unchecked.policy("forger", f"shortcut={shortcut}"):
        report = unchecked.selftest("--seed 1 --directory /run/disk", expect=WRONG)
    assert re.search(r"WRONG on CPU \d+: page \d+", report["log"])
    assert re.search(r"to replay, add: --seed 1 --first \d+ --trials 1", report["log"])
