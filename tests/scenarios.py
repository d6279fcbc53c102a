# SPDX-License-Identifier: GPL-2.0
"""How a guest is set up for the stale-TLB scenarios in loads/proof.c, defer.c and race.c."""

from policy import FAST_SCANNER, NO_BYSTANDERS, RAM_DISKS, SWAP, SYSFS, PolicyGuest, table

SET_UP = f"""
{NO_BYSTANDERS}
{SWAP}
# No timer may pay a debt before a scenario has met it.
modprobe tlbhush delay_ms=10000
mkfs.ext4 -q /dev/ram1; mkdir /run/disk; mount /dev/ram1 /run/disk
echo madvise >/sys/kernel/mm/transparent_hugepage/hugepages-64kB/enabled
echo 1 >/sys/kernel/mm/ksm/run
echo +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir /sys/fs/cgroup/lone
{FAST_SCANNER}
"""


def boot(kernel, *append):
    # The last CPU is the spinner's, and CPU 1 the second thread's in a race.
    guest = PolicyGuest(kernel, cpus=3, append=[RAM_DISKS, *append])
    guest.run(SET_UP)
    return guest


def play(guest, command):
    """Gives what the module counted meanwhile."""
    stats = f"(cd {SYSFS}/stats; grep . *)"
    # The kernel writes to a preempted thread's rseq area, and that write would pay a debt.
    load = f"GLIBC_TUNABLES=glibc.pthread.rseq=0 load-{command}"
    out = guest.out(f"{stats}; echo; cd /run/disk; {load}; {stats}", timeout=120)
    before, after = out.split("\n\n")
    return table(after, ":") - table(before, ":")
