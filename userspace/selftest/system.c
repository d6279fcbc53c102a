// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "system.h"

/* Too small for a huge page, so that only the region can have one. */
#define STACK_SIZE	(256 << 10)

long checked(long result, const char *call)
{
	if (result == -1)
		err(EXIT_TROUBLE, "%s", call);
	return result;
}

char *file_read(const char *path)
{
	static __thread char text[16 << 10];
	int fd = open(path, O_RDONLY);
	ssize_t length = 0, got;

	while ((got = read(fd, text + length, sizeof(text) - 1 - length)) > 0)
		length += got;
	text[length] = 0;
	close(fd);
	return text;
}

long file_number(const char *path, const char *key)
{
	const char *found = strstr(file_read(path), key);

	return found ? strtol(found + strlen(key), NULL, 0) : 0;
}

bool file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, text, strlen(text)) >= 0;
	close(fd);
	return written;
}

int file_temporary(const char *directory)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/tlbhush-selftest.XXXXXX", directory);
	fd = mkstemp(path);
	if (fd < 0)
		err(EXIT_TROUBLE, "--directory: cannot make a file in '%s'", directory);
	unlink(path);
	return fd;
}

void *map_zeroes(size_t size, int sharing)
{
	return (void *)must(mmap(NULL, size, RW, sharing | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));
}

void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	/* A CPU that has gone offline costs sensitivity, and no more. */
	if (sched_setaffinity(0, sizeof(set), &set) && errno != EINVAL)
		err(EXIT_TROUBLE, "cannot run on CPU %d", cpu);
}

pid_t fork_bound(void)
{
	pid_t parent = getpid(), child = must(fork());

	if (!child && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(EXIT_TROUBLE);
	return child;
}

void kill_child(pid_t pid)
{
	int status;

	kill(pid, SIGKILL);
	while (waitpid(pid, &status, 0) == pid && WIFSTOPPED(status))
		;
}

void start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	errno = pthread_create(&thread, &attributes, run, argument);
	if (errno)
		err(EXIT_TROUBLE, "cannot start a thread");
	pthread_attr_destroy(&attributes);
}
