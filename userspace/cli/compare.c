// SPDX-License-Identifier: GPL-2.0
/* tlbhush compare: one command, with the policy off and on by turns. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"
#include "verdict.h"
#include "window.h"

static const char *const figure_names[] = {
	"shootdowns", "pages_migrated", "pages_reclaimed", "seconds"
};
static const char *const side_names[] = { "off", "on" };

static pid_t guardian;
static int lifeline;

static void await_guardian(void)
{
	close(lifeline);
	waitpid(guardian, NULL, 0);
}

/* A process that outlives us puts the switch back, so that even SIGKILL does. */
static void restore_at_exit(const char *enabled)
{
	sigset_t all, before;
	int ends[2];

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	guardian = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (guardian < 0)
		err(1, "cannot start the process that restores the policy");
	if (!guardian) {
		setsid();
		close(ends[1]);
		if (read(ends[0], &(char){ 0 }, 1) || policy_write("enabled", enabled))
			warnx("could not restore enabled=%s", enabled);
		_exit(0);
	}
	close(ends[0]);
	lifeline = ends[1];
	atexit(await_guardian);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* Reclaim is work too, and the probes do not count its pages. */
static double pages_reclaimed(void)
{
	FILE *vmstat = fopen("/proc/vmstat", "re");
	double value, pages = 0;
	char name[64];

	if (!vmstat)
		err(1, "cannot read /proc/vmstat");
	while (fscanf(vmstat, "%63s %lf", name, &value) == 2)
		if (!strcmp(name, "pgsteal_anon") || !strcmp(name, "pgsteal_file"))
			pages += value;
	fclose(vmstat);
	return pages;
}

static void run_side(struct comparison *comparison, enum side side, struct arguments *arguments,
		     struct collector *collector)
{
	int error = policy_write("enabled", side == ON ? "1" : "0");
	double reclaimed = pages_reclaimed();
	struct window window;
	json_object *sample;

	if (error)
		errx(1, "cannot turn the policy %s: %s", side_names[side], strerror(error));
	sample = window_measure(&window, arguments, collector);
	if (window.stopped_by)
		errx(128 + window.stopped_by, "interrupted; no verdict");
	if (window.status)
		errx(window.status, "%s exited with %d with the policy %s; no verdict",
		     arguments->words[0], window.status, side_names[side]);
	if (!tree_get(sample, "policy") || tree_int(sample, "policy.enabled") != side)
		errx(1, "something else switched the policy during the run; no verdict");

	spread_add(&comparison->figures[SHOOTDOWNS][side], tree_int(sample, "shootdowns.total"));
	spread_add(&comparison->figures[PAGES_MIGRATED][side],
		   tree_int(sample, "pages_migrated.total"));
	spread_add(&comparison->figures[PAGES_RECLAIMED][side], pages_reclaimed() - reclaimed);
	spread_add(&comparison->figures[SECONDS][side], tree_real(sample, "seconds"));
	json_object_put(sample);
}

static void print_json(FILE *out, const struct comparison *comparison, int rounds)
{
	enum figure unlike = unlike_work(comparison);
	json_object *result = json_object_new_object();

	tree_add(result, "rounds", rounds);
	for (enum side side = OFF; side < NR_SIDES; side++) {
		for (enum figure figure = 0; figure < NR_FIGURES; figure++) {
			const struct spread *spread = &comparison->figures[figure][side];
			json_object *tree = tree_child(tree_child(result, side_names[side]),
						       figure_names[figure]);

			tree_set_real(tree, "mean", spread->mean);
			tree_set_real(tree, "stddev", spread_deviation(spread));
			tree_set_real(tree, "min", spread->min);
			tree_set_real(tree, "max", spread->max);
		}
	}
	json_object_object_add(result, "unlike_work", NULL);
	json_object_object_add(result, "verdict", NULL);
	if (unlike < NR_FIGURES) {
		tree_set_string(result, "unlike_work", figure_names[unlike]);
	} else {
		json_object *verdicts = tree_child(result, "verdict");

		tree_set_string(verdicts, "shootdowns", verdict(comparison, SHOOTDOWNS));
		tree_set_string(verdicts, "seconds", verdict(comparison, SECONDS));
	}
	tree_print(out, result);
}

static void print_table(FILE *out, const struct comparison *comparison, int rounds)
{
	enum figure unlike = unlike_work(comparison);

	fprintf(out, "\nMean and standard deviation of %d runs a side\n\n%-16s %23s %23s %9s\n",
		rounds, "", "policy off", "policy on", "change");
	for (enum figure figure = 0; figure < NR_FIGURES; figure++) {
		const struct spread *sides = comparison->figures[figure];
		int decimals = figure == SECONDS ? 3 : 0;

		fprintf(out, "%-16s", figure_names[figure]);
		for (enum side side = OFF; side < NR_SIDES; side++)
			fprintf(out, " %11.*f +- %8.*f", decimals, sides[side].mean, decimals,
				spread_deviation(&sides[side]));
		if (sides[OFF].mean)
			fprintf(out, " %+8.1f%%", 100 * (sides[ON].mean / sides[OFF].mean - 1));
		fputc('\n', out);
	}
	if (unlike < NR_FIGURES)
		fprintf(out, "\nNo verdict: the two sides did unlike work (%s).\n",
			figure_names[unlike]);
	else
		fprintf(out, "\nWith the policy on: shootdowns %s, time %s.\n"
			"A figure is unclear if the sides' runs overlap, or with under %d rounds.\n",
			verdict(comparison, SHOOTDOWNS), verdict(comparison, SECONDS), VERDICT_ROUNDS);
}

static int compare_run(struct arguments *arguments)
{
	struct comparison comparison = {};
	struct collector *collector;
	json_object *files;
	FILE *out;

	if (!arguments->words)
		errx(EXIT_USAGE, "compare needs a command to run: tlbhush compare -- COMMAND");
	files = policy_require();
	/* The status then gives the reason. */
	if (strchr(tree_string(files, "status"), ':'))
		errx(1, "the policy cannot be switched on: %s", tree_string(files, "status"));
	if (tree_int(files, "dry_run"))
		errx(1, "a dry run saves nothing to compare: run \"tlbhush policy dry_run=off\"");
	collector = collector_start(&arguments->settings);
	out = output_open(arguments->output);
	restore_at_exit(tree_string(files, "enabled"));

	/* Off, on, on, off: a steady drift then favours neither side. */
	for (int run = 0; run < 2 * arguments->rounds; run++)
		run_side(&comparison, (run + 1) / 2 % 2, arguments, collector);
	(arguments->json ? print_json : print_table)(out, &comparison, arguments->rounds);
	output_flush(out);
	return 0;
}

const struct command compare_command = {
	.name = "compare",
	.summary = "run a command with the policy off and on",
	.words = "-- COMMAND [ARG...]",
	.help = "Runs COMMAND with the policy off and on by turns, and then puts the switch back. The policy is switched for the whole system.\vExample:\n"
		"  tlbhush compare --rounds 10 -- ./benchmark",
	.options = (const struct argp_option[]){
		OPTION_ROUNDS("Runs on each side (default 5)"),
		OPTION_JSON,
		OPTION_OUTPUT_FILE,
		{}
	},
	.defaults = { .rounds = 5 },
	.runs_command = true,
	.run = compare_run,
};
