// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "clients.h"
#include "metrics.h"
#include "probes.h"
#include "program.h"
#include "sample.h"

/* A label for names or cgroups has this many values; one idle so long makes room. */
#define LABEL_VALUES	64
#define LABEL_IDLE_S	600
#define FIRST_SLOT	7
#define MAX_LABELS	3

/* Each label is one level of the tree below @path. A null gives no series. */
static const struct family {
	const char *name, *path, *labels[MAX_LABELS + 1], *leaf, *help;
} families[] = {
	{ "shootdowns_total", "shootdowns.by_cause", { "cause" }, NULL,
	  "TLB shootdown interrupts." },
	{ "shootdowns_received_total", "shootdowns.by_cpu", { "cpu" }, NULL,
	  "Shootdowns that a CPU received." },
	{ "shootdowns_sent_total", "shootdowns.sent_by_cpu", { "cpu" }, NULL,
	  "Shootdowns that a CPU sent." },
	{ "shootdowns_full_total", "shootdowns.full", {}, NULL,
	  "Shootdowns of a whole address space." },
	{ "culprit_shootdowns_total", "named.culprits", { "comm" }, NULL,
	  "Shootdowns sent, by process name." },
	{ "victim_shootdowns_total", "named.victims", { "comm" }, NULL,
	  "Shootdowns received, by process name." },
	{ "culprit_cgroup_shootdowns_total", "named.culprit_cgroups", { "cgroup" }, NULL,
	  "Shootdowns sent, by cgroup." },
	{ "victim_cgroup_shootdowns_total", "named.victim_cgroups", { "cgroup" }, NULL,
	  "Shootdowns received, by cgroup." },
	{ "vcpu_flushes_total", "vcpu_flushes.by_cause", { "cause" }, NULL,
	  "Requests to flush every vCPU of a KVM guest." },
	{ "pages_migrated_total", "pages_migrated.by_reason", { "reason" }, NULL,
	  "Pages migrated." },
	{ "pages_failed_total", "pages_migrated.failed_by_reason", { "reason" }, NULL,
	  "Pages that failed to migrate." },
	{ "route_pages_migrated_total", "pages_migrated.routes", { "reason", "from", "to" }, "pages",
	  "Pages migrated between two nodes." },
	{ "route_pages_failed_total", "pages_migrated.routes", { "reason", "from", "to" }, "failed",
	  "Pages that failed to migrate between two nodes." },
	{ "faults_total", "faults.total", {}, NULL, "Page faults." },
	{ "faults_mmap_lock_total", "faults.mmap_lock", {}, NULL,
	  "Page faults that took mmap_lock, not a per-VMA lock." },
	{ "hint_faults_total", "now.hint_faults", {}, NULL, "NUMA hint faults." },
	{ "hint_faults_local_total", "faults.hint_local", {}, NULL,
	  "NUMA hint faults on the faulting CPU's own node." },
	{ "policy_loaded", "now.policy_loaded", {}, NULL, "Whether the module is loaded." },
	{ "policy_enabled", "now.policy.enabled", {}, NULL, "Whether the policy is on." },
	{ "policy_held_frames", "now.policy.held_frames", {}, NULL,
	  "Page frames that wait for a deferred flush." },
	{ "policy_events_total", "policy.stats", { "event" }, NULL, "The module's counters." },
	{ "dropped_total", "dropped", { "what" }, NULL, "What the probes could not keep." },
	{ "feature_available", "now.features", { "feature" }, NULL,
	  "Whether this kernel can give a figure." },
	{ "clients", "now.clients", {}, NULL, "Clients on the socket." },
	{ "clients_dropped_total", "now.clients_dropped", {}, NULL,
	  "Clients disconnected for reading too slowly." },
};

static const struct {
	const char *name, *path, *help;
} histograms[] = {
	{ "wait_seconds", "shootdowns.wait", "Time that a sender waits for its shootdowns." },
	{ "handler_seconds", "shootdowns.handler", "Time in the shootdown handler." },
	{ "migration_seconds", "pages_migrated.latency", "Time in one call of migrate_pages()." },
	{ "stall_seconds", "pages_migrated.stall", "Time that a task sleeps on a migrating page." },
};

/*
 * The sum of the samples, and three members of our own: "named" has the rankings'
 * counters, "seen" when each last rose, and "now" what is not a sum.
 */
static json_object *total;

static void add_named(json_object *sample, const char *ranking, const char *label)
{
	json_object *counts = tree_child(tree_child(total, "named"), ranking);
	json_object *seen = tree_child(tree_child(total, "seen"), ranking), *row;
	double now = tree_real(total, "seconds");

	json_object_object_foreach(seen, idle, when) {
		if (now - json_object_get_double(when) > LABEL_IDLE_S) {
			json_object_object_del(counts, idle);
			json_object_object_del(seen, idle);
		}
	}
	tree_add(counts, OTHER_ROW, 0);
	for (size_t i = 0; (row = tree_row(tree_get(sample, ranking), i)); i++) {
		const char *name = tree_string(row, label);

		if (!json_object_object_get(counts, name) &&
		    json_object_object_length(counts) > LABEL_VALUES)
			name = OTHER_ROW;
		tree_add(counts, name, tree_int(row, "shootdowns"));
		if (strcmp(name, OTHER_ROW))
			tree_set_real(seen, name, now);
	}
	json_object_object_del(sample, ranking);
}

static void set_present(json_object *sample)
{
	json_object *now = json_object_new_object(), *missing;
	struct client_counts clients = clients_count();

	json_object_object_add(total, "now", now);
	json_object_object_add(now, "policy", json_object_get(tree_get(sample, "policy")));
	tree_add(now, "policy_loaded", !!tree_get(sample, "policy"));
	tree_add(now, "clients", clients.connected);
	tree_add(now, "clients_dropped", clients.dropped);
	/* The remote ones alone are a difference, which a race can make step back. */
	if (tree_get(total, "faults.hint_local"))
		tree_add(now, "hint_faults", tree_int(total, "faults.hint_local") +
					     tree_int(total, "faults.hint_remote"));
	for (enum feature feature = 0; feature < NR_FEATURES; feature++)
		tree_add(tree_child(now, "features"), features[feature].name, 1);
	for (size_t i = 0; (missing = tree_row(tree_get(sample, "unavailable"), i)); i++)
		tree_add(tree_get(now, "features"), json_object_get_string(missing), -1);
}

void metrics_add(json_object *sample)
{
	total = total ?: json_object_new_object();
	add_named(sample, "culprits", "comm");
	add_named(sample, "victims", "comm");
	add_named(sample, "culprit_cgroups", "cgroup");
	add_named(sample, "victim_cgroups", "cgroup");
	/* Too many series on a large machine; the socket has them. */
	json_object_object_del(tree_get(sample, "shootdowns"), "matrix");
	json_object_object_del(sample, "cpus");
	sample_add(total, sample);
	set_present(sample);
	json_object_put(sample);
}

/* Names are clean text already, so there is no newline to escape. */
static void write_label(FILE *out, char before, const char *label, const char *value)
{
	fprintf(out, "%c%s=\"", before, label);
	for (; *value; value++) {
		if (*value == '"' || *value == '\\')
			fputc('\\', out);
		fputc(*value, out);
	}
	fputc('"', out);
}

static void write_series(FILE *out, const struct family *family, json_object *tree,
			 const char **values, int depth)
{
	if (family->labels[depth]) {
		tree_for_each(member, tree) {
			values[depth] = member_key(member);
			write_series(out, family, member_value(member), values, depth + 1);
		}
		return;
	}
	fprintf(out, "tlbhush_%s", family->name);
	for (int i = 0; i < depth; i++)
		write_label(out, i ? ',' : '{', family->labels[i], values[i]);
	fprintf(out, "%s %" PRId64 "\n", depth ? "}" : "",
		family->leaf ? tree_int(tree, family->leaf) : json_object_get_int64(tree));
}

static void write_heading(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP tlbhush_%s %s\n# TYPE tlbhush_%s %s\n", name, help, name, type);
}

static void write_histogram(FILE *out, const char *name, json_object *times)
{
	int64_t below = 0, count = tree_int(times, "count");

	for (int slot = 0; slot < HIST_SLOTS - 1; slot++) {
		char edge[24];

		sprintf(edge, "%ld", 1L << slot);
		below += tree_int(tree_get(times, "buckets"), edge);
		if (slot >= FIRST_SLOT)
			fprintf(out, "tlbhush_%s_bucket{le=\"%.9f\"} %" PRId64 "\n", name,
				(1L << slot) / 1e9, below);
	}
	fprintf(out, "tlbhush_%s_bucket{le=\"+Inf\"} %" PRId64 "\n", name, count);
	fprintf(out, "tlbhush_%s_sum %.9f\n", name, tree_int(times, "sum_ns") / 1e9);
	fprintf(out, "tlbhush_%s_count %" PRId64 "\n", name, count);
}

void metrics_write(FILE *out)
{
	const char *values[MAX_LABELS];

	for (const struct family *family = families; family < families + ARRAY_SIZE(families);
	     family++) {
		write_heading(out, family->name, strstr(family->name, "_total") ? "counter" : "gauge",
			      family->help);
		if (tree_get(total, family->path))
			write_series(out, family, tree_get(total, family->path), values, 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(histograms); i++) {
		write_heading(out, histograms[i].name, "histogram", histograms[i].help);
		if (tree_get(total, histograms[i].path))
			write_histogram(out, histograms[i].name, tree_get(total, histograms[i].path));
	}
}
