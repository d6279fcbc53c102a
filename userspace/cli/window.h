/* SPDX-License-Identifier: GPL-2.0 */
/* The time that a command measures: until a program ends, a limit, or a signal. */
#ifndef TLBHUSH_WINDOW_H
#define TLBHUSH_WINDOW_H

#include <signal.h>

#include "arguments.h"
#include "collector.h"

struct window {
	sigset_t signals;
	double interval, next_tick, end;
	pid_t child;
	bool closed;
	int stopped_by;		/* the signal that we got, if any */
	int status;		/* the program's, as a shell would give it */
};

/* Starts the program in @arguments, if there is one. */
void window_open(struct window *window, const struct arguments *arguments);
/* Sleeps for an interval, or until the window closes. False on the call after that. */
bool window_tick(struct window *window);
/* Opens a window, and returns one sample for all of it. */
json_object *window_measure(struct window *window, const struct arguments *arguments,
			    struct collector *collector);

#endif
