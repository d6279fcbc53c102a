// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "change.h"
#include "region.h"
#include "remote.h"

static pid_t tracee;
static int memory_file;

/* A debugger may write to a read-only mapping, unless it is shared. */
static long force(struct pages pages, bool (*put)(size_t offset, uint64_t value))
{
	if (region.traits & SHARED)
		region_make_writable();
	return change_with(pages, put);
}

static int be_traced(void *unused)
{
	(void)unused;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	return ptrace(PTRACE_TRACEME, 0, 0, 0) || kill(getpid(), SIGSTOP);
}

static bool put_by_ptrace(size_t offset, uint64_t value)
{
	return !ptrace(PTRACE_POKEDATA, tracee, region.base + offset, value);
}

/* No process can trace itself, so the tracee is another one with the same mm. */
long by_ptrace(struct pages pages)
{
	static _Alignas(16) char stack[32 << 10];
	long changed;
	int status;

	tracee = must(clone(be_traced, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL));
	must(waitpid(tracee, &status, 0));
	if (!WIFSTOPPED(status))
		return 0;
	changed = force(pages, put_by_ptrace);
	kill_child(tracee);
	return changed;
}

static bool put_by_proc_mem(size_t offset, uint64_t value)
{
	return pwrite(memory_file, &value, sizeof(value), (uintptr_t)region.base + offset) > 0;
}

long by_proc_mem(struct pages pages)
{
	long changed;

	memory_file = open("/proc/self/mem", O_WRONLY);
	changed = force(pages, put_by_proc_mem);
	close(memory_file);
	return changed;
}

static bool put_by_process_vm(size_t offset, uint64_t value)
{
	struct iovec from = { &value, sizeof(value) }, to = { region.base + offset, sizeof(value) };

	return process_vm_writev(getpid(), &from, 1, &to, 1, 0) > 0;
}

long by_process_vm(struct pages pages)
{
	region_make_writable();
	return change_with(pages, put_by_process_vm);
}

long by_direct_io(struct pages pages)
{
	int fd = file_temporary(machine.directory);
	ssize_t size = pages.count * PAGE;

	region_make_writable();
	model_advance(pages);
	model_render(pages, region.buffer);
	must(fcntl(fd, F_SETFL, O_DIRECT));
	if (must(pwrite(fd, region.buffer, size, 0)) != size ||
	    must(pread(fd, page_at(pages.first), size, 0)) != size)
		errx(EXIT_TROUBLE, "direct I/O in '%s' was cut short", machine.directory);
	close(fd);
	return pages.count;
}
