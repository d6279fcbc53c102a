/* SPDX-License-Identifier: GPL-2.0 */
/* Loads and attaches as much of bpf/ as this kernel can take. */
#ifndef TLBHUSH_PROBES_H
#define TLBHUSH_PROBES_H

#include "observer.h"

enum feature {
	FEATURE_SHOOTDOWNS,
	FEATURE_MIGRATION,
	FEATURE_ROUTES,
	FEATURE_STALLS,
	FEATURE_NUMA_SCAN,
	FEATURE_THP,
	FEATURE_WRITEBACK,
	FEATURE_FAULTS,
	FEATURE_HINT_FAULTS,
	FEATURE_FAULT_LOCKS,
	FEATURE_VCPU_FLUSHES,
	FEATURE_PATCH,
	NR_FEATURES
};

struct feature_info {
	const char *name;
	const char *needs;	/* for people: what a kernel without it lacks */
	const char *programs;	/* prefixes of the names in bpf/ */
	const char *functions;	/* that must exist, besides those probed */
};

extern const struct feature_info features[NR_FEATURES];

struct probes {
	struct tlbhush_bpf *bpf;
	int nr_cpus;		/* possible ones, online or not */
	bool has[NR_FEATURES];
};

/* Exits with a remedy if shootdowns cannot be counted. They detach at exit. */
void probes_attach(struct probes *probes, const struct settings *settings);
/* How often the kernel skipped a program because it was running on that CPU. */
__u64 probes_missed(const struct probes *probes);

#endif
