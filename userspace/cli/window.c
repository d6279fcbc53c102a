// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"
#include "window.h"

/* Not fork(), whose copies on write would be shootdowns of our own. */
static pid_t spawn(char **argv)
{
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t child;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawnp(&child, argv[0], NULL, &attributes, argv, environ);
	if (errno)
		err(errno == ENOENT ? 127 : 126, "cannot run %s", argv[0]);
	posix_spawnattr_destroy(&attributes);
	return child;
}

void window_open(struct window *window, const struct arguments *arguments)
{
	double now = monotonic_time();

	*window = (struct window){
		.signals = block_stop_signals(),
		.interval = arguments->interval,
		.next_tick = now,
		.end = arguments->duration ? now + arguments->duration : INFINITY,
	};
	/* Left ignored by our parent, it would discard the program's status. */
	signal(SIGCHLD, SIG_DFL);
	sigaddset(&window->signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &window->signals, NULL);
	if (arguments->words)
		window->child = spawn(arguments->words);
}

static void take_signal(struct window *window, const siginfo_t *info)
{
	int status;

	if (info->si_signo != SIGCHLD) {
		window->stopped_by = info->si_signo;
		window->closed = !window->child;
		/* A terminal's signal has reached the program already. */
		if (window->child && info->si_code != SI_KERNEL)
			kill(window->child, info->si_signo);
	} else if (window->child && waitpid(window->child, &status, WNOHANG) > 0) {
		window->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		window->closed = true;
	}
}

bool window_tick(struct window *window)
{
	double deadline;

	if (window->closed)
		return false;
	window->next_tick = fmax(window->next_tick + window->interval, monotonic_time());
	/* Rounding must not leave a sliver of a sample at the end. */
	deadline = window->next_tick > window->end - 1e-3 ? window->end : window->next_tick;
	while (!window->closed) {
		double left = fmax(deadline - monotonic_time(), 0);
		struct timespec timeout = { left, fmod(left, 1) * 1e9 };
		siginfo_t info;

		if (sigtimedwait(&window->signals, &info, &timeout) > 0) {
			take_signal(window, &info);
		} else if (errno == EAGAIN) {
			window->closed = deadline == window->end;
			break;
		}
	}
	return true;
}

json_object *window_measure(struct window *window, const struct arguments *arguments,
			    struct collector *collector)
{
	json_object *total = json_object_new_object();

	json_object_put(collector_sample(collector));
	window_open(window, arguments);
	/* Sampling all along keeps the kernel's table of processes from filling. */
	while (window_tick(window)) {
		json_object *sample = collector_sample(collector);

		sample_add(total, sample);
		json_object_put(sample);
	}
	sample_finish(total);
	return total;
}
