/* SPDX-License-Identifier: GPL-2.0 */
/* Values of options. A bad one exits with a message that names the option. */
#ifndef TLBHUSH_OPTIONS_H
#define TLBHUSH_OPTIONS_H

#include <argp.h>

#include "observer.h"

#define OPTION(long_name, letter, value, help) \
	{ .name = long_name, .key = letter, .arg = value, .doc = help }
#define OPTION_INTERVAL		OPTION("interval", 'i', "TIME", "Length of a sample (default 1s)")
#define OPTION_THRESHOLD(time) \
	OPTION("threshold", 't', "TIME", "Report events this slow or slower (default " time ")")

long option_number(const char *option, char *text, long min, long max);
/* In seconds, from "2", "1.5s", "200ms", "50us", "5m" or "1h". */
double option_time(const char *option, char *text, double min, double max);
double option_interval(char *text);
#define DEFAULT_THRESHOLD_NS	10000000

/* Asks for the events that last as long as @text says. */
void option_threshold(struct settings *settings, char *text);

static inline bool is_filtered(const struct settings *settings)
{
	return settings->pid || settings->cgroup_id || settings->some_cpus;
}

/* --cpu, --pid and --cgroup, for a struct settings. */
extern const struct argp filter_argp;

#endif
