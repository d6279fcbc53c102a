# SPDX-License-Identifier: GPL-2.0
"""What the observer's tests share."""

import json
import re
import shlex
import subprocess
import time

from machine import TOP

BIN = TOP / "build/bin"
BUILD = TOP / "build/userspace"
SHARE = TOP / "userspace/share"
PROMETHEUS = BUILD / "prometheus/usr/bin"

# Quotes, markup, a newline, an escape code, a backslash and invalid UTF-8, in 15 bytes.
HOSTILE = r"""$'"<img/>\n\e[2J\\\xff\''"""
HOSTILE_SHOWN = "\"<img/>\\x0a\\x1b[2J\\\\xff'"

PREPARE = """
echo 0 | tee /proc/sys/kernel/numa_balancing /proc/sys/vm/compaction_proactiveness >/dev/null
mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
"""
# For scripts: "await CONDITION" returns once it holds.
AWAIT = 'await() { until eval "$1" >/dev/null 2>&1; do sleep 0.2; done; }\n'
AS_NOBODY = "setpriv --reuid nobody --regid nogroup --clear-groups"


def run(*argv, **options):
    return subprocess.run(argv, capture_output=True, text=True, timeout=120, **options)


def stat(guest, script, options=""):
    """The sample for the time that a bash script runs."""
    command = f"bash -ec {shlex.quote(script)}"
    guest.run(f"tlbhush stat --json --output /run/stat.json {options} -- {command}")
    return json.loads(guest.out("cat /run/stat.json"))


def stat_and_rise(guest, counter, script):
    """The sample, and how far a counter of /proc/vmstat rose in it."""
    read = f"grep -w {counter} /proc/vmstat"
    sample = stat(guest, f"{read} >/run/rise\n{script}\n{read} >>/run/rise")
    before, after = map(int, guest.out("cat /run/rise").split()[1::2])
    return sample, after - before


def json_lines(text):
    return [json.loads(line) for line in text.splitlines() if line]


def largest(counts):
    return max(counts, key=counts.get)


def eventually(probe, seconds=30):
    """The first true value of probe()."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.1)
    return value


def render(page, tmp_path):
    """The page's body once Chromium has run its script, without the script."""
    flags = "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"
    profile = f"--user-data-dir={tmp_path}/chromium"
    dom = run("chromium", *flags, profile, "--dump-dom", page.as_uri(), check=True).stdout
    return re.sub(r"<script>.*?</script>", "", dom[dom.index("<body>") :], count=1, flags=re.S)
