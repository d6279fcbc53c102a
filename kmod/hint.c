// SPDX-License-Identifier: GPL-2.0
/*
 * When a hint fault waits, so that its page moves with no flush of its own.
 * Every wait ends by itself: the policy can stop between any two callbacks.
 */
#include <linux/hash.h>
#include <linux/memory_hotplug.h>
#include <linux/wait_bit.h>

#include "tlbhush.h"

#define CLAIM_BITS	10

/* The folios that hint faults are handling. Only compared; a collision costs a flush. */
static unsigned long claims[1 << CLAIM_BITS];

static unsigned long *claim_of(unsigned long key)
{
	return &claims[hash_long(key, CLAIM_BITS)];
}

static bool holds_back(void)
{
	return hush_acts_on(MR_NUMA_MISPLACED) && hush_get(lazy_remap) && !hush_get(dry_run);
}

/* A second thread would map the page that the first is moving, so it waits. */
unsigned int hush_hint_begin(struct mm_struct *mm, unsigned long pfn)
{
	struct page *page = NULL;
	unsigned long key;

	if (holds_back() && atomic_read(&mm->mm_users) > 1)
		page = pfn_to_online_page(pfn);
	key = page ? (unsigned long)page_folio(page) : 0;
	hush_current.claim = key;
	return key && cmpxchg(claim_of(key), 0, key) == key;
}

void hush_hint_end(void)
{
	unsigned long key = hush_current.claim;

	if (key && cmpxchg(claim_of(key), key, 0) == key)
		wake_up_var(claim_of(key));
}

void hush_hint_wait(void)
{
	unsigned long key = hush_current.claim, *claim = claim_of(key);

	/* The owner may itself wait stall_ms for the scanner. After that, take over. */
	if (key && !wait_var_event_timeout(claim, READ_ONCE(*claim) != key,
					   msecs_to_jiffies(2 * hush_get(stall_ms))))
		hush_hint_end();
}

/* Call once no callback can run: a fault under way has lost its hint_end(). */
void hush_hint_reset(void)
{
	memset(claims, 0, sizeof(claims));
}

void hush_hint_scan(struct mm_struct *mm, bool begin)
{
	/* Ordered before wake_up_var() looks for waiters. */
	smp_store_mb(hush_mm(mm).scanning, begin);
	if (!begin)
		wake_up_var(&hush_mm(mm).scanning);
}

/* A flush in the middle of a scan would have to be sent again at its end. */
void hush_hint_move(struct mm_struct *mm)
{
	unsigned long *scanning = &hush_mm(mm).scanning;

	if (holds_back() && tlbhush_owes(mm, TLBHUSH_OWE_SCAN))
		wait_var_event_timeout(scanning, !READ_ONCE(*scanning),
				       msecs_to_jiffies(hush_get(stall_ms)));
}
