/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a recording, or the daemon's socket, which has the same format. */
#ifndef TLBHUSH_RECORDING_H
#define TLBHUSH_RECORDING_H

#include "tree.h"

#define RECORDING_NAME		"tlbhush.jsonl"
#define RECORDING_MAX		(1L << 30)
#define RECORDING_LINE_MAX	(4L << 20)

struct recording {
	json_object *header;
	bool live;		/* the daemon's socket */
	bool ended;
	bool complete;		/* the writer got to its last line */

	const char *path;
	int fd;
	json_tokener *parser;
	char *buffer;
	size_t start, end, total;
	long line;
};

/* These exit with a message if the input is damaged or too large. */
void recording_open(struct recording *recording, const char *path);
/* The next sample or event. NULL at the end, or while the daemon has sent no more. */
json_object *recording_next(struct recording *recording);

bool line_is(json_object *line, const char *type);

#endif
