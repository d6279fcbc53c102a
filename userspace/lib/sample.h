/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sample is what happened in a span of time, as the JSON tree that
 * docs/tools.md describes. Every view is drawn from one, whether it came from
 * the probes, the daemon or a recording.
 */
#ifndef TLBHUSH_SAMPLE_H
#define TLBHUSH_SAMPLE_H

#include "tree.h"

/* What the daemon's socket and a recording hold: a header, then samples and events. */
#define STREAM_FORMAT	"tlbhush"
#define STREAM_VERSION	1

/* A ranking keeps this many rows, and sums the rest in one named OTHER_ROW. */
#define RANKING_ROWS	100
#define OTHER_ROW	"(other)"

/* Extends @total by @sample. */
void sample_add(json_object *total, json_object *sample);
/* Sorts and trims the rankings, and works out the figures that are not sums. */
void sample_finish(json_object *sample);

/* Adds a row, or adds to the one with the same pid, comm and cgroup. */
void ranking_add(json_object *ranking, json_object *row);
/* Renames a row of a process or a cgroup to OTHER_ROW. */
void row_make_other(json_object *row);
/* The largest of @row's "by_cause", or "-". */
const char *main_cause(json_object *row);

/* The upper edge of the bucket that holds this share of the times; 0 if empty. */
double histogram_quantile(json_object *histogram, double share);

#endif
