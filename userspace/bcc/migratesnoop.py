#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Prints each folio that the kernel migrates: who moved it, why, where to, and what it holds.

examples:
  tlbhush-migratesnoop --reason demotion
  tlbhush-migratesnoop --from-node 1 --to-node 0 --comm postgres
"""

import os
import sys
import time

from tlbhush_bcc import bounded, clean, load, make_parser, running

# In the order of the kernel's enum migrate_reason.
REASONS = [
    "compaction",
    "memory_failure",
    "memory_hotplug",
    "move_pages",
    "mbind",
    "numa_hint",
    "contig_range",
    "longterm_pin",
    "demotion",
    "damon",
]

SOURCE = r"""
#include <linux/mm.h>

struct move {
    u64 time_ns;
    u64 inode;
    u64 offset;
    u32 pid;
    u32 reason;
    u32 pages;
    u32 source;
    u32 target;
    char comm[TASK_COMM_LEN];
};

/* Migrations nest, so each thread has a stack of reasons: a byte each, plus one. */
BPF_HASH(reasons, u32, u64);
BPF_PERF_OUTPUT(moves);

int kprobe__migrate_pages(struct pt_regs *ctx)
{
    u32 thread = bpf_get_current_pid_tgid();
    u64 zero = 0, *stack = reasons.lookup_or_try_init(&thread, &zero);

    if (stack)
        *stack = *stack << 8 | (u8)(PT_REGS_PARM6(ctx) + 1);
    return 0;
}

/* Not a kretprobe, which misses returns when many tasks sleep in the function. */
RAW_TRACEPOINT_PROBE(mm_migrate_pages)
{
    u32 thread = bpf_get_current_pid_tgid();
    u64 *stack = reasons.lookup(&thread);

    if (stack && !(*stack >>= 8))
        reasons.delete(&thread);
    return 0;
}

/* Called for each folio once its move can no longer fail. */
int kprobe__folio_migrate_flags(struct pt_regs *ctx, struct folio *dst, struct folio *src)
{
    u32 thread = bpf_get_current_pid_tgid();
    struct move move = { .pid = bpf_get_current_pid_tgid() >> 32 };
    u64 flags = src->flags, *stack = reasons.lookup(&thread);
    struct address_space *mapping = src->mapping;

    if (!stack)
        return 0;
    move.reason = (u8)*stack - 1;
    move.source = flags >> NODES_PGSHIFT & NODES_MASK;
    move.target = dst->flags >> NODES_PGSHIFT & NODES_MASK;
    if ((PID && move.pid != PID) || !(REASONS >> move.reason & 1) ||
        (SOURCE >= 0 && move.source != SOURCE) || (TARGET >= 0 && move.target != TARGET))
        return 0;

    move.time_ns = bpf_ktime_get_ns();
    move.pages = flags >> PG_head & 1 ? src->_folio_nr_pages : 1;
    move.offset = src->index << PAGE_SHIFT;
    if (mapping && !((u64)mapping & PAGE_MAPPING_FLAGS))
        move.inode = mapping->host->i_ino;
    bpf_get_current_comm(move.comm, sizeof(move.comm));
    moves.perf_submit(ctx, &move, sizeof(move));
    return 0;
}
"""
LINE = "{:>9} {:>7} {:15} {:12} {:>4} {:>2} {:>5} {}"


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("-n", "--comm", type=os.fsencode, help="only threads with this name")
    parser.add_argument(
        "-r",
        "--reason",
        action="append",
        type=lambda text: text.strip().lower(),
        choices=REASONS,
        metavar="REASON",
        help=f"only this reason; may be repeated ({', '.join(REASONS)})",
    )
    for side in "from", "to":
        parser.add_argument(
            f"--{side}-node",
            type=lambda text: bounded(text, 0, 1023),
            default=-1,
            metavar="NODE",
            help=f"only moves {side} this node",
        )
    options = parser.parse_args()
    bpf = load(
        SOURCE,
        PID=options.pid or 0,
        REASONS=sum(1 << REASONS.index(name) for name in set(options.reason or REASONS)),
        SOURCE=options.from_node,
        TARGET=options.to_node,
    )
    start = time.monotonic()

    def show(_cpu: int, data: int, _size: int) -> None:
        move = bpf["moves"].event(data)
        if options.comm and move.comm != options.comm[:15]:
            return
        what = f"inode {move.inode}+{move.offset:#x}" if move.inode else f"anon {move.offset:#x}"
        who = f"{move.time_ns / 1e9 - start:.4f}", move.pid, clean(move.comm)
        print(LINE.format(*who, REASONS[move.reason], move.source, move.target, move.pages, what))

    def lose(count: int) -> None:
        print(f"dropped {count} moves: filter more", file=sys.stderr)

    bpf["moves"].open_perf_buffer(show, page_cnt=256, lost_cb=lose)
    print(LINE.format("SECONDS", "PID", "NAME", "REASON", "FROM", "TO", "PAGES", "CONTENTS"))
    for _ in running(options.duration):
        bpf.perf_buffer_poll(timeout=200)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
