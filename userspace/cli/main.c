// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "program.h"
#include "text.h"

static const struct command *const commands[] = {
	&doctor_command, &stat_command, &top_command, &trace_command,
	&record_command, &report_command, &policy_command, &compare_command,
};

static int usage(FILE *out)
{
	fputs("Usage: tlbhush COMMAND [OPTION...]\n"
	      "Shows who causes TLB shootdowns, why, and at what cost.\n\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fprintf(out, "  %-9s %s\n", "selftest", "check this machine for stale translations");
	fputs("\n\"tlbhush COMMAND --help\" lists a command's options.\n", out);
	return out == stdout ? 0 : EXIT_USAGE;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct arguments arguments;
	static char name[32];
	int status;

	snprintf(name, sizeof(name), "tlbhush %s", command->name);
	argv[0] = name;
	arguments_parse(&arguments, command, argc, argv);
	status = command->run(&arguments);
	output_flush(stdout);
	return status;
}

/* The selftest is a program of its own, as it needs neither the probes nor root. */
static void exec_sibling(char **argv)
{
	char *self = realpath("/proc/self/exe", NULL), *path;

	if (!self || asprintf(&path, "%s-selftest", self) < 0)
		err(EXIT_FAILURE, "/proc/self/exe");
	argv[0] = path;
	execv(path, argv);
	err(EXIT_FAILURE, "%s", path);
}

int main(int argc, char **argv)
{
	const char *name;

	program_init();
	if (argc < 2)
		return usage(stderr);
	name = text_trim(argv[1]);
	if (!strcmp(name, "--help") || !strcmp(name, "-h") || !strcasecmp(name, "help"))
		return usage(stdout);
	if (!strcmp(name, "--version") || !strcmp(name, "-V"))
		return puts(argp_program_version) < 0;
	if (!strcasecmp(name, "selftest"))
		exec_sibling(argv + 1);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcasecmp(name, commands[i]->name))
			return run(commands[i], argc - 1, argv + 1);
	errx(EXIT_USAGE, "no command is called '%s'; see \"tlbhush --help\"",
	     text_clean(name, NAME_MAX).s);
}
