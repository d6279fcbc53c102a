/* SPDX-License-Identifier: GPL-2.0 */
/* What both programs need of their process: start-up, memory, time and signals. */
#ifndef TLBHUSH_PROGRAM_H
#define TLBHUSH_PROGRAM_H

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define EXIT_USAGE		2
#define RUN_DIR			"/run/tlbhush"
#define DAEMON_SOCKET		RUN_DIR "/tlbhushd.sock"

void program_init(void);
void *allocate(size_t count, size_t size);
double monotonic_time(void);
double unix_time(void);

/* Blocks the signals that ask a program to stop, and returns them. */
sigset_t block_stop_signals(void);

/* Exits if @path is too long for a socket. */
struct sockaddr_un socket_address(const char *path);

/* Standard output if @path is NULL or "-". */
FILE *output_open(const char *path);
/* Exits if anything written so far was lost. */
void output_flush(FILE *out);

#endif
