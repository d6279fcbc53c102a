/* SPDX-License-Identifier: GPL-2.0 */
/* Who the current task is, whether it is watched, and its row in "processes". */

#define CGROUP_LEVELS	16

static __always_inline void identify(struct process *who, enum cause cause)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const __u64 *comm = (const __u64 *)task->group_leader->comm;

	who->pid = task->tgid;
	who->cause = cause;
	who->cgroup_id = task->cgroups->dfl_cgrp->kn->id;
	((__u64 *)who->comm)[0] = comm[0];
	((__u64 *)who->comm)[1] = comm[1];
}

/* The current task's cgroup at this depth, or NULL. The root is at 0. */
static __always_inline struct kernfs_node *cgroup_at(__u32 level)
{
	struct cgroup *cgroup = bpf_get_current_task_btf()->cgroups->dfl_cgrp;
	struct cgroup *ancestor;

	if (level > CGROUP_LEVELS || level > (__u32)cgroup->level)
		return NULL;
	bpf_probe_read_kernel(&ancestor, sizeof(ancestor), cgroup->ancestors + level);
	return BPF_CORE_READ(ancestor, kn);
}

static __always_inline bool task_watched(void)
{
	if (settings.pid && settings.pid != bpf_get_current_pid_tgid() >> 32)
		return false;
	if (!settings.cgroup_id)
		return true;
	for (int level = 0; level < CGROUP_LEVELS; level++) {
		__u64 id = bpf_get_current_ancestor_cgroup_id(level);

		if (id == settings.cgroup_id)
			return true;
		if (!id)
			break;
	}
	return false;
}

static __always_inline bool cpu_watched(void)
{
	__u32 cpu;

	if (!settings.some_cpus)
		return true;
	cpu = bpf_get_smp_processor_id() % MAX_CPUS;
	return settings.cpus[cpu / 8] >> cpu % 8 & 1;
}

struct path_builder {
	__u64 length;
	char text[2 * CGROUP_LEN];	/* the verifier wants room for any name at any offset */
};

/* One for each program that names a cgroup, as they can interrupt each other. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NR_EVENT_KINDS);
	__type(key, __u32);
	__type(value, struct path_builder);
} paths SEC(".maps");

static long append_cgroup(__u32 index, struct path_builder **builder)
{
	struct kernfs_node *node = cgroup_at(index + 1);
	struct path_builder *path = *builder;
	__u64 length = path->length;

	if (!node || length >= CGROUP_LEN - 1)
		return 1;
	path->text[length] = '/';
	path->length += bpf_probe_read_kernel_str(path->text + length + 1, CGROUP_LEN,
						  BPF_CORE_READ(node, name));
	return 0;
}

/* The path is taken now: the cgroup may be gone by the time that anyone looks. */
static __always_inline void name_cgroup(char *name, __u32 user)
{
	struct path_builder *path = bpf_map_lookup_elem(&paths, &user);

	if (!path)
		return;
	path->length = 0;
	path->text[0] = '/';
	path->text[1] = '\0';
	bpf_loop(CGROUP_LEVELS, append_cgroup, &path, 0);
	bpf_probe_read_kernel_str(name, CGROUP_LEN, path->text);
}

/* @who is the current task. NULL if the table is full. */
static __always_inline struct process_counts *counts_of(struct process *who, enum event_kind user)
{
	struct process_stats *row = bpf_map_lookup_elem(&processes, who);

	if (row)
		return &row->counts;
	row = new_entry(&processes, who);
	if (!row)
		return NULL;
	name_cgroup(row->cgroup, user);
	return &row->counts;
}
