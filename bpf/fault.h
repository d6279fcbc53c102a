/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Page faults. Even an empty probe would slow the quickest of them by a tenth,
 * so the totals are the kernel's own per-CPU counters, and only the paths that
 * take mmap_lock are probed.
 */

extern const struct vm_event_state vm_event_states __ksym __weak;

#define read_vm_event(counter, state, item)					\
	bpf_probe_read_kernel(counter, sizeof(__u64),				\
			      (state)->event + bpf_core_enum_value(enum vm_event_item, item))

/* User space runs this for each CPU. */
SEC("syscall")
int read_faults(struct fault_counts *out)
{
	const struct vm_event_state *state;
	__u64 total, hint = 0, local = 0;

	state = &vm_event_states ? bpf_per_cpu_ptr(&vm_event_states, out->cpu) : NULL;
	if (!state)
		return 1;
	read_vm_event(&total, state, PGFAULT);
	if (bpf_core_enum_value_exists(enum vm_event_item, NUMA_HINT_FAULTS)) {
		read_vm_event(&local, state, NUMA_HINT_FAULTS_LOCAL);
		read_vm_event(&hint, state, NUMA_HINT_FAULTS);
	}
	out->total = total;
	out->hint = hint;
	out->hint_local = local;
	return 0;
}

static __always_inline int count_locked_faults(__u64 n)
{
	struct cpu_stats *stats = only_entry(&cpus);

	if (stats)
		shared_add(stats->mmap_lock_faults, n);
	return 0;
}

SEC("fentry/lock_mm_and_find_vma")
int locked_fault(void *ctx)
{
	return count_locked_faults(1);
}

/* Plus one, so that 0 can mean that the task is not in get_user_pages(). */
static __always_inline __u64 task_faults(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return task->min_flt + task->maj_flt + 1;
}

/* mlock(), MAP_POPULATE and the like fault under mmap_lock with no exception. */
SEC("kretprobe/__get_user_pages")
int gup_end(void *ctx)
{
	struct task_state *state = find_state();

	if (!state || !state->faults_before_gup)
		return 0;
	count_locked_faults(task_faults() - state->faults_before_gup);
	state->faults_before_gup = 0;
	return 0;
}

SEC("kprobe/__get_user_pages")
int gup_begin(void *ctx)
{
	struct task_state *state = make_state();

	if (state)
		state->faults_before_gup = task_faults();
	return 0;
}
