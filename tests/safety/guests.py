# SPDX-License-Identifier: GPL-2.0
"""Guests that are set up for the torture, and what the tests and scripts do in them."""

import itertools
import json
import re
from contextlib import contextmanager

from policy import UNLOAD, PolicyGuest

# These sizes put nearly all of each node's movable zone in whole 128 MB blocks
# that hold nothing of the kernel's, so that they can go offline.
MEMORY = {"fast": 528, "slow": 512}
ARGUMENTS = ["kernelcore=479M", "brd.rd_size=65536"]

TORTURE = "tests/safety/torture"
PASSED, WRONG, TROUBLE, INCONCLUSIVE = range(4)
# Frames that may be in a CPU's batch, on their way to an LRU list, when they are counted.
STRAY_FRAMES = 64
LRUS = {"mglru": "y", "classic": "n"}


class TortureGuest(PolicyGuest):
    def __init__(self, kernel="debug", topology="sockets", cpus=2, memory=MEMORY):
        super().__init__(kernel, topology=topology, cpus=cpus, append=ARGUMENTS, **memory)
        # Copies load faster, and still fit this kernel if another is built meanwhile.
        modules = f"build/{kernel}/tlbhush.ko build/safety/{kernel}/*.ko"
        self.run(f"tests/safety/setup; [ {kernel} = stock ] || cp {modules} /run")
        # More threads that spin than the host has cores make a run many times slower.
        self.on_two_cpus = f"taskset -c 0,{cpus - 1} {TORTURE}"

    def load(self, parameters=""):
        self.run(f"{UNLOAD}; insmod /run/tlbhush.ko {parameters}")

    def use_lru(self, lru):
        self.run(f"echo {LRUS[lru]} >/sys/kernel/mm/lru_gen/enabled")

    def widen_races(self, microseconds):
        self.run(f"echo {microseconds} >/sys/module/tlbhush_debug/parameters/delay_us")

    @contextmanager
    def policy(self, name, parameters=""):
        """Has a module of chaos/ loaded in place of tlbhush."""
        self.unload()
        self.run(f"insmod /run/{name}.ko {parameters}")
        try:
            yield
        finally:
            self.run(f"rmmod {name}")

    def selftest(self, options, expect=PASSED, program="tlbhush-selftest", seconds=240):
        """Gives the report, with the standard error as its `log`."""
        script = f"{program} --json --time {seconds} {options}"
        result = self.run(script, check=False, timeout=seconds + 300)
        assert result.returncode == expect, f"{script}\n{result.stderr}{result.stdout}"
        return json.loads(result.stdout) | {"log": result.stderr}

    def torture(self, options, all_cpus=False, **how):
        return self.selftest(options, program=TORTURE if all_cpus else self.on_two_cpus, **how)

    @contextmanager
    def background(self, command, signal="TERM", statuses=(0,)):
        """Runs a command until the block ends. The job then has its `output`."""
        job = Job(self, command)
        try:
            yield job
        finally:
            status = job.stop(signal)
        assert status in statuses, f"{command}\nexited with {status}:\n{job.output}"

    def cycle(self, count, seed):
        """Loads and unloads under the torture and random settings; counts writes and trials."""
        torture = f"{self.on_two_cpus} --json --seed {seed} --time 24h --trials 1000000"
        self.unload()
        with (
            self.background(torture, statuses=(PASSED, INCONCLUSIVE)) as torture,
            self.background("tests/safety/churn") as churn,
        ):
            self.wait_until("mapfile </sys/fs/cgroup/torture/cgroup.procs; ((${#MAPFILE[@]} > 1))")
            self.run(f"nice -n -10 safety-cycle /run/tlbhush.ko {count}", timeout=120 + 10 * count)
        return int(churn.output), json.loads(torture.output)["trials"]

    def missing_frames(self):
        """Frames of the movable zones that are neither free, nor on a list, nor poisoned."""
        text = self.out("echo 1 >/proc/sys/vm/stat_refresh; cat /proc/meminfo /proc/zoneinfo")
        zones = "".join(re.findall(r"zone +Movable\n(?:(?!Node).*\n)+", text))
        assert zones

        def total(label, where=zones):
            return sum(map(int, re.findall(rf"{label} +(\d+)", where)))

        listed = total(r"nr_zone_(?:(?:in)?active_\w+|unevictable)")
        free = total("pages free") + total("count:")
        return total("managed") - free - listed - total("HardwareCorrupted:", text) // 4

    def wait_until(self, condition):
        self.run(until(condition), timeout=180)


class Job:
    numbers = itertools.count()

    def __init__(self, guest, command):
        self.guest, self.output, self.files = guest, "", f"/run/job{next(self.numbers)}"
        guest.run(f"""
            ({command} >{self.files}.out 2>&1 &
             echo $! >{self.files}.pid
             status=0; wait $! || status=$?
             echo $status >{self.files}.status) &
            {until(f"[ -s {self.files}.pid ]")}""")

    def stop(self, signal):
        script = f"""
            kill -{signal} $(<{self.files}.pid) || :
            {until(f"[ -s {self.files}.status ]")}
            cat {self.files}.status {self.files}.out"""
        # Longer than the selftest waits for a round.
        status, _, self.output = self.guest.out(script, timeout=660).partition("\n")
        return int(status)


def until(condition):
    """A script that waits for a condition, without a fork to sleep."""
    return f"exec 9<> <(:); until {condition}; do read -rt 0.05 -u 9 || :; done"


def idle_steps(report):
    """The steps that did not take effect, as table.name."""
    return {
        f"{table}.{name}"
        for table, steps in report["steps"].items()
        for name, count in steps.items()
        if not count["runs"]
    }
