// SPDX-License-Identifier: GPL-2.0
/* tlbhush top: gets samples and keys, for screen.c to draw. */
#include <curses.h>
#include <poll.h>
#include <unistd.h>

#include "arguments.h"
#include "collector.h"
#include "program.h"
#include "recording.h"
#include "screen.h"
#include "socket.h"

#define KEY_WAIT_MS	100

/* Either probes of our own, or a recording. */
struct source {
	struct collector *collector;
	struct recording recording;
	double interval, due;
};

static json_object *next_recorded(struct recording *recording)
{
	json_object *line;

	while ((line = recording_next(recording)) && !line_is(line, "sample"))
		json_object_put(line);
	return line;
}

/* NULL if there is no new one yet. */
static json_object *next_sample(struct source *source, bool paused)
{
	/* Only a file can wait: the kernel's tables fill, and the daemon hangs up. */
	if (source->recording.live)
		return next_recorded(&source->recording);
	if (monotonic_time() < source->due || (paused && !source->collector))
		return NULL;
	source->due = monotonic_time() + source->interval;
	if (source->collector)
		return collector_sample(source->collector);
	return next_recorded(&source->recording);
}

static void open_source(struct source *source, struct view *view, struct arguments *arguments)
{
	const char *input = arguments->input;

	if (input && view->filtered)
		errx(EXIT_USAGE, "filters work in the probes, so they cannot go with --input");
	if (!input && !view->filtered && geteuid() && !access(DAEMON_SOCKET, W_OK))
		input = DAEMON_SOCKET;
	*source = (struct source){ .interval = arguments->interval };
	if (input) {
		recording_open(&source->recording, input);
		view->header = source->recording.header;
	} else {
		source->collector = collector_start(&arguments->settings);
		source->due = monotonic_time() + source->interval;
		view->header = collector_header(source->collector);
	}
}

static const char *state_of(const struct source *source, bool paused)
{
	if (source->recording.ended)
		return source->recording.live ? "daemon gone" : "end of recording";
	if (paused)
		return "paused";
	return source->collector || source->recording.live ? "live" : "replay";
}

static void take_key(struct view *view, int key, bool *paused)
{
	switch (key) {
	case ' ':
		*paused = !*paused;
		break;
	case 'g':
		view->by_cgroup = !view->by_cgroup;
		break;
	case 's':
		view->by_number = !view->by_number;
		view->first_cpu = 0;
		break;
	case KEY_UP:
	case KEY_DOWN:
		view->first_cpu += key == KEY_UP ? -1 : 1;
		break;
	case KEY_PPAGE:
	case KEY_NPAGE:
		view->first_cpu += key == KEY_PPAGE ? -view->cpu_rows : view->cpu_rows;
		break;
	}
}

/* With SIGHUP ignored, getch() would fail at once and for ever. */
static bool terminal_gone(void)
{
	return poll(&(struct pollfd){ .fd = STDIN_FILENO }, 1, 0) > 0;
}

static int top_run(struct arguments *arguments)
{
	struct view view = { .filtered = is_filtered(&arguments->settings) };
	struct source source;
	bool paused = false;
	int key = ERR;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		errx(EXIT_USAGE, "top needs a terminal; scripts can use \"tlbhush stat --json\"");
	open_source(&source, &view, arguments);
	screen_open();
	while (key != 'q' && key != 'Q' && !terminal_gone()) {
		json_object *sample = next_sample(&source, paused);
		const char *state = state_of(&source, paused);

		if (sample && !paused) {
			json_object_put(view.sample);
			view.sample = json_object_get(sample);
		}
		if (sample || key != ERR || state != view.state) {
			view.state = state;
			screen_draw(&view);
		}
		/* Also notices a resize that came while we were not in getch(). */
		refresh();
		timeout(sample ? 0 : KEY_WAIT_MS);
		json_object_put(sample);
		key = getch();
		take_key(&view, key, &paused);
	}
	return 0;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch CPUs, causes, culprits and victims live",
	.help = "Shows shootdowns as they happen. For a user in the daemon's group, reads from the daemon.\vKeys: q quits, space pauses, g ranks cgroups or processes, s sorts the CPUs by number or by rate, and the arrow and page keys scroll them.",
	.options = (const struct argp_option[]){
		OPTION_INTERVAL,
		OPTION_INPUT("Replay a recording, or read a daemon's socket"),
		{}
	},
	.filters = true,
	.run = top_run,
};
