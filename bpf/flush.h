/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shootdowns, from both ends.
 *
 * A sender stays on its CPU until every handler has returned. So it can leave
 * its cause in a slot for the handlers to read, and they can count themselves
 * there: the sender's CPU mask also holds lazy CPUs, which get no interrupt.
 */

struct send {
	struct process culprit;
	__u64 start_ns;
	__u32 interrupted;
	bool full;
	bool watched;
	__u8 pad[82];		/* neighbours share no cache line */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, MAX_CPUS);
	__type(key, __u32);
	__type(value, struct send);
} sends SEC(".maps");

struct receipt {
	__u64 start_ns;		/* 0 for a local flush */
	__u32 sender;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct receipt);
} receipts SEC(".maps");

static __always_inline struct send *send_of(__u32 cpu)
{
	return bpf_map_lookup_elem(&sends, &cpu);
}

SEC("fexit/native_flush_tlb_multi")
int send_end(void *ctx)
{
	struct send *send = send_of(bpf_get_smp_processor_id());
	struct cpu_stats *stats = only_entry(&cpus);
	struct process_counts *counts;
	__u64 ns;

	if (!send || !stats || !send->interrupted || !send->start_ns)
		return 0;
	ns = bpf_ktime_get_ns() - send->start_ns;
	count_cause(&stats->sent, send->culprit.cause, send->interrupted);
	count_time(&stats->wait, ns);

	counts = counts_of(&send->culprit, EVENT_WAIT);
	if (counts) {
		shared_add(counts->sent, send->interrupted);
		shared_add(counts->wait_ns, ns);
	} else {
		stats->dropped.culprits += send->interrupted;
	}
	if (is_slow(ns))
		report(stats, &(struct event){ .kind = EVENT_WAIT, .duration_ns = ns,
					       .count = send->interrupted, .task = send->culprit });
	return 0;
}

SEC("fentry/native_flush_tlb_multi")
int send_begin(__u64 *args)
{
	const struct flush_tlb_info *info = (void *)args[1];
	struct send *send = send_of(bpf_get_smp_processor_id());

	if (!send)
		return 0;
	identify(&send->culprit, current_cause(info));
	send->interrupted = 0;
	send->full = info->end == TLB_FLUSH_ALL;
	send->watched = task_watched();
	send->start_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("fexit/flush_tlb_func")
int handler_end(void *ctx)
{
	struct receipt *receipt = only_entry(&receipts);
	struct process_counts *counts;
	struct cpu_stats *stats;
	struct process victim;
	struct cpu_pair pair;
	struct send *send;
	__u64 ns, *cell;

	if (!receipt || !receipt->start_ns)
		return 0;
	ns = bpf_ktime_get_ns() - receipt->start_ns;
	send = send_of(receipt->sender);
	stats = only_entry(&cpus);
	if (!send || !stats || !(send->watched || task_watched()))
		return 0;

	shared_add(send->interrupted, 1);
	count_cause(&stats->received, send->culprit.cause, 1);
	stats->full += send->full;
	count_time(&stats->handler, ns);

	pair = (struct cpu_pair){ receipt->sender, bpf_get_smp_processor_id() };
	cell = entry(&matrix, &pair);
	if (cell)
		++*cell;
	else
		stats->dropped.matrix++;

	identify(&victim, send->culprit.cause);
	counts = counts_of(&victim, EVENT_HANDLER);
	if (counts) {
		shared_add(counts->received, 1);
		shared_add(counts->handler_ns, ns);
	} else {
		stats->dropped.victims++;
	}
	if (is_slow(ns))
		report(stats, &(struct event){ .kind = EVENT_HANDLER, .duration_ns = ns,
					       .sender = pair.sender, .task = victim,
					       .culprit = send->culprit });
	return 0;
}

/* The same test as the one that feeds the TLB row of /proc/interrupts. */
SEC("fentry/flush_tlb_func")
int handler_begin(__u64 *args)
{
	const struct flush_tlb_info *info = (void *)args[0];
	struct receipt *receipt = only_entry(&receipts);

	if (!receipt)
		return 0;
	receipt->sender = BPF_CORE_READ(info, initiating_cpu);
	receipt->start_ns = 0;
	if (receipt->sender != bpf_get_smp_processor_id() && cpu_watched())
		receipt->start_ns = bpf_ktime_get_ns();
	return 0;
}

/* kvm_flush_remote_tlbs() would be the place, but the MMU notifier inlines it. */
SEC("kprobe/kvm_make_all_cpus_request")
int BPF_KPROBE(vcpu_flush, void *kvm, unsigned int request)
{
	struct cpu_stats *stats = only_entry(&cpus);

	if (stats && (request & KVM_REQUEST_MASK) == KVM_REQ_TLB_FLUSH &&
	    cpu_watched() && task_watched())
		count_cause(&stats->vcpu_flushes, current_cause(NULL), 1);
	return 0;
}
