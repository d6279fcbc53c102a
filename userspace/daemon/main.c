// SPDX-License-Identifier: GPL-2.0
/* tlbhushd. It has one thread, so it has no siblings to send shootdowns to. */
#include <grp.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients.h"
#include "collector.h"
#include "events.h"
#include "http.h"
#include "metrics.h"
#include "options.h"
#include "pins.h"
#include "program.h"
#include "socket.h"
#include "text.h"

#define DEFAULT_GROUP	"tlbhush"
#define DEFAULT_LISTEN	"127.0.0.1:9747"

struct config {
	const char *socket;
	char *listen;
	struct group *group;
	double interval;
	bool to_stdout;
	struct settings settings;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
	struct config *config = state->input;

	switch (key) {
	case 's':
		config->socket = value;
		break;
	case 'l':
		config->listen = text_trim(value);
		break;
	case 'g':
		config->group = getgrnam(text_trim(value));
		if (!config->group)
			errx(EXIT_USAGE, "--group: there is no group '%s'", text_clean(value, NAME_MAX).s);
		break;
	case 'i':
		config->interval = option_interval(value);
		break;
	case 't':
		option_threshold(&config->settings, value);
		break;
	case 'j':
		config->to_stdout = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	.options = (const struct argp_option[]){
		OPTION("socket", 's', "PATH", "Stream here (default " DAEMON_SOCKET ")"),
		OPTION("group", 'g', "NAME",
		       "Let this group connect (default " DEFAULT_GROUP ", if there is one)"),
		OPTION("listen", 'l', "HOST:PORT",
		       "Serve /metrics here, or \"none\" (default " DEFAULT_LISTEN ")"),
		OPTION("json", 'j', NULL, "Stream to standard output as well"),
		OPTION_INTERVAL,
		OPTION_THRESHOLD("10ms"),
		{}
	},
	.parser = parse_option,
	.doc = "Watches TLB shootdowns, streams them as JSON lines on a Unix socket, and serves Prometheus metrics.\vExample:\n"
	       "  tlbhushd & socat -u UNIX:" DAEMON_SOCKET " - | jq .shootdowns",
};

static void publish(const struct config *config, struct collector *collector, struct events *events)
{
	json_object *sample = collector_sample(collector);
	size_t size;
	char *text;
	FILE *batch = open_memstream(&text, &size);

	if (!batch)
		errx(1, "out of memory");
	events_drain(events, batch);
	tree_print(batch, sample);
	fclose(batch);
	if (config->to_stdout) {
		fputs(text, stdout);
		output_flush(stdout);
	}
	clients_send(text, size);
	metrics_add(sample);
}

enum { STOP, CLIENTS, HTTP, NR_POLLED };

static void serve(const struct config *config, struct collector *collector, struct pollfd *polled)
{
	struct events *events = events_open(&collector->probes, tree_print);
	double due = 0;

	while (!polled[STOP].revents) {
		double wait;

		if (monotonic_time() >= due) {
			publish(config, collector, events);
			due += config->interval;
			if (due < monotonic_time())
				due = monotonic_time() + config->interval;
		}
		clients_serve();
		wait = http_serve();
		poll(polled, NR_POLLED, ceil(1e3 * fmax(fmin(wait, due - monotonic_time()), 0)));
	}
}

static void allow_many_clients(void)
{
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
}

int main(int argc, char **argv)
{
	struct config config = {
		.socket = DAEMON_SOCKET,
		.listen = (char[]){ DEFAULT_LISTEN },
		.group = getgrnam(DEFAULT_GROUP),
		.interval = 1,
		.settings = { .events = 1, .event_ns = DEFAULT_THRESHOLD_NS },
	};
	struct pollfd polled[NR_POLLED];
	struct collector *collector;
	json_object *header;
	sigset_t stop;
	gid_t group;

	program_init();
	argp_parse(&argp, argc, argv, 0, NULL, &config);
	group = config.group ? config.group->gr_gid : 0;
	if (geteuid())
		errx(1, "not allowed to load BPF probes: run as root (sudo)");
	stop = block_stop_signals();
	signal(SIGPIPE, SIG_IGN);
	umask(022);
	allow_many_clients();

	pins_claim();
	for (int i = 0; i < NR_POLLED; i++)
		polled[i] = (struct pollfd){ .fd = -1, .events = POLLIN };
	polled[STOP].fd = signalfd(-1, &stop, SFD_CLOEXEC);
	if (strcasecmp(config.listen, "none"))
		polled[HTTP].fd = http_listen(config.listen);
	collector = collector_start(&config.settings);
	pins_create(&collector->probes);
	if (!strcmp(config.socket, DAEMON_SOCKET))
		mkdir(RUN_DIR, 0755);
	polled[CLIENTS].fd = clients_listen(config.socket, group);
	/* Reading maps through descriptors that are already open takes no capability. */
	if (cap_set_mode(CAP_MODE_NOPRIV))
		err(1, "cannot give up capabilities (needs CAP_SETPCAP)");

	header = collector_header(collector);
	clients_greet_with(tree_text(header));
	if (config.to_stdout)
		tree_print(stdout, header);
	serve(&config, collector, polled);
	return 0;
}
