// SPDX-License-Identifier: GPL-2.0
/* Counts the kernel's tlbhush tracepoints for stats/, and passes them on to the policy. */
#include <linux/kobject.h>
#include <linux/percpu.h>
#include <trace/events/tlbhush.h>

#include "tlbhush.h"

#define NR_VERDICTS	(TLBHUSH_UNPROVEN + 1)
#define NR_WHYS		(TLBHUSH_WHY_OFF + 1)

struct counters {
	u64 pages[NR_VERDICTS];
	u64 dry_pages[TLBHUSH_DEFERRED + 1];
	u64 flushes[NR_WHYS];
	u64 settled, settled_by[NR_WHYS];
	u64 drains, drain_age_ms;
	u64 sleeps, sleep_ns;
};

static DEFINE_PER_CPU(struct counters, counters);

static void on_verdict(void *unused, struct mm_struct *mm, unsigned long addr, int pages,
		       int cause, int verdict)
{
	if (hush_get(dry_run) && verdict <= TLBHUSH_DEFERRED)
		this_cpu_add(counters.dry_pages[verdict], pages);
	else
		this_cpu_add(counters.pages[verdict], pages);
	hush_policy_judged(cause, verdict, pages);
}

static void on_flush(void *unused, struct mm_struct *mm, int why)
{
	this_cpu_inc(counters.flushes[why]);
	hush_policy_flushed(mm, why);
}

static void on_drain(void *unused, unsigned int frames, unsigned int age_ms, int why)
{
	this_cpu_add(counters.settled, frames);
	this_cpu_add(counters.settled_by[why], frames);
	this_cpu_inc(counters.drains);
	this_cpu_add(counters.drain_age_ms, age_ms);
}

void hush_stats_slept(u64 ns)
{
	this_cpu_inc(counters.sleeps);
	this_cpu_add(counters.sleep_ns, ns);
}

int hush_stats_start(void)
{
	int err = register_trace_tlbhush_verdict(on_verdict, NULL);

	if (err)
		return err;
	err = register_trace_tlbhush_flush(on_flush, NULL);
	if (err)
		goto no_flush;
	err = register_trace_tlbhush_drain(on_drain, NULL);
	if (!err)
		return 0;

	unregister_trace_tlbhush_flush(on_flush, NULL);
no_flush:
	unregister_trace_tlbhush_verdict(on_verdict, NULL);
	tracepoint_synchronize_unregister();
	return err;
}

void hush_stats_stop(void)
{
	unregister_trace_tlbhush_drain(on_drain, NULL);
	unregister_trace_tlbhush_flush(on_flush, NULL);
	unregister_trace_tlbhush_verdict(on_verdict, NULL);
	tracepoint_synchronize_unregister();
}

struct counter {
	struct kobj_attribute attr;
	size_t offset;
};

static ssize_t show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	size_t offset = container_of(attr, struct counter, attr)->offset;
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*(u64 *)((void *)per_cpu_ptr(&counters, cpu) + offset));
	return sysfs_emit(buf, "%llu\n", sum);
}

static ssize_t held_frames_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(tlbhush_nr_held));
}

static struct kobj_attribute held_frames_attr = __ATTR_RO(held_frames);

#define COUNTER(name, member) \
	(&(&(struct counter){ __ATTR(name, 0444, show, NULL), \
			      offsetof(struct counters, member) })->attr.attr)

static struct attribute *attrs[] = {
	COUNTER(elided,			pages[TLBHUSH_ELIDED]),
	COUNTER(deferred,		pages[TLBHUSH_DEFERRED]),
	COUNTER(left,			pages[TLBHUSH_LEFT]),
	COUNTER(hot,			pages[TLBHUSH_WAS_HOT]),
	COUNTER(unproven,		pages[TLBHUSH_UNPROVEN]),
	COUNTER(would_elide,		dry_pages[TLBHUSH_ELIDED]),
	COUNTER(would_defer,		dry_pages[TLBHUSH_DEFERRED]),
	COUNTER(flushes_proof,		flushes[TLBHUSH_WHY_PROOF]),
	COUNTER(flushes_batch,		flushes[TLBHUSH_WHY_BATCH]),
	COUNTER(flushes_scan,		flushes[TLBHUSH_WHY_SCAN]),
	COUNTER(flushes_write,		flushes[TLBHUSH_WHY_WRITE]),
	COUNTER(flushes_change,		flushes[TLBHUSH_WHY_CHANGE]),
	COUNTER(flushes_full,		flushes[TLBHUSH_WHY_FULL]),
	COUNTER(flushes_age,		flushes[TLBHUSH_WHY_AGE]),
	COUNTER(flushes_pressure,	flushes[TLBHUSH_WHY_PRESSURE]),
	COUNTER(flushes_off,		flushes[TLBHUSH_WHY_OFF]),
	COUNTER(settled,		settled),
	COUNTER(settled_full,		settled_by[TLBHUSH_WHY_FULL]),
	COUNTER(settled_age,		settled_by[TLBHUSH_WHY_AGE]),
	COUNTER(settled_pressure,	settled_by[TLBHUSH_WHY_PRESSURE]),
	COUNTER(settled_off,		settled_by[TLBHUSH_WHY_OFF]),
	COUNTER(drains,			drains),
	COUNTER(drain_age_ms,		drain_age_ms),
	COUNTER(sleeps,			sleeps),
	COUNTER(sleep_ns,		sleep_ns),
	&held_frames_attr.attr,
	NULL
};

const struct attribute_group hush_stats_group = { .name = "stats", .attrs = attrs };
