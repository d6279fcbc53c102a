// SPDX-License-Identifier: GPL-2.0
/* tlbhush doctor: a first look, and what to do about it. */
#include <inttypes.h>

#include "cause.h"
#include "program.h"
#include "text.h"
#include "window.h"

#define DEFAULT_SECONDS	5

static const char *const remedies[NR_CAUSES] = {
	[CAUSE_OTHER] = "Find the code that sends them with tlbhush-stacks.",
	[CAUSE_COMPACTION] = "Lower vm.compaction_proactiveness, set transparent_hugepage/defrag\n"
		"to defer or never, or reserve huge pages at boot.",
	[CAUSE_MEMORY_FAILURE] = "Memory is failing: read the kernel log and the EDAC counters.",
	[CAUSE_MEMORY_HOTPLUG] = "Memory is going offline. Do that at a quiet time.",
	[CAUSE_MOVE_PAGES] = "A program or a cpuset change moves pages. Move more in each call,\n"
		"or place the memory well from the start.",
	[CAUSE_MBIND] = "Call mbind() before the memory is first touched.",
	[CAUSE_NUMA_HINT] = "Bind the process and its memory to a node (numactl), or set\n"
		"kernel.numa_balancing=0.",
	[CAUSE_CONTIG_RANGE] = "Allocate CMA buffers and gigantic pages once, at start-up.",
	[CAUSE_LONGTERM_PIN] = "Register RDMA, VFIO and io_uring buffers once, and reuse them.",
	[CAUSE_DEMOTION] = "The fast tier is too small for the hot pages. Give it room, or lower\n"
		"kernel.numa_balancing_promote_rate_limit_MBps.",
	[CAUSE_DAMON] = "Lower the quotas of the DAMON schemes that migrate.",
	[CAUSE_DEFERRED] = "Pages are written soon after they move. Try \"tlbhush policy defer=0\".",
	[CAUSE_RECLAIM] = "Memory is short: add some, raise the cgroup's limit, or protect the\n"
		"victim with memory.low.",
	[CAUSE_NUMA_SCAN] = "Bind the process and its memory to a node (numactl), which the scanner\n"
		"then skips, or set kernel.numa_balancing=0.",
	[CAUSE_MUNMAP] = "Reuse mappings. With glibc, raise MALLOC_MMAP_THRESHOLD_ and\n"
		"MALLOC_TRIM_THRESHOLD_. Give a thread that must not jitter its own process.",
	[CAUSE_MADVISE] = "Have the allocator return memory less often: jemalloc's dirty_decay_ms,\n"
		"tcmalloc's release rate, glibc's MALLOC_TRIM_THRESHOLD_.",
	[CAUSE_MPROTECT] = "Change protection less often: map code twice, or use protection keys.",
	[CAUSE_MREMAP] = "Reserve the address range once, and grow inside it.",
	[CAUSE_COW] = "Start programs with posix_spawn(), not fork(), and write new memory\n"
		"before reading it.",
	[CAUSE_FORK] = "Start programs with posix_spawn(), or from a process with one thread.",
	[CAUSE_EXIT] = "Short-lived processes wake idle CPUs as they end. Start fewer, or pin them.",
	[CAUSE_THP] = "Huge pages are split and rebuilt. Free memory in whole 2 MB units, or\n"
		"use MADV_NOHUGEPAGE there.",
	[CAUSE_KSM] = "Lower /sys/kernel/mm/ksm/pages_to_scan, or do not merge this memory.",
	[CAUSE_WRITEBACK] = "Write with write(), not through a shared mapping, or sync less often.",
	[CAUSE_TRUNCATE] = "Truncate mapped files, or punch holes in them, less often.",
};

static bool policy_acts_on(enum cause cause)
{
	return cause_is_migration(cause) || cause == CAUSE_RECLAIM || cause == CAUSE_NUMA_SCAN;
}

static void print_support(struct collector *collector)
{
	json_object *header = collector_header(collector), *policy = policy_read();

	printf("Linux %s, %s CPUs\n", tree_string(header, "kernel"), tree_string(header, "cpus"));
	for (enum feature feature = 0; feature < NR_FEATURES; feature++)
		printf("  %-13s %s%s\n", features[feature].name,
		       collector->probes.has[feature] ? "yes" : "unavailable: needs ",
		       collector->probes.has[feature] ? "" : features[feature].needs);
	printf("  %-13s %s\n\n", "policy", policy ? tree_string(policy, "status") : "not loaded");
	output_flush(stdout);
}

/* The top culprit overall may have sent none for the top cause. */
static void print_culprit(json_object *sample, const char *cause)
{
	json_object *row, *worst = NULL;
	int64_t most = 0;

	for (size_t i = 0; (row = tree_row(tree_get(sample, "culprits"), i)); i++) {
		int64_t sent = tree_int(tree_get(row, "by_cause"), cause);

		if (sent > most) {
			most = sent;
			worst = row;
		}
	}
	if (tree_get(worst, "pid"))
		printf("Top culprit: %s (pid %s, cgroup %s) sent %" PRId64 " of those\n",
		       tree_string(worst, "comm"), tree_string(worst, "pid"),
		       tree_string(worst, "cgroup"), most);
	else
		puts("Top culprit: no one process; \"tlbhush top\" can rank cgroups");
}

static void print_findings(json_object *sample, bool patched)
{
	json_object *causes = tree_get(sample, "shootdowns.by_cause");
	double total = tree_int(sample, "shootdowns.total"), actionable = 0;
	double seconds = tree_real(sample, "seconds");
	struct lh_entry *top;

	printf("%.0f shootdowns in %.1f s, %s a second\n", total, seconds,
	       text_count(total / seconds).s);
	if (!tree_largest(causes, &top, 1))
		return;
	printf("Top cause:   %s (%.0f%%)\n", member_key(top), 100 * member_int(top) / total);
	print_culprit(sample, member_key(top));
	printf("\nUsual remedy:\n%s\n\n", remedies[cause_by_name(member_key(top))]);

	tree_for_each(cause, causes)
		if (policy_acts_on(cause_by_name(member_key(cause))))
			actionable += member_int(cause);
	printf("The policy could act on %.0f%%: migration, reclaim and the NUMA scanner.\n",
	       100 * actionable / total);
	if (actionable >= total / 10)
		puts(patched ? "Measure its effect with \"tlbhush compare -- COMMAND\"." :
			       "It needs a kernel with the tlbhush patch series.");
}

static int doctor_run(struct arguments *arguments)
{
	struct collector *collector = collector_start(&arguments->settings);
	struct window window;

	print_support(collector);
	if (!arguments->words && !arguments->duration)
		arguments->duration = DEFAULT_SECONDS;
	print_findings(window_measure(&window, arguments, collector),
		       collector->probes.has[FEATURE_PATCH]);
	return window.status;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check the kernel, find the top cause and suggest a remedy",
	.words = COMMAND_WORDS,
	.help = "Lists what this kernel can show, watches the whole system for a while or until COMMAND ends, and names the top cause and culprit.",
	.options = (const struct argp_option[]){
		OPTION_DURATION("Watch for this long (default 5s)"),
		{}
	},
	.runs_command = true,
	.run = doctor_run,
};
