/* SPDX-License-Identifier: GPL-2.0 */
/* The sum of all samples so far, in Prometheus's text format. */
#ifndef TLBHUSH_METRICS_H
#define TLBHUSH_METRICS_H

#include "tree.h"

/* Takes over @sample. */
void metrics_add(struct json_object *sample);
void metrics_write(FILE *out);

#endif
