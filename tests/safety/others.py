# SPDX-License-Identifier: GPL-2.0
"""Runs the tests in outside.txt, and picks out the cases that passed."""

import re
from collections import Counter
from pathlib import Path

# As kselftest, the uffd unit tests, khugepaged and stress-ng report a case that passed.
PASSED = re.compile(
    r"^ok \d+ (?!.*# (?:SKIP|XFAIL))(.*)$|^(Testing .*)\.\.\. done$|^(.*?)\.{3,} \S*OK"
    r"|(successful) run completed",
    re.MULTILINE,
)
WITHOUT_BALANCING = (
    'knob=/proc/sys/kernel/numa_balancing; trap "echo $(<$knob) >$knob" EXIT; echo 0 >$knob'
)
EXIT = "exit status 0"


def commands(lengths=("short", "long")):
    lines = Path(__file__).with_name("outside.txt").read_text().splitlines()
    return [line.split(maxsplit=1)[1] for line in lines if line.split()[0] in lengths]


def run(guest, command):
    """Gives the cases that passed, with a clean exit as one of them, and the output."""
    program = command.replace("./", "$OLDPWD/build/safety/mm/")
    # With this capability the stressor poisons its own pages, and dies of that.
    if "--madvise" in command:
        program = f"setpriv --bounding-set -sys_admin {program}"
    # On any kernel, the NUMA scanner takes away the translations that hmm-tests expects a device
    # to keep, and the write permission without which khugepaged collapses nothing.
    if command in ("./hmm-tests", "./khugepaged"):
        program = f"{WITHOUT_BALANCING}; {program}"
    result = guest.run(f"cd /run/disk; {program} 2>&1", check=False, timeout=900)
    text = result.stdout.replace("unsuccessful", "failed")
    # Some cases put a measurement in their name.
    passed = Counter(re.sub(r"\d+", "#", "".join(groups)) for groups in PASSED.findall(text))
    if result.returncode == 0:
        passed[EXIT] = 1
    return passed, result.stdout
