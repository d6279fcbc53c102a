/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The contents of the probes' maps, for bpf/ and userspace/. Members are named
 * for whoever reads "bpftool map dump". Counters lead every hash value, so that
 * one reader can take the differences of them all.
 */
#ifndef TLBHUSH_OBSERVER_H
#define TLBHUSH_OBSERVER_H

#include <linux/types.h>

#define MAX_CPUS	4096
#define COMM_LEN	16
#define CGROUP_LEN	256
#define HIST_SLOTS	36
#define NODE_UNKNOWN	(-1)

/* From compaction to damon in the order of the kernel's enum migrate_reason. */
enum cause {
	CAUSE_OTHER,
	CAUSE_COMPACTION,
	CAUSE_MEMORY_FAILURE,
	CAUSE_MEMORY_HOTPLUG,
	CAUSE_MOVE_PAGES,
	CAUSE_MBIND,
	CAUSE_NUMA_HINT,
	CAUSE_CONTIG_RANGE,
	CAUSE_LONGTERM_PIN,
	CAUSE_DEMOTION,
	CAUSE_DAMON,
	CAUSE_DEFERRED,
	CAUSE_RECLAIM,
	CAUSE_NUMA_SCAN,
	CAUSE_MUNMAP,
	CAUSE_MADVISE,
	CAUSE_MPROTECT,
	CAUSE_MREMAP,
	CAUSE_COW,
	CAUSE_FORK,
	CAUSE_EXIT,
	CAUSE_THP,
	CAUSE_KSM,
	CAUSE_WRITEBACK,
	CAUSE_TRUNCATE,
	NR_CAUSES
};

/* An array indexed by enum cause, but one that bpftool prints with names. */
struct by_cause {
	__u64 other, compaction, memory_failure, memory_hotplug, move_pages, mbind;
	__u64 numa_hint, contig_range, longterm_pin, demotion, damon, deferred;
	__u64 reclaim, numa_scan, munmap, madvise, mprotect, mremap, cow, fork, exit;
	__u64 thp, ksm, writeback, truncate;
};

_Static_assert(sizeof(struct by_cause) == NR_CAUSES * sizeof(__u64), "a cause is missing");

#define BY_CAUSE(counts, cause)	(((__u64 *)&(counts))[cause])

/* Slot i counts times over 2^(i-1) and up to 2^i ns; the last has no limit. */
struct histogram {
	__u64 sum_ns;
	__u64 log2_ns[HIST_SLOTS];
};

/* What did not fit a table. The counts in struct cpu_stats still include it. */
struct dropped {
	__u64 culprits;
	__u64 victims;
	__u64 matrix;
	__u64 routes;
	__u64 events;
	__u64 task_states;
};

struct cpu_stats {
	struct by_cause received;
	struct by_cause sent;
	struct by_cause pages_migrated;
	struct by_cause pages_failed;
	struct by_cause vcpu_flushes;
	__u64 full;
	__u64 mmap_lock_faults;
	struct histogram wait;
	struct histogram handler;
	struct histogram migration;
	struct histogram stall;
	struct dropped dropped;
};

struct cpu_pair {
	__u32 sender;
	__u32 receiver;
};

struct process {
	__u32 pid;
	enum cause cause;
	__u64 cgroup_id;
	char comm[COMM_LEN];
};

struct process_counts {
	__u64 sent;
	__u64 wait_ns;
	__u64 received;
	__u64 handler_ns;
	__u64 stall_ns;
};

struct process_stats {
	struct process_counts counts;
	char cgroup[CGROUP_LEN];
};

struct route {
	enum cause reason;
	__s32 from_node;
	__s32 to_node;
};

struct route_counts {
	__u64 pages;
	__u64 failed;
};

enum event_kind { EVENT_WAIT, EVENT_HANDLER, EVENT_MIGRATION, EVENT_STALL, NR_EVENT_KINDS };

struct event {
	__u64 time_ns;		/* CLOCK_MONOTONIC, at the end */
	__u64 duration_ns;
	enum event_kind kind;
	__u32 cpu;
	__u32 count;		/* wait: CPUs interrupted; migration: pages */
	__u32 sender;		/* handler only, like culprit */
	struct process task;
	struct process culprit;
};

/* The argument and result of the program read_faults. */
struct fault_counts {
	__u64 cpu;
	__u64 total;
	__u64 hint;
	__u64 hint_local;
};

/* Fixed before loading, so that the verifier removes what is not used. */
struct settings {
	__u64 event_ns;		/* the shortest event to report */
	__u64 cgroup_id;	/* 0: all */
	__u32 pid;		/* 0: all */
	__u8 events;
	__u8 some_cpus;
	__u8 cpus[MAX_CPUS / 8];
};

#endif
