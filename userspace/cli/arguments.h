/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and their options: one name means one thing in all of them. */
#ifndef TLBHUSH_ARGUMENTS_H
#define TLBHUSH_ARGUMENTS_H

#include "options.h"

struct arguments {
	bool json;
	const char *output;
	const char *input;
	double interval;
	double duration;	/* 0: no limit */
	int rounds;
	struct settings settings;
	char **words;		/* what follows the options; NULL if nothing does */
};

#define OPTION_JSON		OPTION("json", 'j', NULL, "Write JSON")
#define OPTION_OUTPUT(help)	OPTION("output", 'o', "FILE", help)
#define OPTION_OUTPUT_FILE	OPTION_OUTPUT("Write to FILE, not to standard output")
#define OPTION_INPUT(help)	OPTION("input", 'I', "PATH", help)
#define OPTION_DURATION(help)	OPTION("duration", 'd', "TIME", help)
#define OPTION_ROUNDS(help)	OPTION("rounds", 'r', "N", help)

#define COMMAND_WORDS	"[-- COMMAND [ARG...]]"

struct command {
	const char *name;
	const char *summary;
	const char *words;	/* for the usage line; NULL if it takes none */
	const char *help;	/* argp's: what follows \v comes after the options */
	const struct argp_option *options;
	struct arguments defaults;
	bool filters;
	bool runs_command;	/* options end at the first word */
	int (*run)(struct arguments *arguments);
};

extern const struct command stat_command, top_command, trace_command, record_command,
	report_command, doctor_command, policy_command, compare_command;

void arguments_parse(struct arguments *arguments, const struct command *command,
		     int argc, char **argv);

#endif
