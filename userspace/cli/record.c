// SPDX-License-Identifier: GPL-2.0
/* tlbhush record: samples and events, to a file. */
#include "events.h"
#include "program.h"
#include "recording.h"
#include "window.h"

static void write_line(FILE *out, json_object *line)
{
	tree_print(out, line);
	output_flush(out);
	json_object_put(line);
}

static int record_run(struct arguments *arguments)
{
	struct collector *collector = collector_start(&arguments->settings);
	struct events *events = events_open(&collector->probes, tree_print);
	FILE *out = output_open(arguments->output);
	struct window window;
	bool full = false;

	write_line(out, collector_header(collector));
	window_open(&window, arguments);
	while (!full && window_tick(&window)) {
		events_drain(events, out);
		write_line(out, collector_sample(collector));
		full = ftell(out) > RECORDING_MAX - 2 * RECORDING_LINE_MAX;
	}
	write_line(out, json_tokener_parse("{'type': 'end'}"));
	if (full)
		warnx("stopped recording at the limit of %ld MB", RECORDING_MAX >> 20);
	while (window.child && window_tick(&window))
		;
	return window.status;
}

const struct command record_command = {
	.name = "record",
	.summary = "save samples and slow events to a file",
	.words = COMMAND_WORDS,
	.help = "Records the whole system until COMMAND ends, or until Ctrl-C.\vExample:\n"
		"  tlbhush record --duration 1m && tlbhush report",
	.options = (const struct argp_option[]){
		OPTION_OUTPUT("Write to FILE (default " RECORDING_NAME ")"),
		OPTION_INTERVAL,
		OPTION_THRESHOLD("10ms"),
		OPTION_DURATION("Stop after this long"),
		{}
	},
	.defaults = {
		.output = RECORDING_NAME,
		.settings = { .events = 1, .event_ns = DEFAULT_THRESHOLD_NS },
	},
	.filters = true,
	.runs_command = true,
	.run = record_run,
};
