/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's types, as far as the probes read them. CO-RE finds the offsets. */
#ifndef TLBHUSH_KERNEL_H
#define TLBHUSH_KERNEL_H

#include <stdbool.h>
#include <asm/ptrace.h>
#include <asm/unistd.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>

/* Macros, which BTF does not carry. */
#define PAGE_SIZE	4096
#define TLB_FLUSH_ALL	(-1UL)
#define TS_COMPAT	0x0002
#define PF_EXITING	0x00000004
#define PF_MEMALLOC	0x00000800
#define PF_KTHREAD	0x00200000
#define KVM_REQUEST_MASK	0xff
#define KVM_REQ_TLB_FLUSH	0

enum pageflags { PG_head };
enum zone_type { __MAX_NR_ZONES };
enum vm_event_item { PGFAULT, NUMA_HINT_FAULTS, NUMA_HINT_FAULTS_LOCAL };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct list_head {
	struct list_head *next;
};

struct kernfs_node {
	const char *name;
	__u64 id;
};

struct cgroup {
	int level;
	struct kernfs_node *kn;
	struct cgroup *ancestors[];
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct thread_info {
	__u32 status;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int flags;
	struct mm_struct *mm;
	int tgid;
	struct task_struct *group_leader;
	unsigned long min_flt;
	unsigned long maj_flt;
	char comm[16];
	struct reclaim_state *reclaim_state;
	struct css_set *cgroups;
};

struct flush_tlb_info {
	struct mm_struct *mm;
	unsigned long start;
	unsigned long end;
	unsigned int initiating_cpu;
};

struct folio {
	unsigned long flags;
	struct list_head lru;
	unsigned int _folio_nr_pages;
};

struct migration_target_control {
	int nid;
};

struct zoneref {
	int zone_idx;
};

struct zonelist {
	struct zoneref _zonerefs[2];
};

struct vm_event_state {
	unsigned long event[2];
};

#pragma clang attribute pop

#endif
