// SPDX-License-Identifier: GPL-2.0
/* tlbhush trace: one line for each slow event. */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "events.h"
#include "program.h"
#include "text.h"
#include "window.h"

static void print_line(FILE *out, json_object *event)
{
	double time = tree_real(event, "time");
	char clock[16];

	strftime(clock, sizeof(clock), "%T", localtime(&(time_t){ time }));
	fprintf(out, "%s.%03d %-9s %6s %3s %7s %s %-10s", clock, (int)(fmod(time, 1) * 1000),
		tree_string(event, "kind"), text_duration(tree_int(event, "duration_ns")).s,
		tree_string(event, "cpu"), tree_string(event, "pid"),
		text_fit(tree_string(event, "comm"), 15).s, tree_string(event, "cause"));
	if (tree_get(event, "interrupted"))
		fprintf(out, " CPUs: %s", tree_string(event, "interrupted"));
	if (tree_get(event, "pages"))
		fprintf(out, " pages: %s", tree_string(event, "pages"));
	if (tree_get(event, "sender"))
		fprintf(out, " %s on CPU %s", tree_string(event, "sender.comm"),
			tree_string(event, "sender.cpu"));
	fputc('\n', out);
}

static int trace_run(struct arguments *arguments)
{
	struct collector *collector = collector_start(&arguments->settings);
	struct events *events = events_open(&collector->probes,
					    arguments->json ? tree_print : print_line);
	FILE *out = output_open(arguments->output);
	struct window window;
	int64_t dropped;

	if (!arguments->json)
		fprintf(out, "%-12s %-9s %6s %3s %7s %-15s %-10s %s\n", "TIME", "KIND", "TOOK", "CPU",
			"PID", "NAME", "CAUSE", "DETAIL");
	window_open(&window, arguments);
	while (window_tick(&window))
		events_drain(events, out);
	dropped = tree_int(collector_sample(collector), "dropped.events");
	if (dropped)
		warnx("dropped %" PRId64 " events: raise --threshold, or filter", dropped);
	return window.status;
}

const struct command trace_command = {
	.name = "trace",
	.summary = "print each slow shootdown, migration and sleep on a moving page",
	.words = COMMAND_WORDS,
	.help = "Prints slow events on the whole system until COMMAND ends, or until Ctrl-C.\vExamples:\n"
		"  tlbhush trace --threshold 5ms\n"
		"  tlbhush trace --threshold 0 --cpu 3      every interrupt of CPU 3",
	.options = (const struct argp_option[]){
		OPTION_THRESHOLD("100us"),
		OPTION_JSON,
		OPTION_OUTPUT_FILE,
		OPTION_DURATION("Stop after this long"),
		{}
	},
	.defaults = { .interval = 0.1, .settings = { .events = 1, .event_ns = 100000 } },
	.filters = true,
	.runs_command = true,
	.run = trace_run,
};
