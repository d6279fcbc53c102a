/* SPDX-License-Identifier: GPL-2.0 */
/* What each program needs of its process: start-up, memory, time and signals. */
#ifndef TLBHUSH_PROGRAM_H
#define TLBHUSH_PROGRAM_H

#include <err.h>
#include <signal.h>
#include <stdio.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE		2

void program_init(void);
void *allocate(size_t count, size_t size);
double monotonic_time(void);
double unix_time(void);

/* Blocks the signals that ask a program to stop, and returns them. */
sigset_t block_stop_signals(void);

/* Standard output if @path is NULL or "-". */
FILE *output_open(const char *path);
/* Exits if anything written so far was lost. */
void output_flush(FILE *out);

#endif
