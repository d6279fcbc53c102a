// SPDX-License-Identifier: GPL-2.0
/* tlbhush stat: one summary of the whole system. */
#include <inttypes.h>

#include "policy.h"
#include "program.h"
#include "text.h"
#include "window.h"

#define TOP_ROWS	5
#define TOP_CPUS	8

static void print_counts(FILE *out, const char *prefix, json_object *counts, double total, int room)
{
	struct lh_entry *top[room];
	int rows = tree_largest(counts, top, room);

	for (int i = 0; i < rows; i++)
		fprintf(out, "%14" PRId64 "    %s%-*s %5.1f%%\n", member_int(top[i]), prefix,
			*prefix ? 12 : 16, member_key(top[i]), 100 * member_int(top[i]) / total);
}

static void print_figure(FILE *out, json_object *sample, const char *path, const char *label)
{
	fprintf(out, "%14s  %s\n", tree_get(sample, path) ? tree_string(sample, path) : "unavailable",
		label);
}

static void print_times(FILE *out, json_object *sample, const char *path, const char *label)
{
	json_object *times = tree_get(sample, path);

	if (!tree_int(times, "count")) {
		fprintf(out, "%14s  %s\n", times ? "0" : "unavailable", label);
		return;
	}
	fprintf(out, "%14" PRId64 "  %-22s %7s in all, half <= %s, 99%% <= %s\n",
		tree_int(times, "count"), label, text_duration(tree_int(times, "sum_ns")).s,
		text_duration(histogram_quantile(times, 0.5)).s,
		text_duration(histogram_quantile(times, 0.99)).s);
}

static void print_ranking(FILE *out, json_object *sample, const char *name)
{
	json_object *ranking = tree_get(sample, name), *row;
	int64_t rest = 0;

	if (tree_row(ranking, 0))
		fprintf(out, "\n%14s  %7s %-16s %-14s %s\n", name, "pid", "name", "main cause", "cgroup");
	for (int i = 0; i < TOP_ROWS && (row = tree_row(ranking, i)); i++)
		fprintf(out, "%14" PRId64 "  %7s %s %-14s %s\n", tree_int(row, "shootdowns"),
			tree_string(row, "pid"), text_fit(tree_string(row, "comm"), 16).s,
			main_cause(row), tree_string(row, "cgroup"));
	for (int i = TOP_ROWS; (row = tree_row(ranking, i)); i++)
		rest += tree_int(row, "shootdowns");
	if (rest)
		fprintf(out, "%14" PRId64 "  %7s %s\n", rest, "", OTHER_ROW);
}

static void print_shootdowns(FILE *out, json_object *sample)
{
	json_object *all = tree_get(sample, "shootdowns");

	fprintf(out, "%14" PRId64 "  shootdowns in %.2f s (%" PRId64 " full, %" PRId64 " ranged)\n",
		tree_int(all, "total"), tree_real(sample, "seconds"), tree_int(all, "full"),
		tree_int(all, "ranged"));
	print_counts(out, "", tree_get(all, "by_cause"), tree_int(all, "total"), NR_CAUSES);
	print_counts(out, "CPU ", tree_get(all, "by_cpu"), tree_int(all, "total"), TOP_CPUS);
	print_times(out, all, "wait", "waits by senders");
	print_times(out, all, "handler", "handler runs");
	print_figure(out, sample, "vcpu_flushes.total", "flushes of KVM guests");
}

static void print_migration(FILE *out, json_object *pages)
{
	print_figure(out, pages, "total", "pages migrated");
	print_counts(out, "", tree_get(pages, "by_reason"), tree_int(pages, "total"), NR_CAUSES);
	print_figure(out, pages, "failed", "pages failed to migrate");
	if (tree_get(pages, "interrupts_per_page"))
		fprintf(out, "%14.4f  interrupts per page\n", tree_real(pages, "interrupts_per_page"));
	print_times(out, pages, "latency", "migration calls");
	print_times(out, pages, "stall", "sleeps on moving pages");
}

static void print_summary(FILE *out, json_object *sample)
{
	print_shootdowns(out, sample);
	fputc('\n', out);
	print_migration(out, tree_get(sample, "pages_migrated"));
	fputc('\n', out);
	print_figure(out, sample, "faults.total", "page faults");
	print_figure(out, sample, "faults.vma_lock", "  under a per-VMA lock");
	print_figure(out, sample, "faults.mmap_lock", "  under mmap_lock");
	print_figure(out, sample, "faults.hint_local", "  NUMA hints, local");
	print_figure(out, sample, "faults.hint_remote", "  NUMA hints, remote");
	fputc('\n', out);
	print_figure(out, sample, "policy.stats.elided", "elided by the policy");
	print_figure(out, sample, "policy.stats.deferred", "deferred by the policy");
	print_figure(out, sample, "policy.stats.settled", "settled by the policy");
	if (policy_is_dry_run(sample)) {
		print_figure(out, sample, "policy.stats.would_elide", "would be elided (dry run)");
		print_figure(out, sample, "policy.stats.would_defer", "would be deferred (dry run)");
	}
	print_ranking(out, sample, "culprits");
	print_ranking(out, sample, "victims");
	tree_for_each(kind, tree_get(sample, "dropped"))
		if (member_int(kind))
			fprintf(out, "%14" PRId64 "  dropped: %s\n", member_int(kind), member_key(kind));
}

static int stat_run(struct arguments *arguments)
{
	struct collector *collector = collector_start(&arguments->settings);
	FILE *out = output_open(arguments->output);
	struct window window;
	json_object *total = window_measure(&window, arguments, collector);

	if (arguments->json)
		tree_print(out, total);
	else
		print_summary(out, total);
	output_flush(out);
	return window.status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count shootdowns, migrations and faults while a command runs",
	.words = COMMAND_WORDS,
	.help = "Counts on the whole system until COMMAND ends, and exits with its status. Without one, counts until Ctrl-C.\vExamples:\n"
		"  tlbhush stat -- make -j8\n"
		"  tlbhush stat --cpu 3 --duration 10s --json",
	.options = (const struct argp_option[]){
		OPTION_JSON,
		OPTION_OUTPUT_FILE,
		OPTION_DURATION("Stop after this long"),
		{}
	},
	.filters = true,
	.runs_command = true,
	.run = stat_run,
};
