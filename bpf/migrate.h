/* SPDX-License-Identifier: GPL-2.0 */
/* Page migration: how much, from where to where, how long, and who slept on it. */

static __always_inline enum cause reason_cause(__u32 reason)
{
	return reason <= CAUSE_DAMON - CAUSE_COMPACTION ? CAUSE_COMPACTION + reason : CAUSE_OTHER;
}

/* The node is in the top bits of the flags. A zonelist's size tells how many. */
static __always_inline int node_of(unsigned long flags)
{
	__u64 zonerefs = bpf_core_type_size(struct zonelist) / bpf_core_type_size(struct zoneref);
	__u64 max_nodes = (zonerefs - 1) / bpf_core_enum_value(enum zone_type, __MAX_NR_ZONES);

	return (flags >> 32) * max_nodes >> 32;
}

static __always_inline void count_route(struct cpu_stats *stats, struct route *route,
					__u64 pages, __u64 failed)
{
	struct route_counts *counts;

	if (!(pages + failed) || !cpu_watched() || !task_watched())
		return;
	counts = entry(&routes, route);
	if (counts) {
		shared_add(counts->pages, pages);
		shared_add(counts->failed, failed);
	} else {
		shared_add(stats->dropped.routes, pages + failed);
	}
}

/* The tracepoint that goes with /proc/vmstat's pgmigrate_success and _fail. */
SEC("raw_tp/mm_migrate_pages")
int migrate_end(__u64 *args)
{
	__u64 succeeded = args[0], failed = args[1], ns;
	struct cpu_stats *stats = only_entry(&cpus);
	struct task_state *state = find_state();
	struct migration *migration;

	if (!stats || !state || !state->depth)
		return 0;
	migration = innermost_migration(state);
	state->depth--;
	if (!migration || !cpu_watched() || !task_watched())
		return 0;

	ns = bpf_ktime_get_ns() - migration->start_ns;
	count_cause(&stats->pages_migrated, migration->route.reason, succeeded);
	count_cause(&stats->pages_failed, migration->route.reason, failed);
	count_time(&stats->migration, ns);
	/* Failures, and pages that a driver moves itself, join the latest route. */
	count_route(stats, &migration->route,
		    succeeded > migration->routed ? succeeded - migration->routed : 0, failed);
	if (is_slow(ns)) {
		struct event event = { .kind = EVENT_MIGRATION, .duration_ns = ns };

		event.count = succeeded;
		identify(&event.task, migration->route.reason);
		report(stats, &event);
	}
	return 0;
}

SEC("raw_tp/mm_migrate_pages_start")
int migrate_begin(__u64 *args)
{
	enum cause reason = reason_cause(args[1]);
	struct task_state *state = make_state();
	struct migration *migration;

	if (!state)
		return 0;
	state->depth++;
	migration = innermost_migration(state);
	if (!migration)
		return 0;
	*migration = (struct migration){
		.start_ns = bpf_ktime_get_ns(),
		.route = { reason, NODE_UNKNOWN, NODE_UNKNOWN },
		.from_reclaim = bpf_get_current_task_btf()->reclaim_state,
	};
	if (state->next_route.reason == reason)
		migration->route = state->next_route;
	state->next_route.reason = CAUSE_OTHER;
	return 0;
}

/* Where the caller wants the pages: all there is to know if none of them moves. */
SEC("kprobe/migrate_pages")
int BPF_KPROBE(migrate_aim, struct list_head *from, void *get, void *put, void *private)
{
	struct folio *first = (void *)BPF_CORE_READ(from, next) -
			      bpf_core_field_offset(struct folio, lru);
	struct migration_target_control *target = private;
	struct task_state *state = make_state();
	struct route *route;

	if (!state)
		return 0;
	route = &state->next_route;
	route->reason = reason_cause(ctx->r9);
	route->from_node = node_of(BPF_CORE_READ(first, flags));
	if (route->reason == CAUSE_COMPACTION)
		route->to_node = route->from_node;
	else if (route->reason == CAUSE_NUMA_HINT)
		route->to_node = (long)private;
	else if (route->reason == CAUSE_MBIND || route->reason == CAUSE_OTHER)
		route->to_node = NODE_UNKNOWN;
	else
		route->to_node = BPF_CORE_READ(target, nid);
	return 0;
}

/* Called for each folio once its move can no longer fail. */
SEC("fentry/folio_migrate_flags")
int folio_moved(__u64 *args)
{
	struct folio *dst = (void *)args[0], *src = (void *)args[1];
	int from = node_of(src->flags), to = node_of(dst->flags);
	struct cpu_stats *stats = only_entry(&cpus);
	struct task_state *state = find_state();
	struct migration *migration;

	migration = state ? innermost_migration(state) : NULL;
	if (!migration || !stats)
		return 0;
	if (migration->route.from_node != from || migration->route.to_node != to) {
		count_route(stats, &migration->route, migration->unrouted, 0);
		migration->routed += migration->unrouted;
		migration->unrouted = 0;
		migration->route.from_node = from;
		migration->route.to_node = to;
	}
	if (src->flags >> bpf_core_enum_value(enum pageflags, PG_head) & 1)
		migration->unrouted += src->_folio_nr_pages;
	else
		migration->unrouted++;
	return 0;
}

SEC("fexit/migration_entry_wait_on_locked")
int stall_end(void *ctx)
{
	struct event event = { .kind = EVENT_STALL };
	struct cpu_stats *stats = only_entry(&cpus);
	struct task_state *state = find_state();
	struct process_counts *counts;

	if (!stats || !state || !state->stall_start_ns)
		return 0;
	event.duration_ns = bpf_ktime_get_ns() - state->stall_start_ns;
	state->stall_start_ns = 0;
	count_time(&stats->stall, event.duration_ns);
	identify(&event.task, CAUSE_OTHER);
	counts = counts_of(&event.task, EVENT_STALL);
	if (counts)
		shared_add(counts->stall_ns, event.duration_ns);
	if (is_slow(event.duration_ns))
		report(stats, &event);
	return 0;
}

SEC("fentry/migration_entry_wait_on_locked")
int stall_begin(void *ctx)
{
	struct task_state *state = cpu_watched() && task_watched() ? make_state() : NULL;

	if (state)
		state->stall_start_ns = bpf_ktime_get_ns();
	return 0;
}
