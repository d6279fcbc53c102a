// SPDX-License-Identifier: GPL-2.0
/* tlbhush report: sums up a recording, for report.js to draw. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "arguments.h"
#include "page.h"
#include "program.h"
#include "recording.h"
#include "sample.h"

#define TIMELINE_POINTS	512
#define SLOWEST_EVENTS	20
#define MEMORY_MAX_MB	512

struct report {
	json_object *total, *timeline, *events;
	long samples, samples_per_point;
};

/* Keeps the page the same size however long the recording is. */
static void halve_timeline(struct report *report)
{
	for (size_t i = 0; i < TIMELINE_POINTS / 2; i++) {
		sample_add(tree_row(report->timeline, i), tree_row(report->timeline, i + 1));
		json_object_array_del_idx(report->timeline, i + 1, 1);
	}
	report->samples_per_point *= 2;
}

static void add_point(struct report *report, json_object *sample)
{
	static const char *const paths[][2] = {
		{ "time", "time" }, { "seconds", "seconds" },
		{ "by_cause", "shootdowns.by_cause" }, { "pages", "pages_migrated.total" },
	};
	json_object *point = json_object_new_object();
	size_t index;

	if (report->samples == TIMELINE_POINTS * report->samples_per_point)
		halve_timeline(report);
	index = report->samples++ / report->samples_per_point;
	if (!tree_row(report->timeline, index))
		json_object_array_add(report->timeline, json_object_new_object());
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		json_object_object_add(point, paths[i][0],
				       json_object_get(tree_get(sample, paths[i][1])));
	sample_add(tree_row(report->timeline, index), point);
	json_object_put(point);
}

static int slower_first(const void *left, const void *right)
{
	int64_t a = tree_int(*(json_object **)left, "duration_ns");
	int64_t b = tree_int(*(json_object **)right, "duration_ns");

	return (a < b) - (a > b);
}

static void add_event(struct report *report, json_object *event)
{
	json_object *last = tree_row(report->events, SLOWEST_EVENTS - 1);

	if (last && slower_first(&last, &event) <= 0)
		return;
	json_object_array_add(report->events, json_object_get(event));
	json_object_array_sort(report->events, slower_first);
	if (last)
		json_object_array_del_idx(report->events, SLOWEST_EVENTS, 1);
}

/* Sums of real samples stop growing. Ever new keys would not. */
static void check_memory(const char *path)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	if (usage.ru_maxrss > MEMORY_MAX_MB << 10)
		errx(1, "%s is too large: its sums need over %d MB", path, MEMORY_MAX_MB);
}

static json_object *summarise(const char *path)
{
	struct report report = {
		json_object_new_object(), json_object_new_array(), json_object_new_array(), 0, 1
	};
	json_object *data = json_object_new_object(), *line;
	struct recording recording;

	recording_open(&recording, path);
	if (recording.live)
		errx(EXIT_USAGE, "%s is a socket: save what it sends to a file first", path);
	while ((line = recording_next(&recording))) {
		if (line_is(line, "event")) {
			add_event(&report, line);
		} else {
			sample_add(report.total, line);
			add_point(&report, line);
			check_memory(path);
		}
		json_object_put(line);
	}
	if (!report.samples)
		errx(1, "%s ends before its first sample", path);
	if (!recording.complete)
		warnx("%s was cut short; using its %ld whole samples", path, report.samples);
	sample_finish(report.total);

	json_object_object_add(data, "header", recording.header);
	json_object_object_add(data, "complete", json_object_new_boolean(recording.complete));
	json_object_object_add(data, "total", report.total);
	json_object_object_add(data, "timeline", report.timeline);
	json_object_object_add(data, "events", report.events);
	return data;
}

static bool same_file(const char *one, const char *other)
{
	struct stat a, b;

	return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static int report_run(struct arguments *arguments)
{
	const char *path = arguments->words ? arguments->words[0] : RECORDING_NAME;
	json_object *data;
	FILE *out;

	if (arguments->words && arguments->words[1])
		errx(EXIT_USAGE, "report takes one recording");
	if (!arguments->output)
		arguments->output = arguments->json ? "-" : "tlbhush.html";
	if (same_file(path, arguments->output))
		errx(EXIT_USAGE, "--output would overwrite the recording");
	data = summarise(path);
	out = output_open(arguments->output);
	if (arguments->json)
		tree_print(out, tree_get(data, "total"));
	else
		page_write(out, data);
	output_flush(out);
	if (out != stdout)
		printf("wrote %s\n", arguments->output);
	return 0;
}

const struct command report_command = {
	.name = "report",
	.summary = "turn a recording into one HTML page",
	.words = "[RECORDING]",
	.help = "Writes one page, which needs no network, from RECORDING (default " RECORDING_NAME ").\vExample:\n"
		"  tlbhush report night.jsonl --output night.html",
	.options = (const struct argp_option[]){
		OPTION_OUTPUT("Write to FILE (default tlbhush.html)"),
		OPTION("json", 'j', NULL, "Print the sum of the samples as JSON instead"),
		{}
	},
	.run = report_run,
};
