// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "policy.h"
#include "report.h"
#include "step.h"

static struct policy_watch watch;
static json_object *counters;	/* the module's, since the start */
static double started;

static void update_counters(void)
{
	json_object *sample = policy_sample(&watch);

	tree_for_each(counter, tree_get(sample, "stats"))
		tree_add(counters, member_key(counter), member_int(counter));
	json_object_put(sample);
}

void report_start(void)
{
	json_object_put(policy_sample(&watch));
	counters = json_object_new_object();
	started = monotonic_time();
}

/* Empty without the module. */
static const char *module_status(void)
{
	char *text = file_read(POLICY_DIR "/status");

	return strsep(&text, "\n");
}

static bool module_acts(void)
{
	return !strcmp(module_status(), "on");
}

/* Only a move between nodes is ever deferred. */
static const char *shortcut_not_taken(void)
{
	update_counters();
	if (!tree_int(counters, "elided"))
		return "no flush was elided: check the module's settings, or run for longer";
	if (!tree_int(counters, "deferred") && machine.features & NODES)
		return "no flush was deferred: check the module's settings, or run for longer";
	return NULL;
}

bool report_complete(void)
{
	return steps_covered() && !(module_acts() && shortcut_not_taken());
}

static const char *doubt(bool cover)
{
	const char *shortcut = shortcut_not_taken();

	if (!*module_status())
		return "the tlbhush module is not loaded, so its shortcuts were not tested";
	if (!module_acts())
		return "the tlbhush module is not on, so its shortcuts were not tested";
	if (cover && !steps_covered())
		return "some steps never took effect";
	return shortcut;
}

static void add_steps(json_object *report)
{
	for (int table = 0; table < NR_TABLES; table++) {
		json_object *rows = tree_child(tree_child(report, "steps"), table_names[table]);

		for_each_step(step, table) {
			json_object *row = tree_child(rows, step->name);

			tree_add(row, "runs", step_count(table, step)->runs);
			tree_add(row, "pages", step_count(table, step)->pages);
			if (machine_lacks(step->needs))
				tree_set_string(row, "needs", machine_lacks(step->needs));
		}
	}
}

static void print_text(json_object *report)
{
	tree_for_each(table, tree_get(report, "steps")) {
		printf("%-18s %8s %10s\n", member_key(table), "runs", "pages");
		tree_for_each(step, member_value(table)) {
			json_object *row = member_value(step);

			printf("  %-16s ", member_key(step));
			if (tree_get(row, "needs"))
				printf("%8s %10s  needs %s\n", "-", "-", tree_string(row, "needs"));
			else
				printf("%8" PRId64 " %10" PRId64 "\n", tree_int(row, "runs"),
				       tree_int(row, "pages"));
		}
	}
	printf("\nseed %s: %s trials, %s rounds, %.1f s\n", tree_string(report, "seed"),
	       tree_string(report, "trials"), tree_string(report, "rounds"),
	       tree_real(report, "seconds"));
	if (tree_get(report, "module"))
		printf("module %s: %" PRId64 " pages elided, %" PRId64 " deferred%s\n",
		       tree_string(report, "module"), tree_int(counters, "elided"),
		       tree_int(counters, "deferred"),
		       machine.features & NODES ? "" : " (deferral needs two memory nodes)");
	printf("%s: %s\n", tree_string(report, "result"), tree_string(report, "reason"));
}

int report_print(long seed, int status, bool cover, bool json)
{
	static const char *const results[] = { "passed", "failed", "error", "inconclusive" };
	json_object *report = json_object_new_object();
	const char *reason = doubt(cover);

	if (status == EXIT_WRONG) {
		reason = "a trial read wrong data, or hung";
	} else if (status) {
		status = EXIT_TROUBLE;
		reason = "a trial could not go on";
	} else if (reason) {
		status = EXIT_INCONCLUSIVE;
	}
	tree_set_string(report, "result", results[status]);
	tree_set_string(report, "reason", reason ?: "every load and store matched the model");
	tree_add(report, "seed", seed);
	tree_add(report, "trials", tally->trials);
	tree_add(report, "rounds", tally->rounds);
	tree_add(report, "contested_rounds", tally->contested);
	tree_set_real(report, "seconds", monotonic_time() - started);
	if (*module_status())
		tree_set_string(report, "module", module_status());
	json_object_object_add(report, "counters", counters);
	add_steps(report);
	if (json)
		tree_print(stdout, report);
	else
		print_text(report);
	output_flush(stdout);
	json_object_put(report);
	return status;
}
