/* SPDX-License-Identifier: GPL-2.0 */
/* Draws one sample for "tlbhush top". */
#ifndef TLBHUSH_SCREEN_H
#define TLBHUSH_SCREEN_H

#include "tree.h"

struct view {
	json_object *header;
	json_object *sample;	/* NULL until the first */
	const char *state;	/* shown in the title */
	bool filtered;
	bool by_cgroup;
	bool by_number;		/* the order of the CPUs; otherwise busiest first */
	int first_cpu;		/* how far their list is scrolled */
	int cpu_rows;		/* how many of them fitted */
};

/* The screen closes at exit. */
void screen_open(void);
/* The caller refreshes the screen. */
void screen_draw(struct view *view);

#endif
