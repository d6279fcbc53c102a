// SPDX-License-Identifier: GPL-2.0
#include <bpf/bpf.h>
#include <sys/utsname.h>

#include "cause.h"
#include "collector.h"
#include "events.h"
#include "hash.h"
#include "program.h"
#include "text.h"
#include "tlbhush.skel.h"

/* Processes come and go, so their table is emptied long before it is full. */
#define PROCESSES_KEPT	1024

static bool cause_available(const struct probes *probes, enum cause cause)
{
	if (cause == CAUSE_NUMA_SCAN)
		return probes->has[FEATURE_NUMA_SCAN];
	if (cause == CAUSE_THP)
		return probes->has[FEATURE_THP];
	if (cause == CAUSE_WRITEBACK)
		return probes->has[FEATURE_WRITEBACK];
	return !cause_is_migration(cause) || probes->has[FEATURE_MIGRATION];
}

/* Adds the counts that are not zero to the object at @key; returns their sum. */
static __u64 add_causes(json_object *parent, const char *key, const struct by_cause *counts)
{
	json_object *causes = tree_child(parent, key);
	__u64 sum = 0;

	for (enum cause cause = 0; cause < NR_CAUSES; cause++) {
		if (BY_CAUSE(*counts, cause))
			tree_add(causes, cause_name(cause), BY_CAUSE(*counts, cause));
		sum += BY_CAUSE(*counts, cause);
	}
	return sum;
}

static void add_histogram(json_object *parent, const char *key, const struct histogram *times)
{
	json_object *histogram = tree_child(parent, key);
	json_object *buckets = tree_child(histogram, "buckets");
	__u64 count = 0;

	for (int slot = 0; slot < HIST_SLOTS; slot++) {
		if (times->log2_ns[slot])
			tree_add_at(buckets, 1L << slot, times->log2_ns[slot]);
		count += times->log2_ns[slot];
	}
	tree_add(histogram, "count", count);
	tree_add(histogram, "sum_ns", times->sum_ns);
}

static void add_shootdowns(json_object *sample, int cpu, const struct cpu_stats *stats)
{
	json_object *all = tree_child(sample, "shootdowns");
	__u64 received = add_causes(all, "by_cause", &stats->received);
	json_object *here = tree_child_at(tree_child(sample, "cpus"), cpu);

	add_causes(here, "received", &stats->received);
	tree_add(all, "total", received);
	tree_add_at(tree_child(all, "by_cpu"), cpu, received);
	tree_add_at(tree_child(all, "sent_by_cpu"), cpu, add_causes(here, "sent", &stats->sent));
	/* Reading the map is not atomic, so a handler may be half counted. */
	tree_add(all, "full", stats->full);
	tree_add(all, "ranged", received > stats->full ? received - stats->full : 0);
	add_histogram(all, "wait", &stats->wait);
	add_histogram(all, "handler", &stats->handler);
}

static void add_migration(json_object *sample, int cpu, const struct cpu_stats *stats)
{
	json_object *pages = tree_child(sample, "pages_migrated");

	tree_add(pages, "total", add_causes(pages, "by_reason", &stats->pages_migrated));
	tree_add(pages, "failed", add_causes(pages, "failed_by_reason", &stats->pages_failed));
	add_histogram(pages, "latency", &stats->migration);
	add_causes(tree_child_at(tree_child(sample, "cpus"), cpu), "pages_migrated",
		   &stats->pages_migrated);
}

/* When a CPU goes offline the kernel moves its counts to another: only sums hold. */
static void add_faults(struct collector *collector, json_object *faults, int cpu)
{
	struct fault_counts counts = { .cpu = cpu };
	struct bpf_test_run_opts run = {
		.sz = sizeof(run), .ctx_in = &counts, .ctx_size_in = sizeof(counts)
	};

	if (bpf_prog_test_run_opts(bpf_program__fd(collector->probes.bpf->progs.read_faults), &run))
		err(1, "cannot read the fault counters");
	counters_advance(&counts, &collector->faults_before[cpu], sizeof(counts));
	tree_add(faults, "total", counts.total);
	tree_add_at(tree_child(faults, "by_cpu"), cpu, (__s64)counts.total > 0 ? counts.total : 0);
	if (collector->probes.has[FEATURE_HINT_FAULTS]) {
		tree_add(faults, "hint_local", counts.hint_local);
		tree_add(faults, "hint_remote", counts.hint - counts.hint_local);
	}
	if (collector->probes.has[FEATURE_FAULT_LOCKS])
		tree_add(faults, "mmap_lock", collector->cpus[cpu].mmap_lock_faults);
}

static void add_dropped(json_object *sample, const struct dropped *counts)
{
	json_object *dropped = tree_child(sample, "dropped");

	tree_add(dropped, "culprits", counts->culprits);
	tree_add(dropped, "victims", counts->victims);
	tree_add(dropped, "matrix", counts->matrix);
	tree_add(dropped, "routes", counts->routes);
	tree_add(dropped, "events", counts->events);
	tree_add(dropped, "task_states", counts->task_states);
}

static void add_cpu(struct collector *collector, json_object *sample, int cpu)
{
	struct cpu_stats *stats = &collector->cpus[cpu];
	const bool *has = collector->probes.has;

	counters_advance(stats, &collector->cpus_before[cpu], sizeof(*stats));
	add_shootdowns(sample, cpu, stats);
	if (has[FEATURE_MIGRATION])
		add_migration(sample, cpu, stats);
	if (has[FEATURE_STALLS])
		add_histogram(tree_child(sample, "pages_migrated"), "stall", &stats->stall);
	if (has[FEATURE_FAULTS])
		add_faults(collector, tree_child(sample, "faults"), cpu);
	if (has[FEATURE_VCPU_FLUSHES]) {
		json_object *vcpus = tree_child(sample, "vcpu_flushes");

		tree_add(vcpus, "total", add_causes(vcpus, "by_cause", &stats->vcpu_flushes));
	}
	add_dropped(sample, &stats->dropped);
}

static void add_pair(void *matrix, const void *key, const void *value)
{
	const struct cpu_pair *pair = key;

	tree_add_at(tree_child_at(matrix, pair->sender), pair->receiver, *(const __u64 *)value);
}

static json_object *node_child(json_object *parent, int node)
{
	return node == NODE_UNKNOWN ? tree_child(parent, "unknown") : tree_child_at(parent, node);
}

static void add_route(void *routes, const void *key, const void *value)
{
	const struct route_counts *counts = value;
	const struct route *route = key;
	json_object *cell = tree_child(routes, cause_name(route->reason));

	cell = node_child(node_child(cell, route->from_node), route->to_node);
	tree_add(cell, "pages", counts->pages);
	tree_add(cell, "failed", counts->failed);
}

static json_object *new_row(const struct process *who, const char *cgroup, __u64 shootdowns)
{
	json_object *row = json_object_new_object();
	json_object *causes;

	describe_process(row, who);
	tree_set_string(row, "cgroup", text_clean(cgroup, CGROUP_LEN).s);
	tree_add(row, "shootdowns", shootdowns);
	causes = tree_child(row, "by_cause");
	if (shootdowns)
		tree_add(causes, cause_name(who->cause), shootdowns);
	return row;
}

static void rank(json_object *sample, const char *processes, const char *cgroups, json_object *row)
{
	ranking_add(tree_get(sample, processes), row);
	json_object_object_del(row, "pid");
	json_object_object_del(row, "comm");
	ranking_add(tree_get(sample, cgroups), row);
	json_object_put(row);
}

static void add_process(void *sample, const void *key, const void *value)
{
	const struct process_stats *stats = value;
	const struct process_counts *counts = &stats->counts;
	json_object *row;

	if (counts->sent) {
		row = new_row(key, stats->cgroup, counts->sent);
		tree_add(row, "wait_ns", counts->wait_ns);
		rank(sample, "culprits", "culprit_cgroups", row);
	}
	if (counts->received || counts->stall_ns) {
		row = new_row(key, stats->cgroup, counts->received);
		tree_add(row, "handler_ns", counts->handler_ns);
		tree_add(row, "stall_ns", counts->stall_ns);
		rank(sample, "victims", "victim_cgroups", row);
	}
}

/* What did not fit the kernel's table still counts in the rankings, as "other". */
static void add_unlisted(json_object *sample, const char *processes, const char *cgroups)
{
	int64_t count = tree_int(tree_get(sample, "dropped"), processes);
	json_object *row;

	if (!count)
		return;
	row = json_object_new_object();
	tree_set_string(row, "comm", OTHER_ROW);
	row_make_other(row);
	tree_add(row, "shootdowns", count);
	tree_child(row, "by_cause");
	rank(sample, processes, cgroups, row);
}

/* Every member, in order. What the kernel cannot give stays null. */
static json_object *empty_sample(const struct probes *probes)
{
	json_object *sample = json_tokener_parse(
		"{'type': 'sample', 'time': null, 'seconds': null,\n"
		" 'shootdowns': {'total': 0, 'by_cpu': {}, 'sent_by_cpu': {}, 'by_cause': {}},\n"
		" 'pages_migrated': {'total': null, 'by_reason': null, 'failed': null,\n"
		"  'failed_by_reason': null, 'routes': null, 'latency': null, 'stall': null},\n"
		" 'faults': {'total': null, 'by_cpu': null, 'hint_local': null,\n"
		"  'hint_remote': null, 'vma_lock': null, 'mmap_lock': null},\n"
		" 'vcpu_flushes': null, 'cpus': {}, 'culprits': [], 'victims': [],\n"
		" 'culprit_cgroups': [], 'victim_cgroups': [], 'unavailable': []}");

	for (enum cause cause = 0; cause < NR_CAUSES; cause++) {
		if (!cause_available(probes, cause))
			continue;
		tree_add(tree_get(sample, "shootdowns.by_cause"), cause_name(cause), 0);
		if (cause_is_migration(cause))
			tree_add(tree_child(tree_get(sample, "pages_migrated"), "by_reason"),
				 cause_name(cause), 0);
	}
	for (enum feature feature = 0; feature < NR_FEATURES; feature++)
		if (!probes->has[feature])
			json_object_array_add(tree_get(sample, "unavailable"),
					      json_object_new_string(features[feature].name));
	return sample;
}

json_object *collector_sample(struct collector *collector)
{
	const struct probes *probes = &collector->probes;
	json_object *sample = empty_sample(probes);
	__u64 missed = probes_missed(probes);
	double now = monotonic_time();

	if (bpf_map_lookup_elem(bpf_map__fd(probes->bpf->maps.cpus), &(__u32){ 0 }, collector->cpus))
		err(1, "cannot read the probes' counters");
	tree_set_real(sample, "time", unix_time());
	tree_set_real(sample, "seconds", now - collector->time_before);
	collector->time_before = now;
	for (int cpu = 0; cpu < probes->nr_cpus; cpu++)
		add_cpu(collector, sample, cpu);

	hash_read(collector->matrix, add_pair, tree_child(tree_get(sample, "shootdowns"), "matrix"));
	hash_read(collector->processes, add_process, sample);
	add_unlisted(sample, "culprits", "culprit_cgroups");
	add_unlisted(sample, "victims", "victim_cgroups");
	if (probes->has[FEATURE_ROUTES])
		hash_read(collector->routes, add_route,
			  tree_child(tree_get(sample, "pages_migrated"), "routes"));
	json_object_object_add(sample, "policy", policy_sample(&collector->policy));
	counters_advance(&missed, &collector->missed_before, sizeof(missed));
	tree_add(tree_get(sample, "dropped"), "probe_runs", missed);
	sample_finish(sample);
	return sample;
}

json_object *collector_header(const struct collector *collector)
{
	json_object *header = json_object_new_object();
	struct utsname system;

	uname(&system);
	tree_set_string(header, "type", "header");
	tree_set_string(header, "format", STREAM_FORMAT);
	tree_add(header, "version", STREAM_VERSION);
	tree_set_string(header, "host", text_clean(system.nodename, sizeof(system.nodename)).s);
	tree_set_string(header, "kernel", text_clean(system.release, sizeof(system.release)).s);
	tree_add(header, "cpus", collector->probes.nr_cpus);
	return header;
}

struct collector *collector_start(const struct settings *settings)
{
	struct collector *collector = allocate(1, sizeof(*collector));
	struct probes *probes = &collector->probes;
	const struct tlbhush_bpf *bpf;

	probes_attach(probes, settings);
	bpf = probes->bpf;
	collector->matrix = hash_open(bpf->maps.matrix, sizeof(__u64),
				      bpf_map__max_entries(bpf->maps.matrix) - 1);
	collector->processes = hash_open(bpf->maps.processes, sizeof(struct process_counts),
					 PROCESSES_KEPT);
	collector->routes = hash_open(bpf->maps.routes, sizeof(struct route_counts),
				      bpf_map__max_entries(bpf->maps.routes) / 2);
	collector->cpus = allocate(probes->nr_cpus, sizeof(struct cpu_stats));
	collector->cpus_before = allocate(probes->nr_cpus, sizeof(struct cpu_stats));
	collector->faults_before = allocate(probes->nr_cpus, sizeof(struct fault_counts));
	json_object_put(collector_sample(collector));
	return collector;
}
