/* SPDX-License-Identifier: GPL-2.0 */
/* The maps that user space reads, and the ways to count in them. */

/* Weak, or the compiler would take it for zeros: the loader fills it in. */
const struct settings settings SEC(".rodata") __weak;

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_stats);
} cpus SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 256 * 256);
	__type(key, struct cpu_pair);
	__type(value, __u64);
} matrix SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 8192);
	__type(key, struct process);
	__type(value, struct process_stats);
} processes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1024);
	__type(key, struct route);
	__type(value, struct route_counts);
} routes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 512 * 1024);
} events SEC(".maps");

/* For a counter that other CPUs, or a task that preempts this one, also write. */
#define shared_add(counter, n)	((void)__sync_fetch_and_add(&(counter), n))

/* Large enough for the value of any hash. */
static const struct process_stats zeroes;

static __always_inline void *only_entry(void *map)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(map, &key);
}

/* NULL if the hash is full. */
static __always_inline void *new_entry(void *map, const void *key)
{
	bpf_map_update_elem(map, key, &zeroes, BPF_NOEXIST);
	return bpf_map_lookup_elem(map, key);
}

static __always_inline void *entry(void *map, const void *key)
{
	return bpf_map_lookup_elem(map, key) ?: new_entry(map, key);
}

/* Free of branches, each of which would double the verifier's work. */
static __always_inline __u64 bit_length(__u64 v)
{
	v |= v >> 1;
	v |= v >> 2;
	v |= v >> 4;
	v |= v >> 8;
	v |= v >> 16;
	v |= v >> 32;
	v -= v >> 1 & 0x5555555555555555;
	v = (v & 0x3333333333333333) + (v >> 2 & 0x3333333333333333);
	return ((v + (v >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static __always_inline void count_time(struct histogram *hist, __u64 ns)
{
	__u64 slot = bit_length(ns ? ns - 1 : 0);

	if (slot >= HIST_SLOTS)
		slot = HIST_SLOTS - 1;
	shared_add(hist->log2_ns[slot], 1);
	shared_add(hist->sum_ns, ns);
}

static __always_inline void count_cause(struct by_cause *counts, __u64 cause, __u64 n)
{
	barrier_var(cause);
	if (cause < NR_CAUSES)
		shared_add(BY_CAUSE(*counts, cause), n);
}

static __always_inline bool is_slow(__u64 ns)
{
	return settings.events && ns >= settings.event_ns;
}

static __always_inline void report(struct cpu_stats *stats, struct event *event)
{
	event->time_ns = bpf_ktime_get_ns();
	event->cpu = bpf_get_smp_processor_id();
	/* Readers poll: a wake-up would be one more interrupt. */
	if (bpf_ringbuf_output(&events, event, sizeof(*event), BPF_RB_NO_WAKEUP))
		shared_add(stats->dropped.events, 1);
}
