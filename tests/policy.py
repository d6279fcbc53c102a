# SPDX-License-Identifier: GPL-2.0
"""A guest as the policy's tests see it: settings, counters and interrupts."""

from collections import Counter

from machine import Guest

SYSFS = "/sys/kernel/mm/tlbhush"
UNLOAD = f"[ ! -d {SYSFS} ] || rmmod tlbhush"

# The counters are the whole machine's, so nothing but the load may add to them.
# The loads pin their own threads.
NO_BYSTANDERS = """
echo 0 >/proc/sys/vm/compaction_proactiveness
taskset -pc 0 $SERVER >/dev/null
"""

# Scans come at once and often, so that a test need not wait seconds for one.
FAST_SCANNER = """
cd /sys/kernel/debug/sched/numa_balancing
echo 10 >scan_delay_ms; echo 20 >scan_period_min_ms; echo 100 >scan_period_max_ms
"""

SWAP = "mkswap -q /dev/ram0; swapon /dev/ram0"
RAM_DISKS = "brd.rd_size=262144"


def table(text, separator=None):
    return Counter({k: int(v) for k, v in (line.split(separator) for line in text.splitlines())})


class PolicyGuest(Guest):
    def load(self, parameters=""):
        """Loads the module afresh, so that its counters start at zero."""
        self.run(f"{UNLOAD}; modprobe tlbhush {parameters}")

    def unload(self):
        self.run(UNLOAD)

    def get(self, name):
        return self.out(f"cat {SYSFS}/{name}")

    def set(self, name, value):
        self.run(f"echo {value} >{SYSFS}/{name}")

    def stats(self):
        return table(self.out(f"cd {SYSFS}/stats; grep . *"), ":")

    def counts(self):
        """/proc/vmstat, and the TLB row of /proc/interrupts as `interrupts`."""
        total = '/TLB:/ { for (i = 2; i <= NF; i++) n += $i; print "interrupts", n }'
        return table(self.out(f"awk '{total}' /proc/interrupts; cat /proc/vmstat"))

    def measure(self, script, **least):
        """Runs the script again, a few times, while a named count is below its least."""
        before = self.counts()
        for _ in range(5):
            self.run(script)
            rise = self.counts() - before
            if all(rise[name] >= count for name, count in least.items()):
                break
        return rise
