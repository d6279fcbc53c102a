// SPDX-License-Identifier: GPL-2.0
#include <argp.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "program.h"

void program_init(void)
{
	argp_program_version = "tlbhush 0.2.0";
	argp_err_exit_status = EXIT_USAGE;
	/* JSON, metrics and HTML are UTF-8 in every locale. */
	setlocale(LC_CTYPE, "C.UTF-8");
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static double read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

double monotonic_time(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

double unix_time(void)
{
	return read_clock(CLOCK_REALTIME);
}

sigset_t block_stop_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* A blocked signal is queued even if ignored, which would defeat nohup. */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signals;
}

FILE *output_open(const char *path)
{
	FILE *out = !path || !strcmp(path, "-") ? stdout : fopen(path, "we");

	if (!out)
		err(1, "cannot write %s", path);
	return out;
}

void output_flush(FILE *out)
{
	if (fflush(out) || ferror(out))
		err(1, "cannot write the output");
}
