/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the probes' maps into samples. */
#ifndef TLBHUSH_COLLECTOR_H
#define TLBHUSH_COLLECTOR_H

#include "policy.h"
#include "probes.h"
#include "sample.h"

struct collector {
	struct probes probes;
	struct policy_watch policy;
	struct hash *matrix, *processes, *routes;
	struct cpu_stats *cpus, *cpus_before;
	struct fault_counts *faults_before;
	__u64 missed_before;
	double time_before;
};

/* Attaches the probes, and starts the first sample. */
struct collector *collector_start(const struct settings *settings);
/* The first line of a stream of samples. */
json_object *collector_header(const struct collector *collector);
/* What happened since the last call. */
json_object *collector_sample(struct collector *collector);

#endif
