#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Prints the user and kernel stacks that send TLB shootdowns, folded for flame graphs.

Each line ends with the number of interrupts that the stack caused.

example:
  tlbhush-stacks --duration 10 | flamegraph.pl >shootdowns.svg
"""

import sys
import time
from collections import Counter
from typing import Any

from tlbhush_bcc import clean, load, make_parser, running

SOURCE = r"""
#include <linux/sched.h>
#include <asm/tlbflush.h>

struct origin {
    u32 pid;
    int user;
    int kernel;
    char comm[TASK_COMM_LEN];
};

BPF_STACK_TRACE(stacks, 16384);
BPF_ARRAY(sending, struct origin, NR_CPUS);
BPF_HASH(interrupts, struct origin, u64, 16384);
BPF_ARRAY(dropped, u64, 1);

int kprobe__native_flush_tlb_multi(struct pt_regs *ctx)
{
    u32 cpu = bpf_get_smp_processor_id();
    struct origin origin = { .pid = bpf_get_current_pid_tgid() >> 32 };

    if (PID && origin.pid != PID)
        origin.pid = 0;
    if (origin.pid) {
        origin.user = stacks.get_stackid(ctx, BPF_F_USER_STACK);
        origin.kernel = stacks.get_stackid(ctx, 0);
        bpf_get_current_comm(origin.comm, sizeof(origin.comm));
    }
    sending.update(&cpu, &origin);
    return 0;
}

/* The sender waits for this handler, so its slot still holds its stack. */
int kprobe__flush_tlb_func(struct pt_regs *ctx, struct flush_tlb_info *info)
{
    u32 sender = info->initiating_cpu;
    struct origin *origin = sending.lookup(&sender);
    u64 zero = 0, *count;

    if (sender == bpf_get_smp_processor_id() || !origin || !origin->pid)
        return 0;
    count = interrupts.lookup_or_try_init(origin, &zero);
    if (count)
        lock_xadd(count, 1);
    else
        dropped.atomic_increment(0);
    return 0;
}
"""
NO_STACK = -14  # EFAULT: a kernel thread has no user stack


def frames(bpf: Any, stack: int, pid: int) -> list[str]:
    """Outermost first. A pid of -1 is the kernel."""
    if stack < 0:
        return [] if stack == NO_STACK else ["[lost]"]
    suffix = "_[k]" if pid < 0 else ""
    names = (bpf.sym(address, pid) for address in bpf["stacks"].walk(stack))
    return [clean(name, also=";") + suffix for name in names][::-1]


def fold(bpf: Any, origin: Any) -> str:
    user, kernel = frames(bpf, origin.user, origin.pid), frames(bpf, origin.kernel, -1)
    return ";".join([clean(origin.comm, also=";"), *user, *kernel])


def main() -> None:
    options = make_parser(__doc__).parse_args()
    bpf = load(SOURCE, PID=options.pid or 0)
    bpf.ksym(0)  # Reads the kernel's symbols now, which is slow.
    folded: dict[bytes, str] = {}
    counts: dict[bytes, int] = {}
    for _ in running(options.duration):
        time.sleep(0.2)
        # As they appear: a process takes its symbols with it when it exits.
        for origin, count in bpf["interrupts"].items():
            counts[bytes(origin)] = count.value
            if bytes(origin) not in folded:
                folded[bytes(origin)] = fold(bpf, origin)

    totals: Counter[str] = Counter()
    for key, count in counts.items():
        totals[folded[key]] += count
    for stack, count in totals.most_common():
        print(stack, count)
    if dropped := bpf["dropped"][0].value:
        print(f"dropped {dropped} interrupts: too many stacks; try --pid", file=sys.stderr)


if __name__ == "__main__":
    main()
