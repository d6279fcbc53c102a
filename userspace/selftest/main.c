// SPDX-License-Identifier: GPL-2.0
/* tlbhush selftest: reads the options, deals out the CPUs, and starts trials. */
#include <sched.h>
#include <sys/param.h>

#include "options.h"
#include "report.h"
#include "step.h"
#include "trial.h"

#define MAX_PROCESSES		16
#define DEFAULT_PROCESSES	4
#define CPUS_PER_TRIAL		(MAX_THREADS + 2)

enum { OPTION_FIRST = 256, OPTION_COVER, OPTION_DISRUPTIVE };

static long seed = -1, first, trials = 500, processes;
static double time_limit = 30;
static const char *directory;
static bool cover, disruptive, json, verbose;

static int allowed_cpus[CPU_SETSIZE], nr_cpus;

static error_t parse(int key, char *value, struct argp_state *state)
{
	(void)state;
	if (key == 's')
		seed = option_number("--seed", value, 0, INT_MAX);
	else if (key == OPTION_FIRST)
		first = option_number("--first", value, 0, INT_MAX);
	else if (key == 'n')
		trials = option_number("--trials", value, 1, INT_MAX);
	else if (key == 't')
		time_limit = option_time("--time", value, 0.1, 7 * 86400);
	else if (key == 'P')
		processes = option_number("--processes", value, 1, MAX_PROCESSES);
	else if (key == 'd')
		directory = value;
	else if (key == OPTION_COVER)
		cover = true;
	else if (key == OPTION_DISRUPTIVE)
		disruptive = true;
	else if (key == 'j')
		json = true;
	else if (key == 'v')
		verbose = true;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		OPTION("seed", 's', "N", "Make the same choices as the run with this seed"),
		OPTION("first", OPTION_FIRST, "N", "Begin with this trial (default 0)"),
		OPTION("trials", 'n', "N", "Stop after this many trials (default 500)"),
		OPTION("time", 't', "TIME", "Start no trial after this long (default 30s)"),
		OPTION("cover", OPTION_COVER, NULL, "Go past --trials until each step has taken effect"),
		OPTION("processes", 'P', "N", "Trials at once (default: one for 5 CPUs, at most 4)"),
		OPTION("directory", 'd', "DIR", "For temporary files (default $TMPDIR or /var/tmp)"),
		OPTION("disruptive", OPTION_DISRUPTIVE, NULL,
		       "Also compact, reclaim, poison and offline the machine's memory. Only for a disposable guest"),
		OPTION("json", 'j', NULL, "Report as one line of JSON"),
		OPTION("verbose", 'v', NULL, "Describe each round on standard error"),
		{}
	},
	.parser = parse,
	.doc = "Checks that no CPU uses a stale translation while pages move.\n"
	       "\vExits with 0 if it passed, 1 on wrong data, 2 on an error, and 3 if the data\n"
	       "was right but the module took no shortcut.\n\n"
	       "Examples:\n"
	       "  tlbhush selftest\n"
	       "  taskset -c 8-15 tlbhush selftest --time 10m --trials 100000\n"
	       "  tlbhush selftest --seed 7 --first 41 --trials 1 --verbose",
};

static void find_cpus(void)
{
	cpu_set_t set;

	must(sched_getaffinity(0, sizeof(set), &set));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &set))
			allowed_cpus[nr_cpus++] = cpu;
	if (!processes)
		processes = MIN(MAX(nr_cpus / CPUS_PER_TRIAL, 1), DEFAULT_PROCESSES);
	if (nr_cpus < 2 * processes)
		errx(EXIT_USAGE, "%ld CPUs are needed, two for each of --processes, and only %d may be used",
		     2 * processes, nr_cpus);
}

/* Each slot has its own share of the CPUs, and its trials go round that share. */
static struct cpus deal_cpus(int slot, long number)
{
	int share = nr_cpus / processes, used = MIN(share, CPUS_PER_TRIAL);
	int dealt[CPUS_PER_TRIAL];
	struct cpus cpus = { .threads = MAX(used - 2, 1) };

	for (int i = 0; i < used; i++)
		dealt[i] = allowed_cpus[(number + i * share / used) % share * processes + slot];
	cpus.director = dealt[0];
	cpus.spare = dealt[used > 2 ? used - 1 : 0];
	memcpy(cpus.thread, dealt + 1, cpus.threads * sizeof(*dealt));
	return cpus;
}

static bool wants_more(long started, double deadline, const sigset_t *stop)
{
	static bool stopped;

	stopped |= sigtimedwait(stop, NULL, &(struct timespec){}) > 0;
	if (stopped || monotonic_time() > deadline)
		return false;
	return started < trials || (cover && !report_complete());
}

/* Returns the status of the first trial that did not pass. */
static int run_trials(void)
{
	struct { pid_t pid; long number; } slots[MAX_PROCESSES] = {};
	double deadline = monotonic_time() + time_limit;
	sigset_t stop = block_stop_signals();
	int status = 0, running = 0, wait_status;
	long next = first;
	pid_t ended;

	for (;;) {
		for (int i = 0; i < processes && !status; i++) {
			if (slots[i].pid || !wants_more(next - first, deadline, &stop))
				continue;
			slots[i].number = next;
			slots[i].pid = fork_bound();
			if (!slots[i].pid)
				trial_run(&(struct trial){ seed, next, verbose, deal_cpus(i, next) });
			next++;
			running++;
		}
		if (!running)
			return status;
		ended = must(wait(&wait_status));
		for (int i = 0; i < processes; i++) {
			if (slots[i].pid != ended)
				continue;
			slots[i].pid = 0;
			running--;
			if (status || !wait_status)
				continue;
			status = trial_status(wait_status);
			warnx("to replay, add: --seed %ld --first %ld --trials 1", seed,
			      slots[i].number);
		}
	}
}

int main(int argc, char **argv)
{
	program_init();
	argv[0] = "tlbhush selftest";
	program_invocation_short_name = argv[0];
	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	if (disruptive && geteuid())
		errx(EXIT_USAGE, "--disruptive needs root");
	if (seed < 0)
		seed = arc4random_uniform(1000000);
	/* An ignored SIGCHLD is inherited, and would discard the trials' verdicts. */
	signal(SIGCHLD, SIG_DFL);
	find_cpus();
	machine_probe(directory ?: getenv("TMPDIR") ?: "/var/tmp", disruptive);
	tally = map_zeroes(sizeof(*tally), MAP_SHARED);
	report_start();
	return report_print(seed, run_trials(), cover, json);
}
