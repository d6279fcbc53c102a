// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "options.h"
#include "program.h"
#include "text.h"

#define MAX_PID	(1 << 22)

long option_number(const char *option, char *text, long min, long max)
{
	char *end;
	long value;

	text = text_trim(text);
	value = strtol(text, &end, 10);
	if (end == text || *end || value < min || value > max)
		errx(EXIT_USAGE, "%s takes a whole number from %ld to %ld, not '%s'", option, min,
		     max, text_clean(text, NAME_MAX).s);
	return value;
}

double option_time(const char *option, char *text, double min, double max)
{
	static const struct { const char *name; double seconds; } units[] = {
		{ "", 1 }, { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 },
		{ "s", 1 }, { "m", 60 }, { "h", 3600 },
	};
	double value, seconds = NAN;
	char *unit;

	text = text_trim(text);
	value = strtod(text, &unit);
	for (size_t i = 0; unit != text && i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(text_trim(unit), units[i].name))
			seconds = value * units[i].seconds;
	if (!(seconds >= min && seconds <= max))
		errx(EXIT_USAGE, "%s takes a time from %gs to %.0fs, such as 500ms or 2s, not '%s'",
		     option, min, max, text_clean(text, NAME_MAX).s);
	return seconds;
}

double option_interval(char *text)
{
	return option_time("--interval", text, 0.1, 60);
}

void option_threshold(struct settings *settings, char *text)
{
	settings->events = 1;
	settings->event_ns = llround(option_time("--threshold", text, 0, 3600) * 1e9);
}

static void parse_cpus(struct settings *settings, char *list)
{
	long last_cpu = sysconf(_SC_NPROCESSORS_CONF) - 1;
	char *range;

	if (last_cpu >= MAX_CPUS)
		last_cpu = MAX_CPUS - 1;
	settings->some_cpus = 1;
	while ((range = strsep(&list, ","))) {
		long first = option_number("--cpu", strsep(&range, "-"), 0, last_cpu);
		long last = range ? option_number("--cpu", range, first, last_cpu) : first;

		for (long cpu = first; cpu <= last; cpu++)
			settings->cpus[cpu / 8] |= 1 << cpu % 8;
	}
}

static void parse_pid(struct settings *settings, char *text)
{
	settings->pid = option_number("--pid", text, 1, MAX_PID);
	if (kill(settings->pid, 0) && errno == ESRCH)
		errx(EXIT_USAGE, "--pid: there is no process %u", settings->pid);
}

/* A cgroup's id is its directory's inode number; 0 if @path is no cgroup. */
static __u64 cgroup_id(const char *path)
{
	struct statfs filesystem;
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode) || statfs(path, &filesystem))
		return 0;
	return filesystem.f_type == CGROUP2_SUPER_MAGIC ? status.st_ino : 0;
}

static void parse_cgroup(struct settings *settings, const char *name)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char path[2 * PATH_MAX];
	struct mntent *mount;

	settings->cgroup_id = cgroup_id(name);
	while (!settings->cgroup_id && mounts && (mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "cgroup2"))
			continue;
		snprintf(path, sizeof(path), "%s/%s", mount->mnt_dir, name);
		settings->cgroup_id = cgroup_id(path);
	}
	endmntent(mounts);
	if (!settings->cgroup_id)
		errx(EXIT_USAGE, "--cgroup: '%s' is not in the cgroup v2 hierarchy",
		     text_clean(name, NAME_MAX).s);
}

static error_t parse_filter(int key, char *value, struct argp_state *state)
{
	if (key == 'C')
		parse_cpus(state->input, value);
	else if (key == 'p')
		parse_pid(state->input, value);
	else if (key == 'G')
		parse_cgroup(state->input, text_trim(value));
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

const struct argp filter_argp = {
	.options = (const struct argp_option[]){
		OPTION("cpu", 'C', "LIST", "Only what interrupts these CPUs, such as 0,4-7"),
		OPTION("pid", 'p', "PID", "Only what this process sends or receives"),
		OPTION("cgroup", 'G', "PATH", "Only what this cgroup, or one below it, sends or receives"),
		{}
	},
	.parser = parse_filter,
};
