/* SPDX-License-Identifier: GPL-2.0 */
/* Short forms for system calls and for the files in /proc and /sys. */
#ifndef SELFTEST_SYSTEM_H
#define SELFTEST_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"

enum { EXIT_WRONG = 1, EXIT_TROUBLE = EXIT_USAGE, EXIT_INCONCLUSIVE };

#define PAGE	4096UL
#define RW	(PROT_READ | PROT_WRITE)

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE	25
#endif

#define must(call)	checked((long)(call), #call)
long checked(long result, const char *call);

/* The text lasts until this thread's next call, and is empty if there is no such file. */
char *file_read(const char *path);
/* The number that follows @key in the file, or 0. */
long file_number(const char *path, const char *key);
bool file_write(const char *path, const char *text);
/* Without a name; in @directory. */
int file_temporary(const char *directory);

/* Zeroed memory; @sharing is MAP_SHARED or MAP_PRIVATE. */
void *map_zeroes(size_t size, int sharing);
void pin_to(int cpu);
/* A child that dies with the calling thread. */
pid_t fork_bound(void);
void kill_child(pid_t pid);
void start_thread(void *(*run)(void *), void *argument);

#endif
