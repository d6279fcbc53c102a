/* SPDX-License-Identifier: GPL-2.0 */
/* Single slow events, from the probes' ring buffer. */
#ifndef TLBHUSH_EVENTS_H
#define TLBHUSH_EVENTS_H

#include "probes.h"
#include "tree.h"

struct events;

typedef void event_printer(FILE *out, json_object *event);

struct events *events_open(const struct probes *probes, event_printer *print);
/* Prints what is waiting, but returns even if the kernel keeps adding more. */
void events_drain(struct events *events, FILE *out);

/* Sets "pid" and "comm". */
void describe_process(json_object *tree, const struct process *who);

#endif
