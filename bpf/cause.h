/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Why the current task is flushing.
 *
 * Walking the stack would cost more than the shootdown, and probes on munmap()
 * or COW would tax programs that never send one. So the common causes are read
 * from what the task already records: its flags and its system call. Only rare
 * and slow paths have probes, which leave a mark on the task.
 */

/* A migration can allocate, and so reclaim and demote, or compact. */
#define MAX_NESTING	4

/* The second argument of the patch's tlbhush_flush_mm(). */
#define WHY_SCAN	2
#define WHY_WRITE	3

struct migration {
	__u64 start_ns;
	struct route route;	/* of the latest folio */
	__u32 unrouted;		/* pages on that route that "routes" lacks */
	__u32 routed;
	bool from_reclaim;
};

struct task_state {
	enum cause scope;	/* the outermost probed function that the task is in */
	enum cause policy;	/* for the flush that the patch is about to send */
	__u32 depth;
	struct route next_route;
	struct migration migrations[MAX_NESTING];
	__u64 stall_start_ns;
	__u64 faults_before_gup;
};

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} tasks SEC(".maps");

static __always_inline struct task_state *find_state(void)
{
	return bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL, 0);
}

static __always_inline struct task_state *make_state(void)
{
	struct task_state *state = bpf_task_storage_get(&tasks, bpf_get_current_task_btf(), NULL,
							BPF_LOCAL_STORAGE_GET_F_CREATE);
	struct cpu_stats *stats;

	if (state)
		return state;
	stats = only_entry(&cpus);
	if (stats)
		shared_add(stats->dropped.task_states, 1);
	return NULL;
}

static __always_inline struct migration *innermost_migration(struct task_state *state)
{
	__u64 index = (__u64)state->depth - 1;

	barrier_var(index);
	if (index >= MAX_NESTING)
		return NULL;
	/* Or the compiler works out the address first, which the verifier refuses. */
	barrier_var(index);
	return &state->migrations[index];
}

static __always_inline enum cause syscall_cause(long nr)
{
	switch (nr) {
	case __NR_munmap:
	case __NR_mmap:
	case __NR_brk:
	case __NR_shmdt:
		return CAUSE_MUNMAP;
	case __NR_madvise:
	case __NR_process_madvise:
		return CAUSE_MADVISE;
	case __NR_mprotect:
	case __NR_pkey_mprotect:
		return CAUSE_MPROTECT;
	case __NR_mremap:
		return CAUSE_MREMAP;
	case __NR_fork:
	case __NR_clone:
	case __NR_clone3:
		return CAUSE_FORK;
	case __NR_execve:
	case __NR_execveat:
		return CAUSE_EXIT;
	case __NR_truncate:
	case __NR_ftruncate:
	case __NR_fallocate:
		return CAUSE_TRUNCATE;
	}
	return CAUSE_OTHER;
}

static __always_inline enum cause unmarked_cause(struct task_struct *task,
						 const struct flush_tlb_info *info)
{
	enum cause cause;
	long nr;

	if (task->flags & PF_KTHREAD)
		return *(__u64 *)task->comm == *(__u64 *)"ksmd\0\0\0" ? CAUSE_KSM : CAUSE_OTHER;
	if (task->flags & PF_EXITING)
		return CAUSE_EXIT;
	/* 32-bit system calls have other numbers. */
	if (task->thread_info.status & TS_COMPAT)
		return CAUSE_OTHER;

	nr = ((struct pt_regs *)bpf_task_pt_regs(task))->orig_rax;
	cause = syscall_cause(nr);
	if (cause != CAUSE_OTHER || !info || info->mm != task->mm)
		return cause;
	/*
	 * What is left of a page fault (-1) is a copy on write. So is one page
	 * in a system call that writes to user memory, but for userfaultfd's.
	 */
	if (nr == -1 || (info->end - info->start == PAGE_SIZE && nr != __NR_ioctl))
		return CAUSE_COW;
	return CAUSE_OTHER;
}

/* @info is NULL for a flush that is not the host's own. */
static __always_inline enum cause current_cause(const struct flush_tlb_info *info)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = find_state();

	if (state) {
		struct migration *migration = innermost_migration(state);

		if (state->policy)
			return state->policy;
		/* Demotion runs inside reclaim, and reclaim inside a migration. */
		if (migration && (migration->from_reclaim || !task->reclaim_state))
			return migration->route.reason;
	}
	if (task->flags & PF_MEMALLOC)
		return CAUSE_RECLAIM;
	if (state && state->scope)
		return state->scope;
	return unmarked_cause(task, info);
}

static __always_inline int enter_scope(enum cause cause)
{
	struct task_state *state = make_state();

	if (state && !state->scope)
		state->scope = cause;
	return 0;
}

static __always_inline int leave_scope(enum cause cause)
{
	struct task_state *state = find_state();

	if (state && state->scope == cause)
		state->scope = CAUSE_OTHER;
	return 0;
}

/* Programs attach in this order: a mark is never set before it can be cleared. */
#define SCOPE(name, entry, exit, function, cause)				\
	SEC(exit "/" #function) int name##_end(void *ctx) { return leave_scope(cause); } \
	SEC(entry "/" #function) int name##_begin(void *ctx) { return enter_scope(cause); }

SCOPE(scan, "fentry", "fexit", task_numa_work, CAUSE_NUMA_SCAN)
SCOPE(clean, "fentry", "fexit", page_mkclean_one, CAUSE_WRITEBACK)
/* These return a structure, which fentry cannot handle. */
SCOPE(split, "kprobe", "kretprobe", pmdp_invalidate, CAUSE_THP)
SCOPE(collapse, "kprobe", "kretprobe", pmdp_collapse_flush, CAUSE_THP)

SEC("kretprobe/tlbhush_flush_mm")
int policy_end(void *ctx)
{
	struct task_state *state = find_state();

	if (state)
		state->policy = CAUSE_OTHER;
	return 0;
}

SEC("kprobe/tlbhush_flush_mm")
int BPF_KPROBE(policy_begin, struct mm_struct *mm, int why)
{
	struct task_state *state;

	/* A proof, or the flush of a batch, belongs to the work that needs it. */
	if (why < WHY_SCAN)
		return 0;
	state = make_state();
	if (state)
		state->policy = why >= WHY_WRITE ? CAUSE_DEFERRED : CAUSE_NUMA_SCAN;
	return 0;
}
