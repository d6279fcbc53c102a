// SPDX-License-Identifier: GPL-2.0
/*
 * Which shortcuts to take, and in what batches. The kernel checks that each is
 * safe, so a wrong answer here costs time or interrupts and nothing else. For
 * the same reason the state below is shared without locks.
 */
#include <linux/swap.h>
#include <linux/timekeeping.h>

#include "backoff.h"
#include "governor.h"
#include "tlbhush.h"

/* A smaller process has no second batch for a proof to save. */
#define PROOF_MIN_PAGES		(2 * SWAP_CLUSTER_MAX)
/* Batches grow only while flushes are this recent. */
#define RECENT_FLUSH_MS		1000
/* With no flush to share, a batch only has to amortise its own set-up. */
#define QUIET_BATCH_PAGES	16
/* Reclaim spares one page for this many that it takes with no flush, and saves up for 128. */
#define SPARE_COST		7
#define QUIET_MAX		(128 * SPARE_COST)

/* A sweep visits 16,384 entries, so it has to be paid for by this many flushed pages. */
#define SWEEP_COST		256

static unsigned long governor, batch_flushed_ms;

static unsigned long now_ms(void)
{
	return ktime_get_coarse_ns() / NSEC_PER_MSEC;
}

static bool is_reclaim(int cause)
{
	return cause == TLBHUSH_RECLAIM || cause == MR_DEMOTION;
}

/* Whether the user has asked for a path as it was before mainline improved it. */
static unsigned int plan_before_mainline(int cause)
{
	if (cause == MR_NUMA_MISPLACED && !hush_get(delayed_remap))
		return TLBHUSH_REMAP_FIRST;
	if (cause < MR_TYPES && !hush_get(batched_flush))
		return TLBHUSH_UNBATCHED;
	return 0;
}

bool hush_acts_on(int cause)
{
	return hush_get(enabled) && (hush_get(causes) & BIT(cause)) && !plan_before_mainline(cause);
}

/* The flush decision. */
static unsigned int plan_flush(struct mm_struct *mm, int cause)
{
	unsigned int plan = 0;

	if (hush_get(elide)) {
		plan |= TLBHUSH_ELIDE | TLBHUSH_LEAVE;
		if (cause == TLBHUSH_RECLAIM)
			plan |= TLBHUSH_POSTPONE;
		/* A page aged since the last flush is warmer than the proven ones around it. */
		if (cause == TLBHUSH_RECLAIM && hush_current.quiet >= SPARE_COST)
			plan |= TLBHUSH_SPARE;
	}
	if (hush_get(defer) && !backoff_active(READ_ONCE(hush_mm(mm).backoff), now_ms()))
		plan |= TLBHUSH_DEFER;
	/*
	 * A proof interrupts no more CPUs than the flush that it replaces, but
	 * it empties their TLBs. Buy it where more pages are likely to follow.
	 */
	if (cause != MR_MEMORY_FAILURE && get_mm_rss(mm) >= PROOF_MIN_PAGES)
		plan |= TLBHUSH_PROVE;
	/* Where the flushes go on, the pages to come are probably untagged too. */
	if (hush_get(elide) && (is_reclaim(cause) || cause == MR_COMPACTION) &&
	    hush_current.flushed >= SWEEP_COST)
		plan |= TLBHUSH_SWEEP;
	return plan;
}

/* The remap decision. */
static unsigned int plan_remap(int cause)
{
	if (!hush_get(lazy_remap))
		return 0;
	/* A page that a hint fault moves is touched at once: leave Accessed be. */
	return cause == MR_NUMA_MISPLACED ? TLBHUSH_ELIDE : TLBHUSH_LAZY;
}

static unsigned int plan(struct mm_struct *mm, int cause)
{
	const unsigned int countable = TLBHUSH_ELIDE | TLBHUSH_DEFER | TLBHUSH_PROVE |
				       TLBHUSH_SWEEP;
	unsigned int plan;

	if (cause == TLBHUSH_FAULT)
		return hush_get(speculative_fault) ? 0 : TLBHUSH_MMAP_LOCK;
	if (!hush_acts_on(cause))
		return plan_before_mainline(cause);
	if (cause == TLBHUSH_SCAN)
		plan = hush_get(quiet_scan) ? TLBHUSH_POSTPONE : 0;
	else
		plan = plan_flush(mm, cause) | plan_remap(cause);
	return hush_get(dry_run) ? (plan & countable) | TLBHUSH_DRY_RUN : plan;
}

static unsigned int isolate_pages(int cause, unsigned int stock)
{
	unsigned long now = now_ms();

	/* A task in direct reclaim is stalled, and wants only a few pages. */
	if (!hush_acts_on(cause) || hush_get(dry_run) || (is_reclaim(cause) && !current_is_kswapd()))
		return stock;
	if (hush_current.quiet >= TLBHUSH_MAX_BATCH || now > READ_ONCE(batch_flushed_ms) + RECENT_FLUSH_MS)
		return stock;
	return governor_pages(READ_ONCE(governor), now, hush_get(batch_pages), stock);
}

/* Only after a whole stock batch without a flush, so never more flushes than stock. */
static unsigned int unmap_pages(int cause, unsigned int stock)
{
	if (hush_acts_on(cause) && !hush_get(dry_run) && hush_current.quiet >= stock)
		return QUIET_BATCH_PAGES;
	return stock;
}

static void slept(u64 ns)
{
	unsigned long ms = ns / NSEC_PER_MSEC;

	hush_stats_slept(ns);
	if (ms >= hush_get(stall_ms))
		WRITE_ONCE(governor, governor_stall(READ_ONCE(governor), now_ms(), ms));
}

/* Learns from each entry that the current task has unmapped, or left. */
void hush_policy_judged(int cause, enum tlbhush_verdict verdict, int pages)
{
	struct hush_task *task = &hush_current;

	if (verdict >= TLBHUSH_WAS_HOT) {
		task->quiet = 0;
		task->flushed = task->flushed < SWEEP_COST ? task->flushed + 1 : 0;
	} else if (verdict != TLBHUSH_LEFT) {
		task->quiet = min(task->quiet + pages, QUIET_MAX);
	} else if (cause == TLBHUSH_RECLAIM) {
		task->quiet -= min(task->quiet, SPARE_COST);
	}
}

/* Learns from each flush that the kernel's side has had to send. */
void hush_policy_flushed(struct mm_struct *mm, enum tlbhush_why why)
{
	unsigned long *backoff = &hush_mm(mm).backoff;

	if (why == TLBHUSH_WHY_BATCH)
		WRITE_ONCE(batch_flushed_ms, now_ms());
	else if (why == TLBHUSH_WHY_WRITE)
		WRITE_ONCE(*backoff, backoff_strike(*backoff, now_ms()));
}

static struct tlbhush_ops ops = {
	.plan		= plan,
	.isolate_pages	= isolate_pages,
	.unmap_pages	= unmap_pages,
	.slept		= slept,
	.scan		= hush_hint_scan,
	.hint_begin	= hush_hint_begin,
	.hint_wait	= hush_hint_wait,
	.hint_move	= hush_hint_move,
	.hint_end	= hush_hint_end,
};

static bool registered;

/* Pays every debt and frees every held frame. */
void hush_policy_stop(void)
{
	if (registered)
		tlbhush_unregister();
	hush_hint_reset();
	registered = false;
}

/* Puts @settings into force, or changes nothing. The caller serialises. */
int hush_policy_apply(const struct hush_settings *settings)
{
	bool needed = settings->enabled || !settings->delayed_remap ||
		      !settings->batched_flush || !settings->speculative_fault;

	if (needed && !registered) {
		int err = tlbhush_register(&ops);

		if (err)
			return err;
		registered = true;
	}
	hush_settings = *settings;
	WRITE_ONCE(ops.hold_frames, min_t(unsigned long, settings->defer_pages, tlbhush_max_held()));
	WRITE_ONCE(ops.delay_ms, settings->delay_ms);
	if (!needed)
		hush_policy_stop();
	/* Nothing may stay owed or held under the settings that were. */
	tlbhush_drain(TLBHUSH_WHY_OFF);
	return 0;
}
